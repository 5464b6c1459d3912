"""Plans the cheapest scans that take in everything that changed in a frame."""

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Mask
from faceveil.faces import sightings
from faceveil.media.picture import Rectangle

_REACH = 32  # Around a change. Faces too large for that are seen at the next scale.
_BAND = 128  # A long, bent change is cheaper in pieces of this height.
_ROOM = 0.3  # As a share of the face.
_CALL_PIXELS = 20_000  # What starting a scan costs.
_MOST_PIECES = 200


def windows(cells: Mask, side: int) -> list[Rectangle]:
    """Rectangles that hold every changed cell of `side` pixels, with room around it."""
    reach, band = _REACH // side, _BAND // side
    whole = _around(cells, 0, reach, side)
    pieces = [
        piece
        for top in range(0, len(cells), band)
        for piece in _around(cells[top : top + band], top, reach, side)
    ]
    choices = [[(0, 0, cells.shape[1] * side, len(cells) * side)]]
    choices += [_joined(found) for found in (whole, pieces) if len(found) <= _MOST_PIECES]
    return min(choices, key=lambda choice: sum(map(_cost, choice)))


def _cost(window: Rectangle) -> int:
    left, top, right, bottom = window
    return (right - left + 20) * (bottom - top + 20) + _CALL_PIXELS  # The scanner pads each side.


def _around(cells: Mask, top: int, reach: int, side: int) -> list[Rectangle]:
    if not cells.any():
        return []
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    padded = cv2.copyMakeBorder(cells.view(np.uint8), reach, reach, 0, 0, cv2.BORDER_CONSTANT)
    boxes = cv2.connectedComponentsWithStats(cv2.dilate(padded, square))[2][1:, :4]
    placed = (boxes + np.array([0, top - reach, 0, 0])) * side
    return [(x, max(y, 0), x + width, y + height) for x, y, width, height in placed.tolist()]


def _joined(pieces: list[Rectangle]) -> list[Rectangle]:
    joined: list[Rectangle] = []
    for piece in pieces:
        for other in list(joined):
            both = (*map(min, piece[:2], other[:2]), *map(max, piece[2:], other[2:]))
            if _cost(union := (both[0], both[1], both[2], both[3])) <= _cost(piece) + _cost(other):
                joined.remove(other)
                piece = union
        joined.append(piece)
    return joined


def whole_faces(
    found: Floats, window: Rectangle, size: tuple[int, int], room: float = _ROOM
) -> Floats:
    """A window's sightings in the frame's pixels, without those at its edge.

    A face that the window cuts gets a confident box that is too small. Any so near the edge has
    hardly changed, or is large enough for the next scale.
    """
    if not len(found):
        return found
    left, top, right, bottom = window
    found = sightings.mapped(found, np.array([[1, 0, left], [0, 1, top]]))
    margin = room * sightings.sizes(found)[:, None]
    before = (found[:, :2] - margin < (left, top)) & (left > 0, top > 0)
    after = (found[:, 2:4] + margin > (right, bottom)) & (right < size[0], bottom < size[1])
    whole: Floats = found[~(before | after).any(1)]
    return whole
