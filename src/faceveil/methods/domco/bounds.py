"""How far a change may go, and how each step is taken within that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

Activations = Callable[[Tensor], Sequence[Tensor]]
_CONJUGATE_STEPS = 5
_PROBE = 0.01  # The size of the finite difference that stands in for the Jacobian.


def perceptual_features(activations: Sequence[Tensor]) -> Tensor:
    """Laidlaw's map: the distance between two of these is the perceptual distance."""
    scaled = [
        maps / (maps.square().sum(1, keepdim=True) + 1e-6).sqrt() / maps[0, 0].numel() ** 0.5
        for maps in activations
    ]
    return torch.cat([maps.flatten() for maps in scaled])


class Bound(Protocol):
    def stepped(self, change: Tensor, gradient: Tensor, share: float) -> Tensor:
        """A step against the gradient, of this share of the bound, brought back inside it."""


@dataclass(frozen=True)
class LargestChange:
    limit: float

    def stepped(self, change: Tensor, gradient: Tensor, share: float) -> Tensor:
        return (change - share * self.limit * gradient.sign()).clamp(-self.limit, self.limit)


@dataclass(frozen=True)
class MeanChange:
    """The root mean square over the covered pixels, which is what PSNR measures."""

    limit: float
    shares: Tensor

    def _size(self, change: Tensor) -> float:
        return float((self.shares * change.square()).sum().sqrt()) + 1e-12

    def stepped(self, change: Tensor, gradient: Tensor, share: float) -> Tensor:
        # A sliver of a cell costs almost nothing, so its step is held to that of a whole one.
        direction = gradient / self.shares.clamp(min=self.shares.max() / 2)
        change = change - share * self.limit / self._size(direction) * direction
        change = change.clamp(-4 * self.limit, 4 * self.limit)
        return change * min(self.limit / self._size(change), 1)


class Perceptual:
    """Perceptual PGD (Laidlaw, Singla and Feizi), with projection by bisection."""

    def __init__(self, limit: float, features: Callable[[Tensor], Tensor], zero: Tensor) -> None:
        self._limit, self._features = limit, features
        self._plain = features(zero)

    def _is_inside(self, change: Tensor) -> bool:
        return bool((self._features(change) - self._plain).norm() <= self._limit)

    def projected(self, change: Tensor, halvings: int = 10) -> Tensor:
        if self._is_inside(change):
            return change
        inside, outside = 0.0, 1.0
        for _ in range(halvings):
            middle = (inside + outside) / 2
            inside, outside = (
                (middle, outside) if self._is_inside(middle * change) else (inside, middle)
            )
        return inside * change

    def stepped(self, change: Tensor, gradient: Tensor, share: float) -> Tensor:
        """Solves J'J x = gradient by conjugate gradients, which is equation 10."""
        point = change.clone().requires_grad_()
        here = self._features(point)

        def pushed(direction: Tensor) -> Tensor:
            step = _PROBE / (direction.square().mean().sqrt() + 1e-20)
            return (self._features(change + step * direction) - here.detach()) / step

        solution, residual = torch.zeros_like(gradient), gradient / (gradient.norm() + 1e-20)
        direction = residual
        for _ in range(_CONJUGATE_STEPS):
            (curved,) = torch.autograd.grad(here, point, pushed(direction), retain_graph=True)
            before, curvature = residual.square().sum(), (direction * curved).sum()
            if not curvature > 0:
                break
            solution = solution + before / curvature * direction
            residual = residual - before / curvature * curved
            direction = residual + residual.square().sum() / before * direction
        solution = solution if solution.any() else gradient
        length = pushed(solution).norm() + 1e-20
        return self.projected(change - share * self._limit / length * solution)
