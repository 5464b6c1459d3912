"""Evens out the features of the very faces that a key will hide.

A rotation keeps a population's principal axes, and public photos of similar people show where
those lie. Whitening on other faces leaves them standing. Whitening on these leaves none.
"""

import numpy as np

from faceveil.core.arrays import Floats, unit
from faceveil.keys import Fit
from faceveil.networks.recogniser import Recogniser

MOST_FACES = 10_000
# With fewer, the fit costs accuracy, and the outputs' axes are mostly noise anyway.
PEOPLE_PER_AXIS = 3
_PASSES = 6
_STRETCH = 0.1
_MOST_SHARE = 10  # The weight of one person's photos, in people for each axis.


def fewest_people(recogniser: Recogniser) -> int:
    return PEOPLE_PER_AXIS * len(recogniser.space.scales)


def fit_population(recogniser: Recogniser, features: Floats) -> Fit | None:
    """None where `features` are of too few different people."""
    space, features = recogniser.space, features.astype(np.float32)
    photos = np.concatenate(
        [
            (part @ features.T > recogniser.surely_same).sum(1)
            for part in np.array_split(features, len(features) // 500 + 1)
        ]
    ).clip(1)
    people, length = (1 / photos).sum(), len(space.scales)
    if people < fewest_people(recogniser):
        return None
    # One person with very many photos must not be flattened away.
    weights = (_MOST_SHARE * people / length / photos).clip(max=1)
    weights /= weights.sum()
    white = unit(features @ space.axes * space.scales)
    mean = unit(weights @ white)
    balance = np.eye(length) - np.outer(mean, mean)
    # Tyler's iteration, since outputs are scaled to unit length after they are balanced.
    for _ in range(_PASSES):
        balanced = unit(white @ balance)
        variances, axes = np.linalg.eigh((length - 1) * balanced.T @ (balanced * weights[:, None]))
        balance = balance @ (axes * variances.clip(1) ** -0.5) @ axes.T
    # The axes would still come in their old order, so a slight secret stretch shuffles them.
    secret = np.linalg.qr(np.random.default_rng().standard_normal((length, length)))[0]
    stretch = secret * np.linspace(1 - _STRETCH, 1 + _STRETCH, length) @ secret.T
    return Fit(space.scales, space.axes, balance @ stretch)
