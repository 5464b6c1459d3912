"""Changes of framing, sharpness and colour that leave a face the same person's."""

import torch
from torch import Tensor
from torch.nn import functional


def as_input(faces: Tensor) -> Tensor:
    """From N x H x W x 3 bytes to N x 3 x H x W in -1..1."""
    return faces.permute(0, 3, 1, 2).float() / 127.5 - 1


def _spread(faces: Tensor, size: float, *shape: int) -> Tensor:
    return size * torch.randn(len(faces), *shape, device=faces.device)


def framing(faces: Tensor, size: float, mirrored: Tensor | None = None) -> Tensor:
    """A grid for `reframed`: a random affine map for each face."""
    warp = torch.eye(2, 3, device=faces.device) + _spread(faces, size, 2, 3)
    if mirrored is not None:
        warp[mirrored, :, 0] *= -1
    return functional.affine_grid(warp, list(faces.shape), align_corners=False)


def reframed(faces: Tensor, grid: Tensor, mode: str = "bilinear") -> Tensor:
    return functional.grid_sample(faces, grid, mode, padding_mode="border", align_corners=False)


def recoloured(faces: Tensor) -> Tensor:
    """Changes its argument."""
    soft = len(faces) // 8
    small = functional.interpolate(faces[:soft], int(torch.randint(28, 64, ())), mode="area")
    faces[:soft] = functional.interpolate(small, faces.shape[2:], mode="bilinear")
    saturation = (1 + _spread(faces, 0.25, 1, 1, 1)) * (_spread(faces, 1, 1, 1, 1) < 1.5)
    faces = faces.mean(1, keepdim=True).lerp(faces, saturation)
    faces.mul_(1 + _spread(faces, 0.15, 1, 1, 1))
    faces.add_(_spread(faces, 0.1, 1, 1, 1) + _spread(faces, 0.03, 3, 1, 1))
    return faces.clamp_(-1, 1).contiguous(memory_format=torch.channels_last)


def jittered(faces: Tensor, mirrored: Tensor) -> Tensor:
    """Takes bytes, as `as_input` does."""
    pictures = as_input(faces)
    return recoloured(reframed(pictures, framing(pictures, 0.025, mirrored)))
