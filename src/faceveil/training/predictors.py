"""Trains a small network to predict labels from aligned faces."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.networks.built.resnet import ResNet
from faceveil.networks.samples import GROUP_YEARS
from faceveil.training.jitter import jittered
from faceveil.training.loop import Run, fit

BATCH = 64


def train_predictor(
    faces: Tensor, labels: Tensor, outputs: int, loss: Callable[[Tensor, Tensor], Tensor], run: Run
) -> ResNet:
    torch.manual_seed(0)
    network = ResNet(outputs, small=True)

    def batch_loss(remaining: float) -> Tensor:
        batch = torch.randint(len(faces), (BATCH,))
        mirrored = (torch.rand(BATCH) < 0.5).to(run.device)
        logits = network(jittered(faces[batch].to(run.device), mirrored))
        return loss(logits, labels[batch].to(run.device))

    fit(network, batch_loss, run)
    return network


def _years(logits: Tensor) -> Tensor:
    return logits[:, 1:].softmax(1) @ logits.new_tensor(GROUP_YEARS)[:, None]


class AgeGender(nn.Module):
    """Gives the age in years, and the probability that the face was labelled male."""

    def __init__(self, network: ResNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, faces: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.network(faces)
        return _years(logits), logits[:, :1].sigmoid()


def train_age_gender(faces: Tensor, groups: Tensor, is_male: Tensor, run: Run) -> AgeGender:
    def loss(logits: Tensor, labels: Tensor) -> Tensor:
        group, male = labels.T
        miss = _years(logits)[:, 0] - logits.new_tensor(GROUP_YEARS)[group]
        return (
            functional.cross_entropy(logits[:, 1:], group)
            + functional.binary_cross_entropy_with_logits(logits[:, 0], male.float())
            + 0.05 * miss.abs().mean()
        )

    labels = torch.stack([groups, is_male.long()], dim=1)
    return AgeGender(train_predictor(faces, labels, 1 + len(GROUP_YEARS), loss, run)).eval()
