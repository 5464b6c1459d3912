"""The thesis's experiment: thresholds from warped copies, then random draws of probes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.matching.thesis import Scorer, coefficient_vectors, variants

RULES = ("mean", "mode")
# Scores times these are higher for more alike pictures.
_BETTER = np.array([1, 1, -1])[:, None, None]


def against_variants(grey: Pixels, quality: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A picture's template, and its scores with its five variants, as measures x 64 x 5."""
    template = coefficient_vectors(grey, quality)
    warped = [coefficient_vectors(one, quality) for one in variants(grey, rng).values()]
    return template, Scorer(warped).scores(template)


def _mean_and_mode(scores: Floats) -> tuple[float, float]:
    """Of the defined scores. Of equally common ones, the mode is the least."""
    defined = scores[~np.isnan(scores)]
    if not len(defined):
        return np.nan, np.nan
    values, counts = np.unique(defined.round(6), return_counts=True)
    return float(defined.mean()), float(values[counts.argmax()])


def thresholds_from(scores: Floats) -> Floats:
    """`RULES` x measures x 64, from measures x 64 x pairs."""
    return np.moveaxis(np.apply_along_axis(_mean_and_mode, -1, scores), -1, 0)


@dataclass(frozen=True)
class Trial:
    """One probe against the pictures that its draw left in the database."""

    has_mate: bool
    correct: Floats  # Rules x 64: whether the nearest picture that passes shows the right person.
    strangers_passed: Floats  # Rules x 64: the share of other people's pictures that pass.
    nearest_correct: Floats  # Measures x 64: rank-1, with no threshold.


def trials(
    templates: list[Floats],
    people: Floats,
    thresholds: Floats,
    draws: int,
    probes: int,
    rng: np.random.Generator,
) -> Iterator[Trial]:
    """The thesis does not say how its scores combine. Here a pair must pass all three."""
    scorer, bars = Scorer(templates), thresholds[..., None] * _BETTER
    for _ in range(draws):
        drawn, database = np.split(rng.permutation(len(templates)), [probes])
        for probe in drawn:
            merits = scorer.scores(templates[probe])[..., database] * _BETTER
            is_mate = people[database] == people[probe]
            passes = (merits >= bars).all(1)  # An undefined score or threshold never passes.
            nearest = np.where(passes, merits[-1], -np.inf).argmax(-1)
            ranked = np.nan_to_num(merits, nan=-np.inf)
            yield Trial(
                bool(is_mate.any()),
                passes.any(-1) & is_mate[nearest],
                (passes & ~is_mate).sum(-1) / max((~is_mate).sum(), 1),
                np.isfinite(ranked).any(-1) & is_mate[ranked.argmax(-1)],
            )
