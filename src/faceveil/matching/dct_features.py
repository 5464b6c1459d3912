"""A face matcher with no network: block DCT, quantisation and one learned linear map."""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np
from safetensors.numpy import load, save

from faceveil.core.arrays import Floats, Pixels, unit
from faceveil.dct import BlockDct, dct_matrix, zigzag
from faceveil.faces.align import resized
from faceveil.store.catalogue import DATA

# Stored galleries depend on everything here. Other values need another kind of features.
_BLOCK, _STRIDE, _LEVELS = 8, 2, 3
_SHADOW_FLOOR = 0.005  # Of a block's brightness. Contrast under it is noise.


class _Scale:
    """The lowest frequencies of overlapping blocks, with the face at one size."""

    def __init__(self, side: int, frequencies: int, cells: int) -> None:
        self._side, self._frequencies = side, frequencies
        places = (side - _BLOCK) // _STRIDE + 1
        basis = np.pad(dct_matrix(_BLOCK, _BLOCK)[:frequencies], [(0, 0), (0, side - _BLOCK)])
        slid = np.stack([np.roll(basis, place * _STRIDE, 1) for place in range(places)], 1)
        self._dct: BlockDct[Floats] = BlockDct(slid.reshape(-1, side))
        self.count = frequencies * (frequencies + 1) // 2 - 1
        self._down, self._across = (axis[1 : self.count + 1] for axis in zigzag(_BLOCK))
        centres = (np.arange(cells) + 0.5) * (places - 1) / cells
        tents = (1 - np.abs(np.arange(places) - centres[:, None]) * cells / places).clip(0)
        self._pool = (tents / tents.sum(1, keepdims=True)).astype(np.float32)

    def coefficients(self, grey: Floats) -> Floats:
        """AC coefficients x rows x columns. Each block is divided by its contrast, so that the
        lighting drops out."""
        every = self._dct.forward(resized(grey, self._side, self._side))
        every = every.reshape(2 * (self._frequencies, len(every) // self._frequencies))
        # A photo's amplitudes fall with frequency, and the lowest would drown the others.
        tilt = (self._down + self._across).astype(np.float32)[:, None, None]
        chosen = every[self._down, :, self._across] * tilt
        contrast = np.sqrt(np.square(chosen).mean(0)) + _SHADOW_FLOOR * every[0, :, 0] + 1
        normalised: Floats = chosen / contrast
        return normalised

    def pooled(self, coefficients: Floats, steps: Floats) -> Floats:
        """A row for each coefficient: its quantised values and magnitudes, averaged over cells.

        The face's two halves are added, since they differ mostly by pose and light.
        """
        steps = steps[:, None, None]
        levels = np.rint(coefficients / steps).clip(-_LEVELS, _LEVELS)
        signed, sizes = (self._pool @ part @ self._pool.T for part in (levels, np.abs(levels)))
        mirrored = np.where(self._across[:, None, None] % 2, -signed, signed)[..., ::-1]
        folded = np.stack([signed + mirrored, sizes + sizes[..., ::-1]], 1)
        rows: Floats = (folded[..., : len(self._pool) // 2] * steps[:, None]).reshape(
            self.count, -1
        )
        return rows


SCALES = (_Scale(112, 4, 14), _Scale(56, 5, 10))


def grey_of(face: Pixels) -> Floats:
    return cv2.cvtColor(np.ascontiguousarray(face), cv2.COLOR_RGB2GRAY).astype(np.float32)


def describe(face: Pixels, steps: Floats) -> Floats:
    """An aligned face's pooled coefficients. `steps` is the quantisation table."""
    grey, tables = grey_of(face), np.split(steps, [SCALES[0].count])
    rows = [
        scale.pooled(scale.coefficients(grey), table).ravel()
        for scale, table in zip(SCALES, tables, strict=True)
    ]
    return np.concatenate(rows)


@dataclass(frozen=True)
class DctWeights:
    steps: Floats  # The quantisation step of each coefficient.
    centre: Floats
    weights: Floats  # Pooled coefficients x features. The features come out white.

    def read(self, *views: Pixels) -> Floats:
        """The unit-length features of one face, averaged over its aligned views."""
        described = np.mean([describe(view, self.steps) for view in views], axis=0)
        return unit((described - self.centre) @ self.weights)

    def to_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(a, np.float16) for name, a in vars(self).items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(**{name: array.astype(np.float32) for name, array in load(content).items()})


@cache
def shipped_weights() -> tuple[DctWeights, str]:
    """The weights, and their hash."""
    content = (DATA / "dct.safetensors").read_bytes()
    return DctWeights.from_bytes(content), hashlib.sha256(content).hexdigest()
