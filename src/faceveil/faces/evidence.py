"""Decides which doubtful sightings to cover.

Evidence adds up as log odds: the first score, a second look, and the company that a sighting
keeps. A large cover spoils more of the picture, so it needs more.
"""

import numpy as np

from faceveil.core.arrays import Floats, Mask, Pixels
from faceveil.faces import sightings
from faceveil.faces.second_look import FLOOR, second_look
from faceveil.faces.sightings import SCORE
from faceveil.faces.yunet import Scanner

SURE = 0.8
_LIKELY = 0.6
_FIRST_WEIGHT, _SECOND_WEIGHT, _COMPANY_WEIGHT, _SIZE_WEIGHT = 0.88, 0.68, 0.3, 0.5
_ODD_WAY_UP, _NO_OTHER_FACE = 1.5, 1.0
_BAR, _BAR_SPAN = -0.9, 4.0
_TINY, _LARGE = 14, 60
_TILTS = (-0.7, 0.7)


def _log_odds(scores: Floats) -> Floats:
    clipped = scores.clip(FLOOR, 0.99)
    odds: Floats = np.log(clipped / (1 - clipped))
    return odds


def _inside_larger(found: Floats, sure: Floats) -> Mask:
    """Eyes and ears of a face are often sighted as faces of their own."""
    inside = np.zeros(len(found), bool)
    centres, sizes = sightings.centres(found), sightings.sizes(found)
    for face, size in zip(sure, sightings.sizes(sure), strict=True):
        if size > 2 * _TINY:
            inside |= ((centres > face[:2]) & (centres < face[2:4])).all(1) & (2 * sizes < size)
    return inside


def _prior(found: Floats, turns: Floats) -> Floats:
    scores, sizes = found[:, SCORE], sightings.sizes(found)
    likely = np.sort(sizes[scores >= _LIKELY])
    company = np.searchsorted(likely, sizes * 2) - np.searchsorted(likely, sizes / 2)
    prior: Floats = (
        _FIRST_WEIGHT * _log_odds(scores)
        + _COMPANY_WEIGHT * np.log1p(company)
        - _SIZE_WEIGHT * np.log(sizes.clip(_TINY) / 30)
        - _ODD_WAY_UP * ~np.isin(turns, [0, *turns[scores >= SURE]])
        - _NO_OTHER_FACE * (len(likely) == 0)
    )
    return prior


def believed(
    scanner: Scanner, levels: dict[int, Pixels], found: Floats, turns: Floats, sensitivity: float
) -> Floats:
    bar = _BAR + _BAR_SPAN * (0.5 - sensitivity)
    scores, sizes, prior = found[:, SCORE], sightings.sizes(found), _prior(found, turns)
    is_sure = scores >= SURE
    doubted = ~is_sure & ~_inside_larger(found, found[is_sure])
    # Second looks go only where they could change the answer, or where a miss would matter most.
    large = doubted & (sizes >= _LARGE) & (scores >= 0.2)
    promising = prior + _SECOND_WEIGHT * _log_odds(np.array(_LIKELY)) > bar
    rows = np.flatnonzero(large | (doubted & promising & (sizes >= _TINY)))
    looks = np.concatenate([rows, *[np.flatnonzero(large)] * len(_TILTS)])
    tilts = np.repeat([0, *_TILTS], [len(rows), *[large.sum()] * len(_TILTS)])
    seen = second_look(scanner, levels, found[looks], turns[looks] * np.pi / 2 + tilts)
    ranking = np.argsort(-seen[:, SCORE], kind="stable")
    second = found.copy()
    second[rows] = seen[ranking[np.unique(looks[ranking], return_index=True)[1]]]

    accepted = is_sure | (doubted & (prior + _SECOND_WEIGHT * _log_odds(second[:, SCORE]) > bar))
    improved = second[:, SCORE] > np.maximum(scores, _LIKELY)
    return sightings.strongest(np.where(improved[:, None], second, found)[accepted], overlap=0.4)
