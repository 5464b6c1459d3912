"""Merges the network calls of faces that are refined at the same time, for a GPU.

A GPU takes little longer over a batch than over one face. A CPU does better with a face a thread.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

BatchFunction = Callable[[Tensor], Tensor]  # From N x 112 x 112 x 3 to N x features.
LARGEST_BATCH = 32
_TOLERANCE = 0.02  # A GPU picks its arithmetic by the batch's size.


@dataclass(eq=False)
class _Call:
    face: Tensor
    slope: Tensor | None  # The gradient at the features, if the call is a backward pass.
    result: Future[Tensor] = field(default_factory=Future)


class Batcher:
    """A function of one face, with gradients. Calls that arrive during a pass share the next one.

    No call waits for others to arrive, so a lone face is not delayed. A backward pass repeats the
    forward one, since a graph kept for the whole batch would tie each face to the slowest.
    """

    def __init__(self, function: BatchFunction, largest: int = LARGEST_BATCH) -> None:
        self._function, self._largest = function, largest
        self._waiting: list[_Call] = []
        self._is_busy = False
        self._change = threading.Condition()

    def __call__(self, face: Tensor) -> Tensor:
        features: Tensor = _Pass.apply(face, self._answer)  # type: ignore[no-untyped-call]
        return features

    def _answer(self, face: Tensor, slope: Tensor | None) -> Tensor:
        """Whichever caller finds the device free runs the oldest calls, until its own is done."""
        own = _Call(face, slope)
        with self._change:
            self._waiting.append(own)
        while True:
            with self._change:
                self._change.wait_for(lambda: own.result.done() or not self._is_busy)
                if own.result.done():
                    return own.result.result()
                calls, self._is_busy = self._next_batch(), True
            try:
                for call, result in zip(calls, self._run(calls), strict=True):
                    call.result.set_result(result)
            except BaseException as error:  # Each of these callers raises it, and none hangs.
                for call in calls:
                    if not call.result.done():
                        call.result.set_exception(error)
            finally:
                with self._change:
                    self._is_busy = False
                    self._change.notify_all()

    def _next_batch(self) -> list[_Call]:
        is_forward = self._waiting[0].slope is None
        alike = [call for call in self._waiting if (call.slope is None) == is_forward]
        calls = alike[: self._largest]
        self._waiting = [call for call in self._waiting if call not in calls]
        return calls

    def _run(self, calls: list[_Call]) -> list[Tensor]:
        """Results are copies, so that no caller holds another's face."""
        faces = torch.cat([call.face.detach() for call in calls])
        slopes = [call.slope for call in calls if call.slope is not None]
        with torch.set_grad_enabled(bool(slopes)):
            features = self._function(faces.requires_grad_(bool(slopes)))
            if not slopes:
                return [row.clone() for row in features]
            (gradients,) = torch.autograd.grad((features * torch.stack(slopes)).sum(), faces)
        return [gradient[None].clone() for gradient in gradients]


class _Pass(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, face: Tensor, answer: Callable[..., Tensor]) -> Tensor:
        ctx.save_for_backward(face)
        ctx.answer = answer
        return answer(face, None)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor, None]:
        return ctx.answer(*ctx.saved_tensors, slope), None


def one_at_a_time(function: BatchFunction) -> Callable[[Tensor], Tensor]:
    return lambda face: function(face).flatten()


def batched(function: BatchFunction, samples: Tensor) -> Callable[[Tensor], Tensor]:
    """A `Batcher`, if each of two or more `samples` gets the same features in a batch as alone.

    A graph may fix its batch size at one, or mix the rows, which would put one face in another.
    """
    with torch.no_grad():
        alone = torch.stack([function(face[None]).flatten() for face in samples])
        with suppress(Exception):  # A fixed batch size fails in a different way in each operator.
            together = function(samples)
            gap = (together - alone).norm() / (alone - alone.mean(0)).norm()
            if together.shape == alone.shape and gap < _TOLERANCE:
                return Batcher(function)
    return one_at_a_time(function)
