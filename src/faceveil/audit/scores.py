"""How well one set of vectors names the people behind another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from faceveil.core.arrays import Floats, Mask, unit

FEWEST_PEOPLE = 20
LINE_UP = 500  # The most strangers that a probe is compared with.
_FOLDS = 10


def centred(vectors: Floats, halves: Floats | None = None) -> Floats:
    """Unit vectors about their mean, or about each half's. What all faces share names nobody."""
    vectors = np.array(vectors, np.float32).reshape(len(vectors), -1)
    for half in [slice(None)] if halves is None else [halves == one for one in np.unique(halves)]:
        vectors[half] -= vectors[half].mean(0)
    return unit(vectors)


def verification(scores: Floats, same: Mask, two_sided: bool = False) -> float:
    """Accuracy in percent over ten folds, each with the threshold that is best on the others.

    A reliably low score identifies people too, which `two_sided` counts.
    """
    thresholds = np.quantile(scores, np.linspace(0, 1, 1001))
    folds = np.array_split(np.arange(len(scores)), min(_FOLDS, len(scores)))
    right = np.stack([((scores[f, None] > thresholds) == same[f, None]).sum(0) for f in folds])
    if two_sided:
        right = np.hstack([right, np.array([len(fold) for fold in folds])[:, None] - right])
    return float(100 * sum(row[(right.sum(0) - row).argmax()] for row in right) / len(scores))


def unlinkability(mated: Floats, strangers: Floats) -> float:
    """D_sys of Gomez-Barrero et al.: 0 where scores say nothing, and 1 where they link all."""
    # Few bins, since a histogram's noise alone would count as linkability.
    bins = 2 * max(round(len(mated) ** (1 / 3) / 2), 1)
    edges = np.quantile(np.r_[mated, strangers[: len(mated)]], np.linspace(0, 1, bins + 1)[1:-1])
    same, other = (
        np.bincount(np.searchsorted(edges, scores), minlength=bins) / len(scores)
        for scores in (mated, strangers)
    )
    return float((same * ((same - other) / (same + other + 1e-12)).clip(0)).sum())


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def mean_interval(values: Floats, groups: Floats, risk: float = 0.05) -> Interval:
    """Values of one group, such as one person's photos, do not count as independent."""
    _, group = np.unique(groups, return_inverse=True)
    mean, count = float(values.mean()), int(group.max()) + 1
    if count < 3:
        return Interval(mean, -1, 1)
    totals = np.bincount(group, values - mean)
    error = np.sqrt((totals**2).sum() * count / (count - 1)) / len(values)
    reach = float(stats.t.isf(risk / 2, count - 1) * error)
    return Interval(mean, mean - reach, mean + reach)


@dataclass(frozen=True)
class Scores:
    ranks: Floats  # For each probe, the share of strangers that its mate beats. Their mean is AUC.
    groups: Floats  # Each probe's person.
    mated: Floats
    strangers: Floats
    pairs: Floats
    same: Mask

    @property
    def auc(self) -> Interval:
        value, low, high = mean_interval(self.ranks, self.groups)
        return Interval(value, max(low, 0), min(high, 1))

    @property
    def rank_1(self) -> float:
        return float(100 * (self.ranks == 1).mean())

    def accuracy(self, two_sided: bool = False) -> float:
        return verification(self.pairs, self.same, two_sided)

    def accepted(self, false_rates: Sequence[float] | Floats) -> Floats:
        """The true accept rate at each false accept rate."""
        thresholds = np.quantile(self.strangers, 1 - np.asarray(false_rates))
        return np.asarray((self.mated[:, None] > thresholds).mean(0))


class Trial:
    """Who is compared with whom. Attackers train on one half of the people and meet the other.

    With `own_photo`, each face's mate is its own original. Otherwise it is another photo of its
    person. `people` then only groups the faces, by the picture that they are in.
    """

    def __init__(
        self, people: Floats, own_photo: bool, pairs: Sequence[tuple[int, int]] = ()
    ) -> None:
        rng = np.random.default_rng(0)
        self.people = np.unique(people, return_inverse=True)[1]
        self.own_photo = own_photo
        self.halves = rng.permutation(self.people.max() + 1)[self.people] % 2
        self._order = rng.permutation(len(people))
        self.mates = np.arange(len(people))
        if not own_photo:
            by_person = self._order[np.argsort(self.people[self._order], kind="stable")]
            for photos in np.split(by_person, np.bincount(self.people).cumsum()[:-1]):
                self.mates[photos] = np.roll(photos, 1) if len(photos) > 1 else -1
        self._pairs = np.array(pairs, int).reshape(-1, 2)

    def without_pairs(self) -> "Trial":
        return Trial(self.people, self.own_photo)

    @property
    def people_with_mates(self) -> int:
        return len(np.unique(self.people[self.mates >= 0]))

    def scores(self, probes: Floats, gallery: Floats, usable: Mask | None = None) -> Scores:
        """Both have a unit vector for each face. Only the `usable` faces take part."""
        usable = np.ones(len(probes), bool) if usable is None else usable
        rng, parts = np.random.default_rng(1), []
        for half in (0, 1):
            members = self._order[(usable & (self.halves == half))[self._order]]
            rows = members[(self.mates[members] >= 0) & usable[self.mates[members]]]
            line_up = members[np.sort(np.unique(self.people[members], return_index=True)[1])]
            if len(line_up := line_up[:LINE_UP]) < 2 or len(rows) == 0:
                continue
            # Rounded, so that equal vectors tie whichever way their products were summed.
            mated = (probes[rows] * gallery[self.mates[rows]]).sum(1).round(4)
            table = (probes[rows] @ gallery[line_up].T).round(4)
            is_stranger = self.people[rows, None] != self.people[line_up]
            beaten = (np.sign(mated[:, None] - table) + 1) / 2 * is_stranger
            one = (rng.random(table.shape) * is_stranger).argmax(1)
            drawn = np.column_stack([mated, table[np.arange(len(rows)), one]]).ravel()
            ranks = beaten.sum(1) / is_stranger.sum(1)
            parts.append((ranks, self.people[rows], mated, table[is_stranger], drawn))
        ranks, groups, mated, strangers, pairs = map(np.concatenate, zip(*parts, strict=True))
        same = np.arange(len(pairs)) % 2 == 0
        if len(listed := self._pairs[usable[self._pairs].all(1)]) > len(self._pairs) / 2:
            pairs = (probes[listed[:, 0]] * gallery[listed[:, 1]]).sum(1).round(4)
            same = np.equal(*self.people[listed.T])
        return Scores(ranks, groups, mated, rng.permutation(strangers), pairs, same)
