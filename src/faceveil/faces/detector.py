"""Finds every face in a picture, whatever its size, lighting or way up."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.face import Face
from faceveil.faces import sightings
from faceveil.faces.evidence import SURE, believed
from faceveil.faces.sightings import SCORE
from faceveil.faces.sweep import pyramid, shrunk, sweep
from faceveil.faces.yunet import Scanner

_FIRST_FLOOR, _TURNED_FLOOR = 0.1, 0.4
_SMALL_PICTURE, _LARGE_PICTURE = 150_000, 2_000_000  # In pixels.
# At three quarters of the size a scan takes half the time, and still sees faces of 14 px.
_FINE_FACTOR = 4 / 3
_THOROUGH = 0.75  # From this sensitivity on, no scan is spared.


@dataclass(frozen=True)
class Detector:
    scanner: Scanner
    sensitivity: float = 0.5

    @property
    def is_thorough(self) -> bool:
        return self.sensitivity >= _THOROUGH

    def finest_factor(self, area: int) -> float:
        return 1 if area <= _SMALL_PICTURE or self.is_thorough else _FINE_FACTOR

    def detect(self, rgb: Pixels) -> list[Face]:
        levels = pyramid(brightened(rgb))
        found, turns = self.search(levels)
        return sightings.as_faces(believed(self.scanner, levels, found, turns, self.sensitivity))

    def search(self, levels: dict[int, Pixels]) -> tuple[Floats, Floats]:
        """All sightings, and the quarter turns at which each was made."""
        scaled = cache(
            lambda factor: levels[factor] if factor in levels else shrunk(levels[1], factor)
        )

        def scan(factors: list[float], turns: int, floor: float) -> Floats:
            found = [
                sweep(self.scanner, scaled(factor), factor, turns, floor) for factor in factors
            ]
            return np.vstack([sightings.NONE, *found])

        area = levels[1].shape[0] * levels[1].shape[1]
        coarse: list[float] = [factor for factor in levels if factor > 1]
        if self.finest_factor(area) == 1:
            floors = enumerate([_FIRST_FLOOR, *[_TURNED_FLOOR] * 3])
            return merged([scan([1, *coarse], turns, floor) for turns, floor in floors])

        passes = [scan([_FINE_FACTOR, *coarse], 0, _FIRST_FLOOR)]
        passes += [scan(coarse, turns, _TURNED_FLOOR) for turns in (1, 2, 3)]
        found, turns = merged(passes)
        # The finest scale costs most. It is searched turned only if the picture may be turned.
        ways_up = set(turns[found[:, SCORE] >= SURE].tolist())
        if ways_up == {0}:
            return found, turns
        factor = _FINE_FACTOR if ways_up or area <= _LARGE_PICTURE else 2
        for way in (ways_up or {1, 2, 3}) - {0}:
            floor = _FIRST_FLOOR if ways_up else _TURNED_FLOOR
            passes[way] = np.vstack([passes[way], scan([factor], way, floor)])
        return merged(passes)


def merged(passes: list[Floats]) -> tuple[Floats, Floats]:
    found = np.vstack(passes)
    turns = np.repeat(np.arange(len(passes)), [len(rows) for rows in passes])
    ranked = found.copy()
    ranked[turns > 0, SCORE] *= 0.93  # Upright is likelier, so it wins a near tie.
    kept = sightings.survivors(ranked)
    return found[kept], turns[kept]


def brightened(rgb: Pixels) -> Pixels:
    """Lifts the shadows of a dark picture, in which the scanner sees little."""
    step = max(max(rgb.shape) // 64, 1)
    typical = max(float(rgb[::step, ::step].mean()), 1)
    if typical >= 64:
        return rgb
    gamma = max(np.log(64 / 255) / np.log(typical / 255), 0.4)
    return cv2.LUT(rgb, (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8))
