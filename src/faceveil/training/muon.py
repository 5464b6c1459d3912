"""The Muon optimiser, for convolutions on a CPU.

PyTorch's own takes only matrices and works in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Pushes every singular value towards 1 by Newton-Schulz iteration."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide: Tensor = (matrix.T if tall else matrix) / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = wide @ wide.T
        wide = 3.4445 * wide + (2.0315 * gram @ gram - 4.7750 * gram) @ wide
    return wide.T if tall else wide


class Muon(torch.optim.Optimizer):
    """Takes steps of size `lr` relative to each weight, whose norm batch norm makes irrelevant."""

    def __init__(self, weights: Iterable[Tensor], lr: float, momentum: float = 0.9) -> None:
        super().__init__(weights, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.mul_(group["momentum"]).add_(weight.grad)
                ahead = weight.grad.add(velocity, alpha=group["momentum"])
                update = _orthogonalised(ahead.flatten(1)).reshape(weight.shape)
                weight.mul_(min(weight.flatten(1).shape) ** 0.5 / weight.norm())
                weight.sub_(update, alpha=group["lr"])
