"""Test pictures, made from the two public-domain portraits in examples/."""

import io
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence

pillow_heif.register_heif_opener()

ROOT = Path(__file__).parent.parent
ASTRONAUT, HOPPER = ROOT / "examples/astronaut.jpg", ROOT / "examples/grace_hopper.jpg"
FACE = (78, 63, 90, 113)  # In portrait().
SECOND_FACE = (347, 60, 85, 106)  # In couple().


@cache
def _portrait():
    return Image.open(ASTRONAUT).crop((100, 0, 356, 288))


def portrait():
    return Image.fromarray(np.array(_portrait()))


def couple():
    canvas = Image.new("RGB", (512, 288))
    canvas.paste(portrait())
    canvas.paste(Image.open(HOPPER).reduce(2), (256, 0))
    return canvas


def scenery(width=320, height=240):
    """A picture of no one."""
    across, down = np.meshgrid(np.linspace(60, 200, width), np.linspace(220, 90, height))
    return Image.fromarray(np.dstack([across, down, (across + down) / 2]).astype(np.uint8))


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def opened(source):
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)


def frames(source, mode="RGBA"):
    """Upright arrays, as Pillow alone reads them."""
    with opened(source) as image:
        return [
            np.array(ImageOps.exif_transpose(frame).convert(mode))
            for frame in ImageSequence.Iterator(image)
        ]


def inside(box, margin=0):
    x, y, width, height = (round(value) for value in box)
    return np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]


def outside(shape, box=FACE, margin=40):
    mask = np.ones(shape[:2], bool)
    mask[inside(box, margin)] = False
    return mask


def surviving_detail(before, after, box=FACE):
    """About 1 where the face in `box` is untouched, and about 0 where it is gone."""

    def detail(picture):
        grey = np.atleast_3d(np.asarray(picture, np.float32))[..., :3].mean(2)
        return (grey - cv2.GaussianBlur(grey, (0, 0), max(box[3] / 100, 1)))[inside(box)]

    old, new = detail(before), detail(after)
    return float((old * new).sum() / (old * old).sum())


def is_gone(before, after, box=FACE):
    return surviving_detail(before, after, box) < 0.15


def psnr(first, second):
    return 10 * np.log10(255**2 / max(np.mean((first.astype(float) - second) ** 2), 1e-9))


def tree(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def put(path, image=None, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (image or portrait()).save(path, **options)
    return Path(path)
