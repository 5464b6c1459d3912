"""Blind face restorers, ours or published ones, behind one differentiable interface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from faceveil.core.arrays import ALIGNED_SIZE, Floats, Pixels, as_planes
from faceveil.core.errors import ModelError
from faceveil.networks.built import weights
from faceveil.networks.built.blocks import frozen
from faceveil.networks.built.restorers import SIDE, Parser
from faceveil.networks.from_torch import gradient_threads
from faceveil.store.catalogue import CATALOGUE
from faceveil.store.files import pull

SURROGATES = ("convolutional-augmented", "codebook-augmented")
ATTACKERS = ("convolutional", "codebook", "attention")
_BORDER = (SIDE - ALIGNED_SIZE) / 2
# From an aligned face's pixels to shares of FFHQ's square: a similarity fit of the two templates.
_FFHQ_SCALE, _FFHQ_SHIFT = 0.006642, (0.1291, 0.1226)


class Restored(NamedTuple):
    picture: Tensor
    codes: Tensor | None = None  # Logits of a choice that passes no gradient to the picture.


@dataclass(frozen=True)
class Restorer:
    """Takes and gives 1 x 3 x side x side in -1..1, on the CPU wherever it runs."""

    name: str
    side: int
    from_aligned: Floats  # The 2x3 matrix from an aligned face's pixels to this network's.
    run: Callable[[Tensor], Restored]

    def restore(self, face: Pixels) -> Pixels:
        """From one aligned face to another. What lies beyond its edge is continued from it."""
        size, border = (self.side, self.side), cv2.BORDER_REPLICATE
        given = cv2.warpAffine(face, self.from_aligned, size, borderMode=border)
        with torch.no_grad():
            planes = self.run(torch.from_numpy(as_planes(given))[None]).picture[0]
        drawn = ((planes.clamp(-1, 1) + 1) * 127.5).round().byte().permute(1, 2, 0).numpy()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (ALIGNED_SIZE, ALIGNED_SIZE)
        return cv2.warpAffine(drawn, self.from_aligned, size, flags=flags, borderMode=border)

    def restore_all(self, faces: Sequence[Pixels]) -> Pixels:
        return np.stack(list(gradient_threads().map(self.restore, faces)))


def _for_inference(path: Path, device: torch.device) -> nn.Module:
    module = frozen(weights.load(path)).to(device)
    return module.to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def open_parser(device: torch.device) -> Parser:
    parser = _for_inference(pull(CATALOGUE["parser"]), device)
    assert isinstance(parser, Parser)
    return parser


def open_restorer(chosen: str | Path, device: torch.device) -> Restorer:
    is_named = str(chosen) in (*SURROGATES, *ATTACKERS)
    path = pull(CATALOGUE[str(chosen)]) if is_named else Path(chosen)
    if not path.is_file():
        listed = ", ".join(ATTACKERS + SURROGATES)
        raise ModelError(f"is neither a file nor one of our restorers: {listed}.", chosen)
    if weights.is_ours(path):
        module = _for_inference(path, device)
        if isinstance(module, Parser):
            raise ModelError("is a face parser. Give a restorer.", path)
        shift = np.array([[1, 0, _BORDER], [0, 1, _BORDER]])
        return Restorer(path.stem, SIDE, shift, lambda x: Restored(module(x.to(device)).cpu()))
    from faceveil.networks.published_restorers import open_published

    side, run = open_published(path, device)
    matrix = side * np.column_stack([_FFHQ_SCALE * np.eye(2), _FFHQ_SHIFT])
    return Restorer(path.stem, side, matrix, lambda planes: Restored(*run(planes)))
