"""Detector output as an array: each row is a box's two corners, five landmarks and a score."""

import cv2
import numpy as np

from faceveil.core.arrays import Floats
from faceveil.core.face import Box, Face, Point

COLUMNS = 15
SCORE = 14
NONE = np.empty((0, COLUMNS))


def sides(found: Floats) -> Floats:
    return found[:, 2:4] - found[:, :2]


def sizes(found: Floats) -> Floats:
    longer: Floats = sides(found).max(1)
    return longer


def centres(found: Floats) -> Floats:
    middles: Floats = (found[:, :2] + found[:, 2:4]) / 2
    return middles


def landmarks(row: Floats) -> Floats:
    return row[4:SCORE].reshape(5, 2)


def landmarks_at(found: Floats, centre: Floats | Point, size: float) -> Floats | None:
    """Those of the best sighting that could be a face of this place and size."""
    fitting = found[
        (np.abs(centres(found) - centre).max(1) < 0.3 * size) & (sizes(found) > 0.4 * size)
    ]
    return landmarks(fitting[0]) if len(fitting) else None


def mapped(found: Floats, matrix: Floats) -> Floats:
    """The rows after a 2x3 similarity transform, or after one for each row."""
    linear = matrix[..., :2].swapaxes(-1, -2)
    points = found[:, :SCORE].reshape(-1, 7, 2) @ linear + matrix[..., None, :, 2]
    # A face is roundish, so its box turns as an ellipse does and not as a rectangle.
    half = np.sqrt(sides(found)[:, None] ** 2 @ linear**2) / 2
    points[:, :2] = points[:, :2].mean(1, keepdims=True) + half * [[-1], [1]]
    return np.column_stack([points.reshape(-1, SCORE), found[:, SCORE]])


def survivors(found: Floats, overlap: float = 0.3) -> Floats:
    """The indices of the rows whose boxes overlap no better one's, best first."""
    boxes = np.hstack([found[:, :2], sides(found)])
    return np.asarray(cv2.dnn.NMSBoxes(boxes.tolist(), found[:, SCORE].tolist(), 0, overlap), int)


def strongest(found: Floats, overlap: float = 0.3) -> Floats:
    return found[survivors(found, overlap)]


def as_faces(found: Floats) -> list[Face]:
    return [
        Face(
            Box(left, top, round(right - left, 2), round(bottom - top, 2)),
            tuple(zip(points[::2], points[1::2], strict=True)),
            score,
            "detected",
        )
        for left, top, right, bottom, *points, score in found.round(2).tolist()
    ]
