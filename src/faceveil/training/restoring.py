"""Trains face restorers and the face parser, on aligned faces with a border: 128 px in all."""

import math
from collections.abc import Callable

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.core.method_options import Degradation
from faceveil.faces.align import BORDER
from faceveil.methods.cells import Grid
from faceveil.methods.domco.degradations import Degrader
from faceveil.networks.built.restorers import PARSER_CLASSES, SIDE, Parser
from faceveil.networks.from_onnx import onnx_module
from faceveil.store.catalogue import CATALOGUE
from faceveil.store.files import pull
from faceveil.training.jitter import as_input, framing, recoloured, reframed
from faceveil.training.loop import Run, fit

BATCH, _GROUP = 24, 4  # The faces of a group share one degradation.
_IDENTITY_WEIGHT = 0.35
_CELL_PIXELS = (4, 16)
_KINDS: tuple[Degradation, ...] = ("area", "nearest", "chain")
_KIND_ODDS = (0.65, 0.25, 0.1)
_AUGMENTATION = 0.12  # The most noise that is left in a cell, where pixels span 2.


def _degraded(faces: Tensor, augment: bool, rng: np.random.Generator) -> Tensor:
    side = math.exp(rng.uniform(*np.log(_CELL_PIXELS)))
    kind = _KINDS[rng.choice(len(_KINDS), p=_KIND_ODDS)]
    if augment:  # Equation 7: noise goes in before the degradation, and the target stays clean.
        averaged = 1 if kind == "nearest" else side
        faces = faces + torch.randn_like(faces) * (rng.uniform(0, _AUGMENTATION) * averaged)
    degrader = Degrader(Grid.spaced(side, rng.uniform(0, side, 2).tolist(), SIDE, SIDE), kind)
    cells = degrader.shrunk(faces)
    return degrader.enlarged(degrader.spoiler(cells.shape, rng)(cells).clamp(-1, 1))


def _recogniser_layers(device: torch.device) -> Callable[[Tensor], tuple[Tensor, ...]]:
    """The built-in recogniser's last map and features, without its costly mirrored second pass."""
    model = onnx.shape_inference.infer_shapes(onnx.load(pull(CATALOGUE["builtin"])))
    last = {node.op_type: node.output[0] for node in model.graph.node}
    first = next(node for node in model.graph.node if node.op_type == "Conv").input[0]
    part = onnx.utils.Extractor(model).extract_model([first], [last["Add"], last["Gemm"]])
    layers = onnx_module(part, device)
    return lambda pictures: layers(pictures[..., BORDER:-BORDER, 2 * BORDER : -2 * BORDER])


def train_restorer(
    restorer: nn.Module, faces: Tensor, run: Run, augment: bool, pace: float = 0.6
) -> None:
    layers = _recogniser_layers(run.device)

    def loss(remaining: float) -> Tensor:
        rng = np.random.default_rng(torch.initial_seed())
        clean = as_input(faces[torch.randint(len(faces), (BATCH,))])
        clean = recoloured(torch.where(torch.rand(BATCH, 1, 1, 1) < 0.5, clean, clean.flip(3)))
        degraded = torch.cat([_degraded(part, augment, rng) for part in clean.split(_GROUP)])
        # In a photo the grid is square to the picture, and so is tilted in the aligned face.
        grid = framing(clean[-_GROUP:], 0.05)
        for pictures in (clean, degraded):
            pictures[-_GROUP:] = reframed(pictures[-_GROUP:], grid)
        restored = restorer(degraded.to(run.device, memory_format=torch.channels_last))
        clean = clean.to(run.device)
        error: Tensor = (restored - clean).abs().mean()
        for ours, theirs in zip(layers(restored), layers(clean), strict=True):
            error = error + _IDENTITY_WEIGHT * (
                1 - functional.cosine_similarity(ours, theirs).mean()
            )
        return error

    fit(restorer, loss, run, pace)


def train_parser(faces: Tensor, masks: Tensor, run: Run) -> Parser:
    """`masks` is N x 128 x 128, with a class in each pixel."""
    torch.manual_seed(0)
    parser = Parser()
    counts = masks.flatten().bincount(minlength=PARSER_CLASSES)
    weights = (counts.clamp(min=masks.numel() // 1000) ** -0.3).to(run.device)

    def loss(remaining: float) -> Tensor:
        batch = torch.randint(len(faces), (BATCH,))
        pictures = as_input(faces[batch].to(run.device))
        grid = framing(pictures, 0.04)
        classes = reframed(masks[batch, None].to(run.device).float(), grid[:, ::2, ::2], "nearest")
        logits = parser(recoloured(reframed(pictures, grid)))
        return functional.cross_entropy(logits, classes[:, 0].long(), weights)

    fit(parser, loss, run)
    return parser
