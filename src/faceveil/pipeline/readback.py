"""Reads hidden faces back from the saved bytes, as their recipient or an attacker would."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from faceveil.core.arrays import Pixels
from faceveil.core.face import Face
from faceveil.core.method import Promise, Reading
from faceveil.faces.align import align, resized
from faceveil.faces.detector import Detector
from faceveil.media.read import read_picture
from faceveil.pipeline.outcome import Outcome

_NOT_FOUND = Reading(False, 0.0)


@dataclass(frozen=True)
class ReadBack:
    detector: Callable[[], Detector]
    aligned: bool

    def check(self, outcome: Outcome, promises: dict[int, tuple[Face, Promise]]) -> list[int]:
        """Adds the results to the face reports, which `promises` knows by their index.

        Returns those whose safety rests on a promise that the saved bytes break.
        """
        saved, unsafe = read_picture(outcome.content).frames, []
        for frame, group in groupby(promises, lambda index: promises[index][0].frame):
            rgb = saved[min(frame, len(saved) - 1)].rgb()  # An encoder may merge equal frames.
            found: list[Face] | None = None
            for index in group:
                face, promise = promises[index]
                if self.aligned:
                    reading = promise.check(resized(rgb))
                elif promise.landmarks is not None:
                    reading = promise.check(
                        align(rgb, promise.landmarks * face.box.size + face.box[:2])
                    )
                else:
                    found = self.detector().detect(rgb) if found is None else found
                    reading = _as_detected(rgb, found, face, promise)
                outcome.faces[index] = replace(
                    outcome.faces[index],
                    similarity=reading.similarity and round(reading.similarity, 4),
                    readable=None if promise.protects else reading.is_kept,
                    steps=promise.steps,
                )
                if promise.protects and not reading.is_kept:
                    unsafe.append(index)
        return unsafe


def _as_detected(saved: Pixels, found: list[Face], face: Face, promise: Promise) -> Reading:
    best = max(found, key=lambda other: other.box.overlap(face.box), default=None)
    if best is None or best.box.overlap(face.box) < 0.3:
        return _NOT_FOUND
    return promise.check(align(saved, np.array(best.landmarks)))
