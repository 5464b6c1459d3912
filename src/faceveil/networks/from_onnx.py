"""An ONNX graph as a differentiable function. This is the only module that knows onnx2fx."""

from collections.abc import Callable

import numpy as np
import onnx2fx
import torch
from onnx import ModelProto
from torch import Tensor

from faceveil.core.errors import ModelError
from faceveil.networks.from_torch import as_input, with_preparation
from faceveil.networks.layers import with_outputs
from faceveil.networks.network import Differentiable, OnnxNetwork
from faceveil.networks.samples import portraits

_TOLERANCE = 0.02  # Wide enough for the reduced precision in which GPUs convolve.


def differentiable_onnx(network: OnnxNetwork, device: torch.device) -> Differentiable:
    """Converts the graph, and checks the result against ONNX Runtime."""
    face = portraits()[0]
    try:
        function = _converted(network, device)
        probe = as_input(face).requires_grad_()
        features = function(probe)
        (gradient,) = torch.autograd.grad(features.square().sum() + features[0], probe)
    except Exception as error:  # Each operator that onnx2fx lacks fails in its own way.
        problem = f"cannot be differentiated ({error}). Export it in float32, or use Python's API."
        raise ModelError(problem, network.path) from error
    expected = network.features(face)
    gap = np.linalg.norm(features.detach().numpy() - expected) / np.linalg.norm(expected)
    if not (gap < _TOLERANCE and gradient.isfinite().all() and gradient.any()):
        problem = "gives other results in PyTorch than in ONNX Runtime. Export it again."
        raise ModelError(problem, network.path)
    return function


def _converted(network: OnnxNetwork, device: torch.device) -> Differentiable:
    outputs = onnx_module(with_outputs(network.path, network.description.outputs), device)
    return with_preparation(outputs, network.description, device)


def onnx_module(model: ModelProto, device: torch.device) -> Callable[[Tensor], tuple[Tensor, ...]]:
    module = onnx2fx.convert(model).eval().requires_grad_(False)
    _speed_up_prelu(module)
    module.to(device)
    for tensor in module.buffers():
        if tensor.ndim == 4:
            tensor.data = tensor.contiguous(memory_format=torch.channels_last)

    def outputs(planes: Tensor) -> tuple[Tensor, ...]:
        result = module(planes)
        return (result,) if isinstance(result, Tensor) else tuple(result)

    return outputs


def _prelu(maps: Tensor, slope: Tensor) -> Tensor:
    """A product with a constant factor. PyTorch's own PReLU has no vectorised gradient."""
    if slope.ndim == 1 and slope.numel() == maps.shape[1]:
        slope = slope.view(-1, *[1] * (maps.ndim - 2))
    positive = torch.gt(maps.detach(), 0, out=torch.empty_like(maps))
    return maps * torch.addcmul(slope, positive, 1 - slope, out=positive)


def _speed_up_prelu(module: torch.fx.GraphModule) -> None:
    for node in module.graph.nodes:
        if node.op == "call_function" and node.meta.get("onnx_op_type") == "PRelu":
            node.target = _prelu
    module.recompile()
