"""Scans doubtful sightings again: centred, resized, brightened and mirrored, on contact sheets."""

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.faces import sightings
from faceveil.faces.yunet import Scanner

FLOOR = 0.07
_FACE_SHARE = 0.57  # Of a cell.
_SHEET_SIDE = 12
_UNMIRROR = [0, 1, 2, 3, 6, 7, 4, 5, 8, 9, 12, 13, 10, 11, 14]


def second_look(
    scanner: Scanner, levels: dict[int, Pixels], found: Floats, angles: Floats, cell: int
) -> Floats:
    """A new sighting for each row, whose face is thought to be turned by its angle in radians.

    Where nothing is seen, the row comes back with the score FLOOR.
    """
    seen = found.copy()
    seen[:, sightings.SCORE] = FLOOR
    for start in range(0, len(found), _SHEET_SIDE**2):
        part = slice(start, start + _SHEET_SIDE**2)
        _look_at_sheet(scanner, levels, seen[part], angles[part], cell)
    return seen


def _look_at_sheet(
    scanner: Scanner, levels: dict[int, Pixels], seen: Floats, angles: Floats, cell: int
) -> None:
    face = _FACE_SHARE * cell
    scales = sightings.sizes(seen) / face
    cos, sin = np.cos(angles) * scales, np.sin(angles) * scales
    linear = np.stack([-cos, -sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    to_picture = np.dstack([linear, sightings.centres(seen) - linear.sum(2) * cell / 2])
    columns = int(np.ceil(np.sqrt(len(seen))))
    sheet = np.zeros((-(-len(seen) // columns) * cell, columns * cell, 3), np.uint8)
    for index, (scale, matrix) in enumerate(zip(scales.tolist(), to_picture, strict=True)):
        factor = max(factor for factor in levels if factor <= max(scale * 1.4, 1))
        piece = cv2.warpAffine(
            levels[factor],
            matrix / factor,
            (cell, cell),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        brightness = sum(cv2.mean(piece[cell // 3 : -cell // 3, cell // 3 : -cell // 3])) / 3
        top, left = (place * cell for place in divmod(index, columns))
        gain = min(max(115 / (brightness + 1), 1), 8)
        sheet[top : top + cell, left : left + cell] = cv2.convertScaleAbs(piece, alpha=gain)

    hits = scanner.scan(sheet, FLOOR)
    cells, within = np.divmod(sightings.centres(hits), cell)
    owners = (cells @ (1, columns)).astype(int)
    fits = np.abs(within - cell / 2).max(1) < 0.4 * face
    fits &= np.abs(np.log(sightings.sizes(hits) / face)) < np.log(2)
    fits &= (cells.min(1) >= 0) & (cells[:, 0] < columns) & (owners < len(seen))
    owners, best = np.unique(owners[fits], return_index=True)
    hits, cells = hits[fits][best], cells[fits][best]
    hits[:, : sightings.SCORE] -= np.tile(cells * cell, 7)
    seen[owners] = sightings.mapped(hits, to_picture[owners])[:, _UNMIRROR]
