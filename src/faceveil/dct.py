"""The orthonormal block DCT, for NumPy arrays and PyTorch tensors alike."""

from dataclasses import dataclass
from typing import Generic

import numpy as np

from faceveil.core.arrays import Array, Floats, Mask


def dct_matrix(side: int, block: int) -> Floats:
    """The side x side matrix that transforms each run of `block` samples."""
    frequency, place = np.ogrid[:block, :block]
    basis = np.sqrt(2 / block) * np.cos(np.pi * frequency * (place + 0.5) / block)
    basis[0] /= np.sqrt(2)
    return np.kron(np.eye(side // block), basis).astype(np.float32)


@dataclass(frozen=True)
class BlockDct(Generic[Array]):
    """Works on the last two axes. Each block's coefficients take the place of its pixels."""

    matrix: Array

    def forward(self, pixels: Array) -> Array:
        coefficients: Array = self.matrix @ pixels @ self.matrix.T
        return coefficients

    def inverse(self, coefficients: Array) -> Array:
        pixels: Array = self.matrix.T @ coefficients @ self.matrix
        return pixels


def bands(side: int, block: int, low: int) -> tuple[Mask, Mask, Mask]:
    """Masks of the low (LL), middle (LH and HL) and high (HH) coefficients."""
    is_high = (np.arange(side) % block >= low).astype(int)
    high_axes = is_high[:, None] + is_high
    return high_axes == 0, high_axes == 1, high_axes == 2


def zigzag(block: int) -> tuple[Floats, Floats]:
    """The row and the column of each coefficient of a block, in JPEG's order."""
    rows, columns = np.divmod(np.arange(block**2), block)
    diagonals = rows + columns
    order = np.lexsort((np.where(diagonals % 2, rows, columns), diagonals))
    return rows[order], columns[order]
