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
_FIRST_WEIGHT, _SECOND_WEIGHT, _COMPANY_WEIGHT, _SIZE_WEIGHT = 0.88, 0.68, 0.35, 1.0
_ODD_WAY_UP, _NO_OTHER_FACE = 1.5, 1.0
_BAR, _BAR_SPAN = -1.05, 4.0
_SLACK = 0.1
_TINY, _MEDIUM, _LARGE = 14, 30, 60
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


def _looked_again(
    scanner: Scanner, levels: dict[int, Pixels], found: Floats, turns: Floats, tilt: Mask
) -> Floats:
    """The best new sighting of each row. Rows in `tilt` are also tried leaning each way."""
    angles = turns * np.pi / 2
    best = found.copy()
    close = sightings.sizes(found) >= _MEDIUM
    best[close] = second_look(scanner, levels, found[close], angles[close], cell=96)
    best[~close] = second_look(scanner, levels, found[~close], angles[~close], cell=64)
    rows = np.flatnonzero(tilt & (best[:, SCORE] < SURE))
    both = np.tile(rows, len(_TILTS))
    leaning = angles[both] + np.repeat(_TILTS, len(rows))
    for seen in np.split(second_look(scanner, levels, found[both], leaning, cell=64), len(_TILTS)):
        best[rows] = np.where(seen[:, SCORE:] > best[rows, SCORE:], seen, best[rows])
    return best


def believed(
    scanner: Scanner,
    levels: dict[int, Pixels],
    found: Floats,
    turns: Floats,
    sensitivity: float,
    vouched: Mask | bool = False,
) -> Floats:
    """Rows that are `vouched` for are believed without a second look."""
    bar = _BAR + _BAR_SPAN * (0.5 - sensitivity)
    scores, sizes, prior = found[:, SCORE], sightings.sizes(found), _prior(found, turns)
    is_sure = (scores >= SURE) | vouched
    plausible = (turns == 0) & (scores >= 1 - sensitivity)
    # Specks are too small for a second look, and show nobody, so they get no benefit of the doubt.
    doubted = ~is_sure & ~_inside_larger(found, found[is_sure]) & (plausible | (sizes >= _TINY))
    # Second looks go only where they could change the answer, or where a miss would matter most.
    large = (sizes >= _LARGE) & (scores >= 0.3)
    promising = prior + _SECOND_WEIGHT * _log_odds(np.array(_LIKELY)) > bar
    look = doubted & (sizes >= _TINY) & (large | promising | (turns > 0))
    look &= ~(plausible & (scores >= _LIKELY) & ~large)
    second = found.copy()
    second[look] = _looked_again(scanner, levels, found[look], turns[look], large[look])

    evidence = prior + _SECOND_WEIGHT * _log_odds(second[:, SCORE])
    unrefuted = plausible & (second[:, SCORE] >= 0.45)
    accepted = is_sure | (doubted & (unrefuted | (evidence > bar) | (second[:, SCORE] >= SURE)))
    best = np.where(second[:, SCORE:] > np.maximum(scores, _LIKELY)[:, None], second, found)
    # The less sure a sighting is, the further its box tends to be off.
    slack = _SLACK * (1 - best[:, SCORE:] / SURE).clip(0) * sightings.sides(best)
    best[:, :4] += np.hstack([-slack, slack])
    return sightings.strongest(best[accepted], overlap=0.5)
