"""Reads hidden faces back from the saved bytes, as their recipient would."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from faceveil.core.arrays import Pixels
from faceveil.core.face import Face
from faceveil.core.method import Promise
from faceveil.faces.align import align, resized
from faceveil.faces.detector import Detector
from faceveil.media.read import read_picture
from faceveil.pipeline.outcome import Outcome

if TYPE_CHECKING:
    from faceveil.networks.recogniser import Recogniser


@dataclass(frozen=True)
class ReadBack:
    recogniser: "Recogniser"
    detector: Detector | None  # None where each picture is one aligned face.

    def check(self, outcome: Outcome, promises: dict[int, tuple[Face, Promise]]) -> None:
        """Adds the results to the face reports, which `promises` knows by their index."""
        saved = read_picture(outcome.content).frames
        for frame, group in groupby(promises, lambda index: promises[index][0].frame):
            promised = {index: promises[index] for index in group}
            rgb = saved[min(frame, len(saved) - 1)].rgb()  # An encoder may merge equal frames.
            similarities = self._similarities(rgb, list(promised.values()))
            for (index, (_, promise)), similarity in zip(
                promised.items(), similarities, strict=True
            ):
                outcome.faces[index] = replace(
                    outcome.faces[index],
                    similarity=round(similarity, 4),
                    readable=1 - similarity <= promise.threshold,
                    steps=promise.steps,
                )

    def _similarities(self, saved: Pixels, promised: list[tuple[Face, Promise]]) -> list[float]:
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
