"""Aligned views of a face whose place is known."""

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.face import Face
from faceveil.faces import sightings
from faceveil.faces.align import align
from faceveil.faces.yunet import Scanner

_VIEW, _FACE = 224, 120
_FLOOR = 0.4
_LARGEST_PLAIN = 500


def aligned_views(scanner: Scanner, rgb: Pixels, face: Face) -> list[Pixels]:
    """The face aligned as a plain scan would align it and by a close look, as far as either works.

    Landmarks are noisy, so features averaged over both views are steadier than those of one.
    """
    plain = _plain_landmarks(scanner, rgb, face)
    estimates = (
        plain if plain is not None else face.landmarks,
        _fresh_landmarks(scanner, rgb, face),
    )
    return [align(rgb, np.array(points)) for points in estimates if points is not None]


def _plain_landmarks(scanner: Scanner, rgb: Pixels, face: Face) -> Floats | None:
    """From a scan at the picture's own scale and on its own grid, as other programs make it."""
    size = face.box.size
    if size > _LARGEST_PLAIN or face.down[1] < 0.7:
        return None
    left, top = (max(int(middle - 1.5 * size) // 32 * 32, 0) for middle in face.box.centre)
    right, bottom = (int(middle + 1.5 * size) for middle in face.box.centre)
    part = rgb[top : max(bottom, top), left : max(right, left)]
    found = scanner.scan(part, _FLOOR) if part.size else sightings.NONE
    offsets = np.abs(sightings.centres(found) + np.array([left, top]) - face.box.centre).max(1)
    found = found[(offsets < 0.3 * size) & (sightings.sizes(found) > 0.4 * size)]
    if len(found) == 0:
        return None
    return np.asarray(found[0, 4 : sightings.SCORE].reshape(5, 2) + np.array([left, top]))


def _fresh_landmarks(scanner: Scanner, rgb: Pixels, face: Face) -> Floats | None:
    """From a scan of the face upright and at the scanner's best size."""
    scale = face.box.size / _FACE
    x, y = face.down if abs(face.down[0]) > 0.4 or face.down[1] < 0 else (0, 1)
    linear = scale * np.array([[y, x], [-x, y]])
    to_picture = np.column_stack([linear, face.box.centre - linear.sum(1) * _VIEW / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    found = scanner.scan(cv2.warpAffine(rgb, to_picture, (_VIEW, _VIEW), flags=flags), _FLOOR)
    centred = np.abs(sightings.centres(found) - _VIEW / 2).max(1) < 0.3 * _FACE
    found = found[centred & (sightings.sizes(found) > 0.4 * _FACE)]
    if len(found) == 0:
        return None
    return sightings.mapped(found[:1], to_picture)[0, 4 : sightings.SCORE].reshape(5, 2)
