"""Checks faceveil's outputs for a folder of awkward photos, and for PngSuite."""

import argparse
import json
import tempfile
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pillow_heif
from harness import hide
from photos import SURVIVING_DETAIL, detail
from PIL import Image, ImageOps, ImageSequence

LOSSY = {"JPEG": 45, "MPO": 45, "WEBP": 36, "HEIF": 36}
CARRIERS = {"xmp", "comment", "mp", "thumbnails", "depth_images"}


def frames(path):
    image = Image.open(path)
    for frame in [image] if image.format == "MPO" else ImageSequence.Iterator(image):
        upright = ImageOps.exif_transpose(frame)
        if upright.mode == "I;16":
            upright = Image.fromarray((np.array(upright) >> 8).astype(np.uint8))
        yield np.array(upright.convert("RGBA"))


def faults(source, output, box):
    (x, y, w, h), old, new = box, Image.open(source), Image.open(output)
    if (old.format.replace("MPO", "JPEG"), old.mode) != (new.format, new.mode):
        yield "format"
    if any(new.info.get(name) for name in CARRIERS) or (
        set(new.getexif()) - {0x0112} and new.format != "TIFF"
    ):
        yield "metadata"
    if new.format == "JPEG" and output.read_bytes().count(b"\xff\xd8\xff") > 1:
        yield "second picture"
    for before, after in zip(frames(source), frames(output), strict=True):
        for channels in ([0, 1, 2], [3, 3, 3]):
            was, now = (
                detail(p[..., channels].copy())[y : y + h, x : x + w] for p in (before, after)
            )
            if (was * now).sum() > SURVIVING_DETAIL * (was * was).sum() + 1:
                yield "face"
        before[max(y - h // 2, 0) : y + 3 * h // 2, max(x - w // 2, 0) : x + 3 * w // 2] = 0
        after[max(y - h // 2, 0) : y + 3 * h // 2, max(x - w // 2, 0) : x + 3 * w // 2] = 0
        if cv2.PSNR(before[..., :3].copy(), after[..., :3].copy()) < LOSSY.get(old.format, 200):
            yield "surroundings"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, help="A folder with photos/ and faces.json.")
    parser.add_argument("pngsuite", type=Path)
    arguments = parser.parse_args()
    pillow_heif.register_heif_opener()
    boxes = json.loads((arguments.inputs / "faces.json").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        photos = arguments.inputs / "photos"
        hide(photos, arguments.pngsuite, "-o", scratch)
        found = {n: set(faults(photos / n, Path(scratch, n), box)) for n, box in boxes.items()}
        wrong = {name: kinds for name, kinds in found.items() if kinds}
        print(f"{len(boxes) - len(wrong)} of {len(boxes)} photos are right.", wrong or "")

        def samples(path):
            """In libpng's reading, with grey as colour and alpha always there."""
            picture = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
            picture = picture[..., [0, 0, 0, 1]] if picture.shape[2] == 2 else picture
            opaque = np.full_like(picture[..., :1], np.iinfo(picture.dtype).max)
            return np.dstack([picture] * (3 if picture.shape[2] == 1 else 1) + [opaque])[..., :4]

        suite = sorted(arguments.pngsuite.glob("*.png"))
        changed = [
            p.name for p in suite if not np.array_equal(samples(p), samples(Path(scratch, p.name)))
        ]
        print(
            f"{len(suite) - len(changed)} of {len(suite)} PngSuite files are identical.",
            changed or "",
        )


if __name__ == "__main__":
    main()
