"""Turns aligned faces into white features: equal variance on every axis, ready to be rotated."""

import hashlib
import json
from functools import cache
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np

from faceveil.core.arrays import Floats, Pixels, unit
from faceveil.faces.align import resized
from faceveil.keys import Key
from faceveil.matching.dct_features import shipped_weights
from faceveil.matching.keying import nearest_rotation
from faceveil.matching.thresholds import Tail
from faceveil.networks.samples import shipped_mean_face

if TYPE_CHECKING:
    from faceveil.networks.recogniser import Recogniser

# In grey levels. Aligned outputs lie at about 3, those in photos at 7, and real faces over 11.
_FREM_DISTANCE = 10


class Reader(Protocol):
    kind: Literal["model", "dct"]
    fingerprint: str
    length: int
    tail: Tail

    def read(self, *views: Pixels) -> Floats:
        """The white, unit-length features of one face."""


class DctReader:
    kind: Literal["model", "dct"] = "dct"
    tail = Tail(steepness=0.74, spread=0.095, shift=1.0)

    def __init__(self) -> None:
        self._weights, self.fingerprint = shipped_weights()
        self.length: int = self._weights.weights.shape[1]

    def read(self, *views: Pixels) -> Floats:
        return self._weights.read(*views)


class ModelReader:
    kind: Literal["model", "dct"] = "model"

    def __init__(self, recogniser: "Recogniser") -> None:
        self.recogniser, space = recogniser, recogniser.space
        self.tail = Tail(steepness=0.82, spread=float(space.spread[0]), shift=0.5)
        full, self.length = space.axes.shape
        # Machines differ in the signs and the order of principal axes. This basis does not.
        fixed = Key(b"").normals("gallery basis 1", full * self.length).reshape(full, -1)
        self._basis = nearest_rotation(space.axes.T @ fixed)
        self._whitening = (space.axes * space.scales) @ self._basis
        network, given = recogniser.network, recogniser.network.description
        numbers = np.hstack([given.sides, given.range, given.mean, given.std, given.crop])
        facts = [network.fingerprint, given.channels, given.outputs, numbers.astype(float).tolist()]
        self.fingerprint = hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def read(self, *views: Pixels) -> Floats:
        return self.whitened(self.recogniser.read(*views))

    def whitened(self, features: Floats) -> Floats:
        return unit(features @ self._whitening)

    def frem_opener(self, key: Key) -> Floats:
        """The matrix from the features of FreM outputs under `key` to their sources' white ones."""
        opener: Floats = np.linalg.pinv(self.recogniser.space.turn(key), 1e-4) @ self._whitening
        return opener


def _thumbnail(face: Pixels) -> Floats:
    return resized(face[32:104, 28:84], 14, 18).astype(float)


@cache
def _mean_thumbnail() -> Floats:
    return _thumbnail(shipped_mean_face())


def looks_like_frem(*views: Pixels) -> bool:
    """Whether this is the shipped mean face under a faint pattern."""
    distances = [np.abs(_thumbnail(view) - _mean_thumbnail()).mean() for view in views]
    return bool(min(distances) < _FREM_DISTANCE)
