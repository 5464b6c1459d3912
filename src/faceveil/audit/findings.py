"""Turns attacks into figures, and decides which of them is a leak."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from faceveil.audit.attackers import Attack
from faceveil.audit.likeness import psnr, ssim
from faceveil.audit.scores import Interval, Scores, mean_interval
from faceveil.core.arrays import Pixels

RISK = 0.01  # Of calling a leak by chance, over all attackers together.
# In AUC, about 3 points of accuracy. Any one key lies this near to the plain features by chance.
TOLERANCE = 0.04
FALSE_RATES = (0.01, 0.001)
_MOST_COMPARED = 1000
Figures = dict[str, Any]


def advantage(attack: Attack, attackers: int) -> Interval:
    """How much further from chance the attack is than its control, on the same faces."""
    found, control = (
        (scores.ranks - 0.5) * np.sign(scores.ranks.mean() - 0.5)
        for scores in (attack.scores, attack.control)
    )
    return mean_interval(found - control, attack.scores.groups, 2 * RISK / attackers)


def _rounded(interval: Interval) -> Figures:
    return {name: round(value, 3) for name, value in interval._asdict().items()}


def of_scores(scores: Scores, two_sided: bool = True) -> Figures:
    """A rate is left out where too few strangers were compared to measure it."""
    rates = {
        str(rate): round(100 * float(scores.accepted([rate])[0]), 1)
        for rate in FALSE_RATES
        if rate * len(scores.strangers) >= 10
    }
    return {
        "auc": _rounded(scores.auc),
        "verification": round(scores.accuracy(two_sided), 2),
        "rank_1": round(scores.rank_1, 1),
        "tar_at_far": rates,
        "identity_similarity": round(float(scores.mated.mean()), 3),
        "probes": len(scores.ranks),
        "pairs": len(scores.pairs),
    }


def of_pictures(faces: Sequence[Pixels] | Pixels, originals: Sequence[Pixels]) -> Figures:
    chosen = range(0, len(originals), len(originals) // _MOST_COMPARED + 1)
    return {
        name: round(float(np.mean([measure(faces[i], originals[i]) for i in chosen])), digits)
        for name, measure, digits in (("psnr", psnr, 2), ("ssim", ssim, 3))
    }


def of_attack(attack: Attack, attackers: int, originals: Sequence[Pixels]) -> Figures:
    gain = advantage(attack, attackers)
    return {
        "name": attack.name,
        "leaks": gain.low > TOLERANCE,
        "advantage": _rounded(gain),
        **of_scores(attack.scores),
        **({} if attack.recovered is None else of_pictures(attack.recovered, originals)),
        "control": of_scores(attack.control),
    }
