"""What a network expects as input, and the one linear map that takes an aligned face there."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Self

import numpy as np

from faceveil.core.arrays import ALIGNED_SIZE, Array, Floats
from faceveil.core.documents import read_document, validated
from faceveil.core.errors import UsageError
from faceveil.core.method_options import Task

VERSION = 1
_MIXES = {"rgb": np.eye(3), "bgr": np.eye(3)[::-1], "grey": np.array([[0.299, 0.587, 0.114]])}


@dataclass(frozen=True)
class Prediction:
    """Where a network gives its answer to a task. What is left out is inferred from samples."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}

    task: Task
    output: str = ""  # Default: the first.
    columns: tuple[int, int] | None = None  # The first and the last, counted from 0.
    kind: Literal["years", "classes", "flags"] | None = None
    scale: float | None = None  # Years for each unit.

    def __post_init__(self) -> None:
        if self.task == "identity":
            raise ValueError("identity is no prediction: a recogniser needs only `outputs`")


@dataclass(frozen=True)
class Description:
    """Pixels are cropped, resized, put in `range`, and then become (value - mean) / std."""

    version: int = VERSION
    size: int | tuple[int, int] | None = None  # Width and height. Default: as the graph declares.
    channels: Literal["rgb", "bgr", "grey"] = "rgb"
    layout: Literal["nchw", "nhwc"] | None = None
    range: tuple[float, float] = (-1, 1)
    mean: tuple[float, ...] = (0,)
    std: tuple[float, ...] = (1,)
    crop: tuple[float, float, float, float] = (0, 0, ALIGNED_SIZE, ALIGNED_SIZE)  # x, y, w, h
    outputs: tuple[str, ...] = ()  # Joined into the features. Default: the first.
    predictions: tuple[Prediction, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.version != VERSION:
            raise ValueError(f"this release reads version {VERSION}")
        if {len(self.mean), len(self.std)} - {1, len(_MIXES[self.channels])} or 0 in self.std:
            raise ValueError("mean and std need one value or one for each channel, and std no 0")
        if min(self.crop[2:]) <= 0 or not all(1 <= side <= 2048 for side in self.sides):
            raise ValueError("crop needs a positive width and height, and size 1 to 2048")

    @property
    def sides(self) -> tuple[int, int]:
        size = ALIGNED_SIZE if self.size is None else self.size
        return (size, size) if isinstance(size, int) else size

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_document(path, tomllib.loads)
        known = [one.name for one in fields(cls)]
        if unknown := document.keys() - known:
            problem = f"has the unknown field {min(unknown)!r}. Use only: {', '.join(known)}."
            raise UsageError(problem, path)
        for name, value in document.items():
            if name in ("channels", "layout") and isinstance(value, str):
                document[name] = value.strip().lower().replace("gray", "grey")
            elif name in ("mean", "std", "outputs") and not isinstance(value, list):
                document[name] = [value]
        description = validated(cls, document, path)
        named = [prediction.output for prediction in description.predictions if prediction.output]
        return replace(description, outputs=tuple(dict.fromkeys([*description.outputs, *named])))


def _resampler(start: float, length: float, count: int) -> Floats:
    """The count x 112 matrix that crops and resizes one axis, with a triangle filter."""
    step = length / count
    centres = np.clip(start + (np.arange(count) + 0.5) * step - 0.5, 0, ALIGNED_SIZE - 1)
    weights = (1 - np.abs(np.arange(ALIGNED_SIZE) - centres[:, None]) / max(step, 1)).clip(0)
    resampler: Floats = weights / weights.sum(1, keepdims=True)
    return resampler


class Preparation(Generic[Array]):
    """Turns N x 112 x 112 x 3 RGB in 0..1 into a network's input, in NumPy or in PyTorch."""

    def __init__(self, description: Description, convert: Callable[[Floats], Array]) -> None:
        def constant(values: Any) -> Array:
            return convert(np.ascontiguousarray(values, np.float32))

        (width, height), (x, y, across, down) = description.sides, description.crop
        low, high = description.range
        self._mix = constant(_MIXES[description.channels].T * (high - low) / description.std)
        self._offset = constant((low - np.array(description.mean)) / description.std)
        self._rows = constant(_resampler(y, down, height))
        self._columns = constant(_resampler(x, across, width).T)
        self._resizes = (x, y, across, down, width, height) != (0, 0, *[ALIGNED_SIZE] * 4)
        self._channels_last = description.layout == "nhwc"

    def __call__(self, faces: Array) -> Array:
        planes: Array = (faces @ self._mix + self._offset).swapaxes(1, 3).swapaxes(2, 3)
        if self._resizes:
            planes = self._rows @ planes @ self._columns
        if self._channels_last:
            planes = planes.swapaxes(2, 3).swapaxes(1, 3)
        return planes
