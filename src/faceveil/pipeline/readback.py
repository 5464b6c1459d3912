"""Reads hidden faces back from the saved bytes, as their recipient would."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from faceveil.core.arrays import Pixels
from faceveil.core.face import Face
from faceveil.core.method import Promise
from faceveil.faces.align import align, resized
from faceveil.faces.detector import Detector

if TYPE_CHECKING:
    from faceveil.networks.recogniser import Recogniser


@dataclass(frozen=True)
class ReadBack:
    recogniser: "Recogniser"
    detector: Detector | None  # None where each picture is one aligned face.

    def similarities(self, saved: Pixels, promised: list[tuple[Face, Promise]]) -> list[float]:
        """Each face's cosine with its target, or 0 where the detector no longer finds it."""
        if self.detector is None:
            return [self._similarity(resized(saved), promise) for _, promise in promised]
        found = self.detector.detect(saved)
        similarities = []
        for face, promise in promised:
            best = max(found, key=lambda other: other.box.overlap(face.box), default=None)
            if best is None or best.box.overlap(face.box) < 0.3:
                similarities.append(0.0)
            else:
                crop = align(saved, np.array(best.landmarks))
                similarities.append(self._similarity(crop, promise))
        return similarities

    def _similarity(self, face: Pixels, promise: Promise) -> float:
        # The network is deterministic, so the very same pixels need no second pass.
        same = np.array_equal(face, promise.seen)
        return float((promise.features if same else self.recogniser.read(face)) @ promise.target)
