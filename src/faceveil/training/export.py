"""Finishes a trained student, and writes it as ONNX with its feature space."""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.networks.space import FeatureSpace
from faceveil.training.distil import as_input
from faceveil.training.student import Student

_OUTPUT_DAMPING, _SPACE_DAMPING = 1.0, 0.1


class BothWays(nn.Module):
    """Averages a face's features with its mirror image's."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student

    def forward(self, faces: Tensor) -> Tensor:
        both: Tensor = self.student(torch.cat([faces, faces.flip(3)]))
        return both.reshape(2, -1, both.shape[1]).mean(0)


@torch.no_grad()
def export(student: Student, faces: Tensor, folder: Path, name: str) -> None:
    """`faces` is a sample of the training faces, for the features' statistics."""
    network = BothWays(student).eval()
    features = torch.cat([network(as_input(part)) for part in faces.split(32)])

    # A small student leans on a few coarse traits, such as age and sex. Those axes are shrunk.
    variances, axes = torch.linalg.eigh(functional.normalize(features).T.cov())
    shrink = axes * (variances / variances.mean() + _OUTPUT_DAMPING).rsqrt() @ axes.T
    student.project.weight.copy_(shrink @ student.project.weight)
    student.project.bias.copy_(shrink @ (student.project.bias - features.mean(0)))
    space = FeatureSpace.fit(((features - features.mean(0)) @ shrink).numpy(), _SPACE_DAMPING)

    (folder / f"{name}.space.safetensors").write_bytes(space.to_bytes())
    # The newer exporter needs onnxscript, which nothing else here does.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (as_input(faces[:1]),),
            folder / f"{name}.onnx",
            input_names=["faces"],
            output_names=["features"],
            dynamic_axes={"faces": {0: "batch"}, "features": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
