"""Writes trained networks as ONNX, and finishes a recogniser with its feature space."""

import io
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.core.arrays import ALIGNED_SIZE
from faceveil.core.writing import write_whole
from faceveil.networks.built.resnet import ResNet
from faceveil.networks.space import FeatureSpace
from faceveil.training.jitter import as_input

_OUTPUT_DAMPING, _SPACE_DAMPING = 1.0, 0.1


class BothWays(nn.Module):
    """Averages a face's features with its mirror image's."""

    def __init__(self, student: ResNet) -> None:
        super().__init__()
        self.student = student

    def forward(self, faces: Tensor) -> Tensor:
        both: Tensor = self.student(torch.cat([faces, faces.flip(3)]))
        return both.reshape(2, -1, both.shape[1]).mean(0)


@torch.no_grad()
def export(student: ResNet, faces: Tensor, folder: Path, name: str) -> None:
    """`faces` is a sample of the training faces, for the features' statistics."""
    network = BothWays(student).eval()
    features = torch.cat([network(as_input(part)) for part in faces.split(32)])

    # A small student leans on a few coarse traits, such as age and sex. Those axes are shrunk.
    variances, axes = torch.linalg.eigh(functional.normalize(features).T.cov())
    shrink = axes * (variances / variances.mean() + _OUTPUT_DAMPING).rsqrt() @ axes.T
    student.project.weight.copy_(shrink @ student.project.weight)
    student.project.bias.copy_(shrink @ (student.project.bias - features.mean(0)))
    space = FeatureSpace.fit(((features - features.mean(0)) @ shrink).numpy(), _SPACE_DAMPING)

    write_whole(folder / f"{name}.space.safetensors", space.to_bytes(), overwrite=True)
    write_whole(folder / f"{name}.onnx", as_onnx(network, "features"), overwrite=True)


def as_onnx(network: nn.Module, *outputs: str) -> bytes:
    """For a network that takes aligned faces."""
    file = io.BytesIO()
    # The newer exporter needs onnxscript, which nothing else here does.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(1, 3, ALIGNED_SIZE, ALIGNED_SIZE),),
            file,  # type: ignore[arg-type]
            input_names=["faces"],
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in ("faces", *outputs)},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
