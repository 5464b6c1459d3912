"""Aligned views of a face whose place is known."""

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.face import Face
from faceveil.faces import sightings
from faceveil.faces.align import align, resized
from faceveil.faces.yunet import Scanner

_VIEW, _FACE = 224, 120
_FLOOR = 0.4
_LARGEST_PLAIN = 500
_PORTRAIT_SCANS = ((128, 16), (100, 14))  # The side to scan at, and the border to add.
_PORTRAIT_FLOOR = 0.6


def aligned_views(scanner: Scanner, rgb: Pixels, face: Face) -> list[Pixels]:
    """The face aligned as a plain scan would align it and by a close look, as far as either works.

    Landmarks are noisy, so features averaged over both views are steadier than those of one.
    """
    return [align(rgb, points) for points in landmark_estimates(scanner, rgb, face)]


def landmark_estimates(scanner: Scanner, rgb: Pixels, face: Face) -> list[Floats]:
    plain = _plain_landmarks(scanner, rgb, face)
    estimates = (
        plain if plain is not None else face.landmarks,
        _fresh_landmarks(scanner, rgb, face),
    )
    return [np.array(points) for points in estimates if points is not None]


def _plain_landmarks(scanner: Scanner, rgb: Pixels, face: Face) -> Floats | None:
    """From a scan at the picture's own scale and on its own grid, as other programs make it."""
    size = face.box.size
    if size > _LARGEST_PLAIN or face.down[1] < 0.7:
        return None
    left, top = (max(int(middle - 1.5 * size) // 32 * 32, 0) for middle in face.box.centre)
    right, bottom = (int(middle + 1.5 * size) for middle in face.box.centre)
    part = rgb[top : max(bottom, top), left : max(right, left)]
    found = scanner.scan(part, _FLOOR) if part.size else sightings.NONE
    corner = np.array([left, top])
    points = sightings.landmarks_at(found, face.box.centre - corner, size)
    return None if points is None else points + corner


def _fresh_landmarks(scanner: Scanner, rgb: Pixels, face: Face) -> Floats | None:
    """From a scan of the face upright and at the scanner's best size."""
    scale = face.box.size / _FACE
    x, y = face.down if abs(face.down[0]) > 0.4 or face.down[1] < 0 else (0, 1)
    linear = scale * np.array([[y, x], [-x, y]])
    to_picture = np.column_stack([linear, face.box.centre - linear.sum(1) * _VIEW / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    found = scanner.scan(cv2.warpAffine(rgb, to_picture, (_VIEW, _VIEW), flags=flags), _FLOOR)
    points = sightings.landmarks_at(found, (_VIEW / 2, _VIEW / 2), _FACE)
    return None if points is None else points @ linear.T + to_picture[:, 2]


def portrait_landmarks(scanner: Scanner, rgb: Pixels) -> Floats | None:
    """A quick look for the largest face of an upright portrait, loosely or tightly cropped."""
    for side, border in _PORTRAIT_SCANS:
        scale = side / max(rgb.shape)
        height, width = (max(round(length * scale), 1) for length in rgb.shape[:2])
        small = np.pad(resized(rgb, width, height), [(border, border)] * 2 + [(0, 0)])
        if len(found := scanner.scan(small, _PORTRAIT_FLOOR)):
            points = sightings.landmarks(found[sightings.sizes(found).argmax()])
            return np.asarray((points - border + 0.5) / scale - 0.5)
    return None
