"""The audited faces, with what each recogniser reads from them, worked out once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

import numpy as np

from faceveil.audit.samples import Sample
from faceveil.audit.scores import Trial
from faceveil.core.arrays import Floats, Mask, Pixels
from faceveil.core.runtime import core_count
from faceveil.networks.recogniser import Recogniser

View = Literal["original", "whole", "covered", "control", "surroundings", "repeated"]


@dataclass(frozen=True)
class Judge:
    name: str
    recogniser: Recogniser
    is_independent: bool  # Whether the method was not optimised against it.

    def read(self, faces: Sequence[Pixels] | Pixels) -> Floats:
        with ThreadPoolExecutor(core_count()) as threads:
            return np.array(list(threads.map(self.recogniser.read, faces)), np.float32)


class Evidence:
    """The first judge is independent, and the last is the method's own network or `builtin`."""

    def __init__(self, samples: Sequence[Sample], trial: Trial, judges: Sequence[Judge]) -> None:
        self.trial, self.judges = trial, judges
        self.is_repeated: Mask = np.array([sample.repeated is not None for sample in samples])
        self._samples = samples
        self._features: dict[tuple[str, int], Floats] = {}

    def faces(self, view: View) -> list[Pixels]:
        """A face that was not hidden a second time has its control in that view."""
        return [
            sample.control if (face := getattr(sample, view)) is None else face
            for sample in self._samples
        ]

    def features(self, view: View, judge: Judge) -> Floats:
        faces = self.faces(view)
        # Views often share pictures, as `whole` and `covered` do for aligned faces.
        fresh = [face for face in faces if (judge.name, id(face)) not in self._features]
        for face, features in zip(fresh, judge.read(fresh), strict=True):
            self._features[judge.name, id(face)] = features
        return np.stack([self._features[judge.name, id(face)] for face in faces])
