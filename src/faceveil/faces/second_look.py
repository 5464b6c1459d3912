"""Scans doubtful sightings again: centred, resized, brightened and mirrored, on contact sheets."""

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.faces import sightings
from faceveil.faces.yunet import Scanner

FLOOR = 0.07
_CELL, _FACE = 64, 36
_SHEET_SIDE = 12
_UNMIRROR = [0, 1, 2, 3, 6, 7, 4, 5, 8, 9, 12, 13, 10, 11, 14]


def second_look(
    scanner: Scanner, levels: dict[int, Pixels], found: Floats, angles: Floats
) -> Floats:
    """A new sighting for each row, whose face is thought to be turned by its angle in radians.

    Where nothing is seen, the row comes back with the score FLOOR.
    """
    seen = found.copy()
    seen[:, sightings.SCORE] = FLOOR
    for start in range(0, len(found), _SHEET_SIDE**2):
        part = slice(start, start + _SHEET_SIDE**2)
        _look_at_sheet(scanner, levels, seen[part], angles[part])
    return seen


def _look_at_sheet(
    scanner: Scanner, levels: dict[int, Pixels], seen: Floats, angles: Floats
) -> None:
    scales = sightings.sizes(seen) / _FACE
    cos, sin = np.cos(angles) * scales, np.sin(angles) * scales
    linear = np.stack([-cos, -sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    to_picture = np.dstack([linear, sightings.centres(seen) - linear.sum(2) * _CELL / 2])
    columns = int(np.ceil(np.sqrt(len(seen))))
    sheet = np.zeros((-(-len(seen) // columns) * _CELL, columns * _CELL, 3), np.uint8)
    for index, (scale, matrix) in enumerate(zip(scales.tolist(), to_picture, strict=True)):
        factor = max(factor for factor in levels if factor <= max(scale * 1.4, 1))
        cell = cv2.warpAffine(
            levels[factor],
            matrix / factor,
            (_CELL, _CELL),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        brightness = sum(cv2.mean(cell[20:-20, 20:-20])) / 3
        top, left = (place * _CELL for place in divmod(index, columns))
        gain = min(max(115 / (brightness + 1), 1), 8)
        sheet[top : top + _CELL, left : left + _CELL] = cv2.convertScaleAbs(cell, alpha=gain)

    hits = scanner.scan(sheet, FLOOR)
    cells, within = np.divmod(sightings.centres(hits), _CELL)
    owners = (cells @ (1, columns)).astype(int)
    fits = np.abs(within - _CELL / 2).max(1) < 0.4 * _FACE
    fits &= np.abs(np.log(sightings.sizes(hits) / _FACE)) < np.log(2)
    fits &= (cells.min(1) >= 0) & (cells[:, 0] < columns) & (owners < len(seen))
    owners, best = np.unique(owners[fits], return_index=True)
    hits, cells = hits[fits][best], cells[fits][best]
    hits[:, : sightings.SCORE] -= np.tile(cells * _CELL, 7)
    seen[owners] = sightings.mapped(hits, to_picture[owners])[:, _UNMIRROR]
