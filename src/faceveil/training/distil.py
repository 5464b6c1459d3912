"""Trains a recogniser to imitate a teacher, from random weights."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.networks.built.resnet import ResNet
from faceveil.training.jitter import jittered
from faceveil.training.loop import Run, fit

BATCH = 96


@dataclass(frozen=True)
class Lessons:
    """What the student sees and what it should answer."""

    faces: Tensor  # N x 112 x 112 x 3, uint8
    features: Tensor  # N x 128, the teacher's
    hints: Tensor  # N x C x 7 x 6, the teacher's last residual map
    people: Tensor  # N, equal for photos of one person


def _person_means(features: Tensor, people: Tensor) -> Tensor:
    """For each row, the mean over all the rows of its person."""
    sums = torch.zeros(int(people.max()) + 1, features.shape[1]).index_add(0, people, features)
    return sums[people] / people.bincount()[people, None]


def distil(lessons: Lessons, run: Run, small: bool = False) -> ResNet:
    torch.manual_seed(0)
    student, device = ResNet(small=small), run.device
    # One reader of the student's map for plain faces and one for mirrored ones.
    hint_reader = nn.Conv2d(student.map_channels, 2 * lessons.hints.shape[1], 1)
    targets = functional.normalize(lessons.features)
    targets -= targets.mean(0)
    # Leaning towards the person's other photos takes some pose and lighting out of the target.
    targets += 0.5 * _person_means(targets, lessons.people)
    odds = lessons.people.bincount()[lessons.people].clamp(max=2).float()
    sample = lessons.hints[:: max(1, len(targets) // 4000)].float()
    hint_mean = sample.mean(0).to(device)
    hint_scale = sample.std(0).mean((1, 2), keepdim=True).to(device)

    def loss(remaining: float) -> Tensor:
        batch = torch.multinomial(odds, BATCH, replacement=True)
        mirrored = (torch.rand(BATCH) < 0.5).to(device)
        maps = student.maps(jittered(lessons.faces[batch].to(device), mirrored))
        cosine = functional.cosine_similarity(student.features(maps), targets[batch].to(device))
        plain, turned = hint_reader(maps).chunk(2, dim=1)
        read = torch.where(mirrored[:, None, None, None], turned.flip(3), plain)
        hints = (lessons.hints[batch].to(device).float() - hint_mean) / hint_scale
        return (0.1 + 0.9 * remaining) * functional.mse_loss(read, hints) - cosine.mean()

    fit(nn.ModuleList([student, hint_reader]), loss, run)
    return student
