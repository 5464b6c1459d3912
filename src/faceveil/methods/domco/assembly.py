"""Opens the networks that DomCo needs."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from faceveil.core.errors import ModelError
from faceveil.core.settings import Settings
from faceveil.faces.align import BORDER
from faceveil.faces.yunet import Scanner
from faceveil.methods.domco.bounds import Activations
from faceveil.methods.domco.losses import Critics
from faceveil.methods.domco.method import Domco
from faceveil.networks.built.restorers import SIDE
from faceveil.networks.description import Preparation
from faceveil.networks.from_torch import pick_device
from faceveil.networks.network import OnnxNetwork
from faceveil.networks.recogniser import Recogniser
from faceveil.networks.restorer import SURROGATES, open_parser, open_restorer

# These make a bound of 1.5 about 30 dB. Perceptual steps get more change out of the same distance.
_SCALE, _PAPER_SCALE = 2.7, 4.05


def open_domco(settings: Settings, recogniser: Recogniser, scanner: Callable[[], Scanner]) -> Domco:
    device = pick_device(settings.device)
    parser = open_parser(device)
    chosen = settings.restorers or (("convolutional",) if settings.paper else SURROGATES)

    def own_activations(picture: Tensor) -> Sequence[Tensor]:
        return [maps.cpu() for maps in parser.activations(picture.to(device))]

    critics = Critics(
        lambda picture: parser(picture.to(device)).cpu(),
        _activations(settings.perceptual, device) if settings.perceptual else own_activations,
        1 if settings.perceptual else _PAPER_SCALE if settings.paper else _SCALE,
        recogniser,
        recogniser.network.differentiable(device),
    )
    surrogates = [open_restorer(one, device) for one in chosen]
    return Domco(
        settings, surrogates, open_restorer("convolutional", device), critics, scanner, device
    )


def _activations(path: Path, device: torch.device) -> Activations:
    from faceveil.networks.from_onnx import onnx_module
    from faceveil.networks.layers import with_outputs

    description = OnnxNetwork(path, None).description
    prepare = Preparation(description, torch.tensor)

    def activations(picture: Tensor) -> Sequence[Tensor]:
        face = picture[..., BORDER:-BORDER, BORDER:-BORDER].permute(0, 2, 3, 1) / 2 + 0.5
        return [maps.cpu() for maps in outputs(prepare(face).to(device))]

    try:
        outputs = onnx_module(with_outputs(path, description.outputs), device)
        activations(torch.zeros(1, 3, SIDE, SIDE))
    except Exception as error:  # Each operator that onnx2fx lacks fails in its own way.
        problem = f"cannot be differentiated ({error}). Export it in float32."
        raise ModelError(problem, path) from error
    return activations
