"""Turns a false-match rate into a threshold.

Against N entries, a share r of strangers reach a best score whose inverse tanh is close to
`steepness * spread * (x ** 0.88 + shift)`, with `x = ln(N / -ln(1 - r))`. The steepness belongs to
the features. Spread and shift belong to the photos: strangers from one studio score far higher
than those from the news. So both are measured, on the gallery's own people by default.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from faceveil.core.arrays import Floats
from faceveil.matching.records import Rivalry

_POWER = 0.88
_FEWEST_ABOVE = 8  # A quantile with fewer scores above it is mostly noise.
# A few people who were enrolled under two labels must not set the threshold.
_RAREST_WITHIN = 0.1
_PROBES, _PROBES_A_PERSON = 1024, 5
# Past these, the "strangers" are enrolled people under other labels.
_MOST_SHIFT, _MOST_WIDENING = 2.5, 1.8
_MARGIN = 0.8  # A threshold that is too low by chance lets in more than a high one keeps out.


def _reach(entries: float, share: float) -> float:
    return float(max(math.log(max(entries, 1) / -math.log1p(-share)), 0) ** _POWER)


def _stretched(score: float) -> float:
    return math.atanh(min(max(score, -0.9999), 0.9999))


@dataclass(frozen=True)
class Tail:
    """How high strangers score with one kind of features, where too few are there to measure."""

    steepness: float
    spread: float
    shift: float

    def threshold(self, rate: float, entries: int, rivalry: Rivalry | None) -> float:
        scale, shift = self.steepness * self.spread, self.shift
        if rivalry:
            scale, measured, most = self._fitted(rivalry)
            shift += max(1 - 2 / rivalry.people, 0) * (min(measured, most) - shift)
            shift += _MARGIN / math.sqrt(rivalry.people)
        return math.tanh(scale * (_reach(entries, rate) + shift))

    def is_plausible(self, rivalry: Rivalry) -> bool:
        _, measured, most = self._fitted(rivalry)
        return measured <= most

    def _fitted(self, rivalry: Rivalry) -> tuple[float, float, float]:
        """The scale, the shift, and the largest shift that true strangers would give."""
        seen = min(rivalry.spread or self.spread, _MOST_WIDENING * self.spread)
        scale = self.steepness * (seen + (self.spread - seen) * min(4 / rivalry.people, 1))
        shift = _stretched(rivalry.score) / scale - _reach(rivalry.entries, rivalry.share)
        return scale, shift, _stretched(rivalry.mean or 0) / scale + _MOST_SHIFT


def measured_rivalry(best: Floats, entries: float, people: int, rate: float) -> Rivalry:
    """From strangers' `best` scores, as near to `rate` as their number allows."""
    share = min(max(rate, _FEWEST_ABOVE / people), 0.5)
    return Rivalry(float(np.quantile(best, 1 - share)), share, entries, people)


def rivalry_within(templates: Floats, people: Floats) -> Rivalry | None:
    """Takes each person in turn as a stranger to the rest. A person's entries lie together."""
    _, starts, person = np.unique(people, return_index=True, return_inverse=True)
    if len(starts) < 3:
        return None
    photo_number = np.arange(len(people)) - starts[person]
    probes = np.argsort(photo_number, kind="stable")[:_PROBES]
    probes = probes[photo_number[probes] < _PROBES_A_PERSON]
    scores, is_other = templates[probes] @ templates.T, person[probes, None] != person
    best, entries = scores.max(1, where=is_other, initial=-1), float(is_other.sum(1).mean())
    rivalry = measured_rivalry(best, entries, min(len(starts), _PROBES), _RAREST_WITHIN)
    others = scores[is_other]
    return replace(rivalry, mean=float(others.mean()), spread=float(others.std()))
