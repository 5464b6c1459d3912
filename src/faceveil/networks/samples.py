"""The aligned faces that ship with the package."""

from functools import cache

import numpy as np
from PIL import Image

from faceveil.core.arrays import ALIGNED_SIZE, Pixels
from faceveil.store.catalogue import DATA


def _sheet(name: str) -> Pixels:
    """A picture of faces side by side, as N x 112 x 112 x 3."""
    with Image.open(DATA / name) as image:
        sheet = np.array(image.convert("RGB"))
    across = sheet.shape[1] // ALIGNED_SIZE
    cells = sheet.reshape(-1, ALIGNED_SIZE, across, ALIGNED_SIZE, 3).swapaxes(1, 2)
    return cells.reshape(-1, ALIGNED_SIZE, ALIGNED_SIZE, 3)


@cache
def portraits() -> Pixels:
    """Two different people."""
    return _sheet("portraits.png")


def blends() -> Pixels:
    """1,024 faces, each the average of five people, that sample what a network's features do."""
    return _sheet("blends.jpg")


def shipped_mean_face() -> Pixels:
    face: Pixels = _sheet("mean-face.png")[0]
    return face
