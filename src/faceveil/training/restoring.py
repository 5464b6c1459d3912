"""Trains face restorers and the face parser, on aligned faces with a border: 128 px in all."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.core.method_options import Degradation
from faceveil.faces.align import BORDER
from faceveil.methods.cells import Grid
from faceveil.methods.domco.degradations import Degrader
from faceveil.networks.built.restorers import PARSER_CLASSES, SIDE, Parser
from faceveil.training.jitter import as_input, framing, recoloured, reframed
from faceveil.training.loop import Run, fit

BATCH, _GROUP = 24, 4  # The faces of a group share one degradation.
_IDENTIFIED = 6  # The recogniser costs more than the restorer, so it sees only these of a batch.
_IDENTITY_WEIGHT = 0.25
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


def train_restorer(
    restorer: nn.Module,
    faces: Tensor,
    identify: Callable[[Tensor], Tensor],
    run: Run,
    augment: bool,
    pace: float = 0.6,
) -> None:
    """`identify` is a recogniser with gradients."""

    def features(pictures: Tensor) -> Tensor:
        inner = pictures[:: BATCH // _IDENTIFIED, :, BORDER:-BORDER, BORDER:-BORDER]
        return torch.stack(
            [identify(face) for face in (inner.cpu().permute(0, 2, 3, 1) / 2 + 0.5).split(1)]
        )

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
        error: Tensor = (restored - clean.to(run.device)).abs().mean()
        if remaining == 1:  # Until the output is a face, a recogniser has nothing to teach.
            return error
        cosine = functional.cosine_similarity(features(restored), features(clean)).mean()
        return error + _IDENTITY_WEIGHT * (1 - cosine).to(run.device)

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
