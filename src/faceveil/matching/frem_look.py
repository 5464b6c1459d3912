"""Tells FreM outputs from photos. Nothing marks them, but all show the same mean face."""

from functools import cache

import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.faces.align import resized
from faceveil.matching.dct_features import grey_of
from faceveil.networks.samples import shipped_mean_face

# In grey levels. Aligned outputs lie near 1, those in photos under 5, and real faces over 7.5.
_FARTHEST = 6.2


def _thumbnail(grey: Floats) -> Floats:
    return resized(grey[20:102, 24:88], 8, 10).ravel()


@cache
def _mean_and_drifts() -> tuple[Floats, Floats]:
    """The mean face, and the directions in which a slightly different alignment moves it."""
    mean = grey_of(shipped_mean_face())
    rows, columns = np.indices(mean.shape)
    drifts = [_thumbnail(slope * way) for slope in np.gradient(mean) for way in (1, rows, columns)]
    return _thumbnail(mean), np.linalg.qr(np.transpose(drifts))[0]


def looks_like_frem(*views: Pixels) -> bool:
    mean, drifts = _mean_and_drifts()
    differences = np.array([_thumbnail(grey_of(view)) - mean for view in views])
    unexplained = differences - differences @ drifts @ drifts.T
    return bool(np.abs(unexplained).mean(1).min() < _FARTHEST)
