"""Other people's restorers: ONNX files, and checkpoints that spandrel knows.

They take FFHQ-aligned RGB in -1..1.
"""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from faceveil.core.errors import ModelError
from faceveil.networks.from_onnx import onnx_module

Run = Callable[[Tensor], tuple[Tensor, Tensor | None]]
_SIDE = 512


def open_published(path: Path, device: torch.device) -> tuple[int, Run]:
    """The side of its pictures, and a function to the picture and any code logits."""
    try:
        side, run = (_onnx if path.suffix.lower() == ".onnx" else _checkpoint)(path, device)
        probe = torch.zeros(1, 3, side, side)
        with torch.no_grad():
            if (shape := run(probe)[0].shape) != probe.shape:
                raise ValueError(f"it gives {list(shape)} for {list(probe.shape)}")
    except ImportError as error:
        problem = f"needs spandrel ({error}). Install faceveil[restorers], or give an ONNX file."
        raise ModelError(problem, path) from error
    except Exception as error:  # Each loader and architecture fails in its own way.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        problem = f"is no usable restorer ({cause}). See docs/domco.md for the kinds that work."
        raise ModelError(problem, path) from error
    return side, run


def _onnx(path: Path, device: torch.device) -> tuple[int, Run]:
    import onnx

    model = onnx.load(path)
    side = model.graph.input[0].type.tensor_type.shape.dim[-1].dim_value or _SIDE
    outputs = onnx_module(model, device)
    return side, lambda planes: (outputs(planes.to(device))[0].cpu(), None)


def _checkpoint(path: Path, device: torch.device) -> tuple[int, Run]:
    import spandrel
    import spandrel_extra_arches

    spandrel_extra_arches.install(ignore_duplicates=True)
    is_safetensors = path.suffix.lower() == ".safetensors"
    state = load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
    described = spandrel.ModelLoader(device).load_from_state_dict(state)
    if (kind := described.architecture.id) not in ("GFPGAN", "RestoreFormer", "CodeFormer"):
        raise ValueError(f"it is {kind}")
    # spandrel's own call switches gradients off, and passes 0..1 to two of the three.
    module = described.model.eval().requires_grad_(False)

    def run(planes: Tensor) -> tuple[Tensor, Tensor | None]:
        picture, other = module(planes.to(device).contiguous(), randomize_noise=False)
        return picture.cpu(), other.cpu() if kind == "CodeFormer" else None

    return _SIDE, run
