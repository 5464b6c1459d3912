"""The aligned faces that ship with the package."""

from functools import cache

import numpy as np
from PIL import Image

from faceveil.core.arrays import ALIGNED_SIZE, Pixels
from faceveil.store.catalogue import DATA

GROUP_YEARS = (1, 6, 15, 25, 35, 45, 55, 65, 78)  # What stands for each of FairFace's age groups.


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


@cache
def _age_groups() -> Pixels:
    return _sheet("ages.png")


def mean_face_aged(years: float) -> Pixels:
    """A blend of the two age groups' mean faces that are nearest to this age."""
    shares = [np.interp(years, GROUP_YEARS, one) for one in np.eye(len(GROUP_YEARS))]
    face: Pixels = np.einsum("g,ghwc->hwc", shares, _age_groups()).round().astype(np.uint8)
    return face
