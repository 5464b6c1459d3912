"""Differentiable pictures for the methods that optimise: 1 x 3 x height x width, in 0..1."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from faceveil.core.arrays import Floats, Pixels


def as_pixels(picture: Tensor) -> Pixels:
    return (picture.detach()[0].permute(1, 2, 0) * 255).round().byte().contiguous().numpy()


def as_picture(pixels: Pixels) -> Tensor:
    return torch.tensor(pixels).permute(2, 0, 1)[None] / 255


def valued(smooth: Tensor, pixels: Pixels) -> Tensor:
    """Exactly these pixels, with the gradient of `smooth`."""
    return as_picture(pixels) + (smooth - smooth.detach())


def sampling_grid(matrix: Floats, source: tuple[int, ...], target: tuple[int, ...]) -> Tensor:
    """For grid_sample: `matrix` takes a target pixel to its place in the source."""
    rows, columns = np.ogrid[: target[0], : target[1]]
    places = [
        (row[0] * columns + row[1] * rows + row[2] + 0.5) * (2 / side) - 1
        for row, side in zip(matrix, source[::-1], strict=True)
    ]
    return torch.tensor(np.stack(places, axis=-1)[None], dtype=torch.float32)


def sampled(picture: Tensor, grid: Tensor, padding: str = "zeros") -> Tensor:
    return functional.grid_sample(picture, grid, padding_mode=padding, align_corners=False)
