"""Runs the scanner over a picture of any size, at several scales and any way up."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.runtime import core_count
from faceveil.core.threads import lasting
from faceveil.faces import sightings
from faceveil.faces.yunet import Scanner

STEP = 4  # Between scales. The scanner sees faces of 10 to 300 px, so the ranges overlap widely.
_COARSEST_SIDE = 256
_LARGEST_TRUSTED = 300
_TILE, _TILE_OVERLAP = 1280, 80
_BORDER = 16  # Room around a coarse picture, for faces that fill it or that its edge cuts.
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@lasting
def _tile_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), "faceveil-tile")


def halved(rgb: Pixels) -> Pixels:
    """OpenCV averages whole 2x2 squares several times faster than it does any other ratio."""
    height, width = (max(side // 2, 1) for side in rgb.shape[:2])
    whole = rgb[: height * 2, : width * 2]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def pyramid(rgb: Pixels) -> dict[int, Pixels]:
    """The picture at each shrink factor: 1, 4, 16 and so on."""
    levels = {1: rgb}
    while max(levels[factor := max(levels)].shape) > _COARSEST_SIDE:
        levels[factor * STEP] = halved(halved(levels[factor]))
    return levels


def _spans(length: int) -> list[tuple[int, int]]:
    if length <= _TILE:
        return [(0, length)]
    count = max(-(-(length - _TILE_OVERLAP) // (_TILE - _TILE_OVERLAP)), 1)
    starts = np.linspace(0, length - _TILE_OVERLAP, count + 1).astype(int).tolist()
    return [(starts[i], starts[i + 1] + _TILE_OVERLAP) for i in range(count)]


def _scan_tile(scanner: Scanner, tile: Pixels, turns: int, floor: float) -> Floats:
    height, width = tile.shape[:2]
    if not turns:
        return scanner.scan(tile, floor)
    back = {
        1: [[0, -1, width], [1, 0, 0]],
        2: [[-1, 0, width], [0, -1, height]],
        3: [[0, 1, 0], [-1, 0, height]],
    }
    found = scanner.scan(cv2.rotate(tile, _TURNS[turns]), floor)
    return sightings.mapped(found, np.array(back[turns])) if len(found) else found


def shrunk(rgb: Pixels, factor: float) -> Pixels:
    if factor == 1 or min(rgb.shape[:2]) < factor:
        return rgb
    return cv2.resize(rgb, None, fx=1 / factor, fy=1 / factor)


def sweep(
    scanner: Scanner,
    level: Pixels,
    factor: float,
    turns: int,
    floor: float,
    has_border: bool = True,
) -> Floats:
    """Scans a picture that was shrunk by `factor`, turned by quarters. Results are mapped back."""
    border = _BORDER if has_border and max(level.shape) <= _COARSEST_SIDE else 0
    if border:
        level = cv2.copyMakeBorder(level, border, border, border, border, cv2.BORDER_CONSTANT)
    height, width = level.shape[:2]

    def scan(spans: tuple[tuple[int, int], ...]) -> Floats:
        (top, bottom), (left, right) = spans
        found = _scan_tile(scanner, level[top:bottom, left:right], turns, floor)
        if not len(found):
            return found
        # A face that a seam cuts, or one too large for the scanner, gets too small a box. It is
        # marked down so that the sighting from the next tile or scale wins.
        at_seam = (found[:, :2] < 2) & (left > 0, top > 0)
        at_far_edge = found[:, 2:4] > (right - left - 2, bottom - top - 2)
        at_seam |= at_far_edge & (right < width, bottom < height)
        found[at_seam.any(1) | (sightings.sizes(found) > _LARGEST_TRUSTED), sightings.SCORE] *= 0.7
        place = np.array([[1, 0, left - border], [0, 1, top - border]]) * factor
        return sightings.mapped(found, place)

    tiles = list(product(_spans(height), _spans(width)))
    if len(tiles) == 1:
        return scan(tiles[0])
    return np.vstack(list(_tile_threads().map(scan, tiles)))
