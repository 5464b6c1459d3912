"""PyTorch's side of a network: devices, preparation, and users' own modules."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.errors import ModelError, UsageError
from faceveil.core.runtime import core_count
from faceveil.core.settings import Device
from faceveil.networks.description import Description, Preparation
from faceveil.networks.network import Differentiable


def pick_device(wanted: Device) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(name for name, is_there in present.items() if is_there))
    if not present[wanted]:
        raise UsageError(f"PyTorch finds no {wanted} device here. Use --device cpu.")
    return torch.device(wanted)


@cache
def gradient_threads() -> ThreadPoolExecutor:
    """One thread for each core, each running its own face.

    That is faster on a CPU than sharing one batch, and no face can affect another's result.
    """
    torch.get_num_threads()  # Fixes the caller's own thread count before ours is set.
    return ThreadPoolExecutor(core_count(), "faceveil-gradient", torch.set_num_threads, (1,))


def as_tensor(array: Floats) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def as_input(face: Pixels) -> Tensor:
    return torch.tensor(face[None]) / 255


def with_preparation(
    module: Callable[[Tensor], Sequence[Tensor]], description: Description, device: torch.device
) -> Differentiable:
    """Only the network runs on `device`. Its input and output stay on the CPU."""
    prepare = Preparation(description, torch.tensor)

    def features(face: Tensor) -> Tensor:
        return torch.cat([part.flatten() for part in module(prepare(face).to(device))]).cpu()

    return features


class TorchNetwork:
    """Works on a frozen copy, so the user's module keeps its mode, device and gradients."""

    def __init__(self, module: Any, description_file: Path | None) -> None:
        self.name = type(module).__name__
        if not isinstance(module, torch.nn.Module):
            raise ModelError("is no model. Give a name, an ONNX file or a torch module.", self.name)
        self.description = Description.load(description_file) if description_file else Description()
        self._module = copy.deepcopy(module).to("cpu", torch.float32).eval()
        for weight in self._module.parameters():
            weight.requires_grad_(False)
        digest = hashlib.sha256()
        for tensor in self._module.state_dict().values():
            digest.update(tensor.numpy().tobytes())
        self.fingerprint = digest.hexdigest()
        self._on_cpu = self.differentiable(torch.device("cpu"))

    def features(self, face: Pixels) -> Floats:
        with torch.no_grad():
            return self._on_cpu(as_input(face)).numpy()

    def differentiable(self, device: torch.device) -> Differentiable:
        module = self._module if device.type == "cpu" else copy.deepcopy(self._module).to(device)

        def outputs(planes: Tensor) -> list[Tensor]:
            result = module(planes.contiguous())  # Many modules call `view`, which needs this.
            if isinstance(result, dict):
                return [result[name] for name in self.description.outputs or list(result)[:1]]
            return [result if isinstance(result, Tensor) else result[0]]

        return with_preparation(outputs, self.description, device)
