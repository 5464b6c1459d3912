"""Trains the built-in recogniser to imitate a teacher, from random weights."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.training.muon import Muon
from faceveil.training.student import MAP_CHANNELS, Student

BATCH = 96
STEPS_PER_CHECKPOINT = 100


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


def as_input(faces: Tensor) -> Tensor:
    return faces.permute(0, 3, 1, 2).float() / 127.5 - 1


def _jittered(faces: Tensor, mirrored: Tensor) -> Tensor:
    """Changes of framing, sharpness and colour that leave the person the same."""

    def spread(size: float, *shape: int) -> Tensor:
        return size * torch.randn(len(faces), *shape, device=faces.device)

    warp = torch.eye(2, 3, device=faces.device) + spread(0.025, 2, 3)
    warp[mirrored, :, 0] *= -1
    grid = functional.affine_grid(warp, list(faces.shape), align_corners=False)
    faces = functional.grid_sample(faces, grid, padding_mode="border", align_corners=False)
    soft = len(faces) // 8
    small = functional.interpolate(faces[:soft], int(torch.randint(28, 64, ())), mode="area")
    faces[:soft] = functional.interpolate(small, faces.shape[2:], mode="bilinear")
    saturation = (1 + spread(0.25, 1, 1, 1)) * (spread(1, 1, 1, 1) < 1.5)
    faces = faces.mean(1, keepdim=True).lerp(faces, saturation)
    faces = faces.mul_(1 + spread(0.15, 1, 1, 1)).add_(spread(0.1, 1, 1, 1) + spread(0.03, 3, 1, 1))
    return faces.clamp_(-1, 1).contiguous(memory_format=torch.channels_last)


def distil(
    lessons: Lessons,
    steps: int,
    checkpoint: Path,
    device: torch.device,
    on_step: Callable[[int, float], None],
) -> Student:
    """Trains for `steps` batches, going on from `checkpoint` where that file exists."""
    torch.manual_seed(0)
    student = Student()
    # One reader of the student's map for plain faces and one for mirrored ones.
    hint_reader = nn.Conv2d(MAP_CHANNELS, 2 * lessons.hints.shape[1], 1)
    model = nn.ModuleList([student, hint_reader]).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    dense = [weight for weight in student.parameters() if weight.ndim == 4 and weight.shape[1] > 1]
    others = [weight for weight in model.parameters() if all(weight is not w for w in dense)]
    optimisers = {Muon(dense, lr=0): 0.014, torch.optim.Adam(others, betas=(0.9, 0.99)): 0.005}
    parts = [model, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    targets = functional.normalize(lessons.features)
    targets -= targets.mean(0)
    # Leaning towards the person's other photos takes some pose and lighting out of the target.
    targets += 0.5 * _person_means(targets, lessons.people)
    odds = lessons.people.bincount()[lessons.people].clamp(max=2).float()
    sample = lessons.hints[:: max(1, len(targets) // 4000)].float()
    hint_mean = sample.mean(0).to(device)
    hint_scale = sample.std(0).mean((1, 2), keepdim=True).to(device)

    for step in range(done, steps):
        torch.manual_seed(step)
        remaining = min((1 - step / steps) / 0.8, 1)
        for optimiser, peak in optimisers.items():
            optimiser.param_groups[0]["lr"] = peak * min((step + 1) / 30, remaining)
        batch = torch.multinomial(odds, BATCH, replacement=True)
        mirrored = (torch.rand(BATCH) < 0.5).to(device)
        maps = student.maps(_jittered(as_input(lessons.faces[batch].to(device)), mirrored))
        cosine = functional.cosine_similarity(student.features(maps), targets[batch].to(device))
        plain, turned = hint_reader(maps).chunk(2, dim=1)
        read = torch.where(mirrored[:, None, None, None], turned.flip(3), plain)
        hints = (lessons.hints[batch].to(device).float() - hint_mean) / hint_scale
        model.zero_grad()
        loss = (0.1 + 0.9 * remaining) * functional.mse_loss(read, hints) - cosine.mean()
        loss.backward()
        for optimiser in optimisers:
            optimiser.step()
        if (step + 1) % STEPS_PER_CHECKPOINT == 0 or step + 1 == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save((step + 1, [part.state_dict() for part in parts]), partial)
            partial.replace(checkpoint)
        on_step(step + 1, cosine.mean().item())
    return student.cpu().eval()
