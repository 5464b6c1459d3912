"""Time and peak memory from one photo to thousands and to 100 megapixels, and through Python."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from harness import FACEVEIL, hide, load, run

import faceveil

PORTRAIT = Path(__file__).parent.parent / "examples/astronaut.jpg"
ENLARGE = """
import sys, PIL.Image
PIL.Image.open(sys.argv[1]).resize([int(sys.argv[2])] * 2).save(sys.argv[3])
"""


def show(name, cost):
    print(f"{name}: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB", flush=True)


def least(work):
    return min((work() for _ in range(5)), key=lambda cost: cost.seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="A folder of at least 10,000 JPEGs.")
    parser.add_argument("--blurry", type=Path)
    arguments = parser.parse_args()
    photos = sorted(arguments.photos.resolve().rglob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        out.mkdir()
        show(
            "importing NumPy, OpenCV and Pillow",
            least(lambda: run(sys.executable, "-c", "import cv2, PIL.Image")),
        )
        show("--help", least(lambda: run(FACEVEIL, "--help")))
        show("one photo", least(lambda: hide(PORTRAIT, "-o", out)))
        if arguments.blurry:
            show(
                "one photo, Blurry",
                least(lambda: run(arguments.blurry, "-o", tempfile.mkdtemp(dir=scratch), PORTRAIT)),
            )
        for count in (1000, 10_000):
            folder = Path(scratch, str(count))
            folder.mkdir()
            for index, photo in enumerate(photos[:count]):
                (folder / f"{index}.jpg").symlink_to(photo)
            show(f"{count} photos", hide(folder, "-o", out, "--report", out / "report.json"))
        for name, side in (("10 megapixels", 3163), ("100 megapixels", 10_000)):
            # Made in another process: a child's peak memory starts from its parent's.
            run(sys.executable, "-c", ENLARGE, PORTRAIT, side, Path(scratch, "large.jpg"))
            show(name, hide(Path(scratch, "large.jpg"), "-o", out))
    for method in ("decoy", "solid", "mosaic", "blur", "frem"):
        hider = faceveil.Hider(method=method, no_key=method == "frem")
        seconds = []
        for picture in [load(PORTRAIT)] * 6 + [cv2.resize(load(PORTRAIT), (3500, 3500))] * 2:
            start = time.perf_counter()
            hider.hide(picture)
            seconds.append(time.perf_counter() - start)
        print(
            f"Python, {method}: {np.median(seconds[1:6]):.3f} s small, {seconds[-1]:.2f} s at 12 MP"
        )


if __name__ == "__main__":
    main()
