"""The resumable training loop that every recipe uses."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from faceveil.core.errors import UsageError
from faceveil.core.writing import write_whole
from faceveil.networks.built.blocks import ConvNorm
from faceveil.training.muon import Muon

STEPS_PER_CHECKPOINT = 100
_WARM_UP_STEPS = 30


@dataclass(frozen=True)
class Run:
    steps: int
    checkpoint: Path | None  # Training goes on from it, where it exists.
    device: torch.device
    on_step: Callable[[int, float], None] = lambda step, loss: None


def save_whole(content: object, path: Path) -> None:
    file = io.BytesIO()
    torch.save(content, file)
    write_whole(path, file.getvalue(), overwrite=True)


def fit(model: nn.Module, loss_of: Callable[[float], Tensor], run: Run, pace: float = 1) -> None:
    """`loss_of` draws a batch. It is told what share of the step size is left, from 1 to 0.

    Each step is seeded by its number, so a resumed run equals an unbroken one.
    """
    model.to(run.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    normed = [next(layer.parameters()) for layer in model.modules() if isinstance(layer, ConvNorm)]
    others = [weight for weight in model.parameters() if all(weight is not w for w in normed)]
    peaks: dict[torch.optim.Optimizer, float] = {Muon(normed, lr=0): 0.014} if normed else {}
    peaks[torch.optim.Adam(others, betas=(0.9, 0.99))] = 0.005
    parts: list[nn.Module | torch.optim.Optimizer] = [model, *peaks]
    done = _resume(parts, run.checkpoint) if run.checkpoint and run.checkpoint.exists() else 0
    for step in range(done, run.steps):
        torch.manual_seed(step)
        remaining = min((1 - step / run.steps) / 0.8, 1)
        model.zero_grad()
        loss = loss_of(remaining)
        loss.backward()
        for optimiser, peak in peaks.items():
            rate = pace * peak * min((step + 1) / _WARM_UP_STEPS, remaining)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        if run.checkpoint and ((step + 1) % STEPS_PER_CHECKPOINT == 0 or step + 1 == run.steps):
            save_whole((step + 1, [part.state_dict() for part in parts]), run.checkpoint)
        run.on_step(step + 1, loss.item())
    model.cpu().eval()


def _resume(parts: list[nn.Module | torch.optim.Optimizer], checkpoint: Path) -> int:
    try:
        done, states = torch.load(checkpoint, weights_only=True, map_location="cpu")
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    except Exception as error:  # A damaged file and another network's each fail in their own way.
        problem = "is not a checkpoint of this network. Delete it to start again."
        raise UsageError(problem, checkpoint) from error
    return int(done)
