"""A U-Net for aligned faces, and the parts of it that other picture networks use too."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.networks.built.blocks import ConvNorm, Residual, conv_relu


class Placed(nn.Module):
    """Adds a learned map. Faces are aligned, so a place says what to expect there."""

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(0.02 * torch.randn(1, channels, side, side))

    def forward(self, maps: Tensor) -> Tensor:
        return maps + 4 * self.bias  # The factor lets it keep up with the convolutions.


class Doubling(nn.Module):
    """Twice the side and half the channels."""

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        half = channels // 2
        self.narrow = ConvNorm(channels, half, size=1)
        self.refine = nn.Sequential(Placed(half, 2 * side), conv_relu(half, half))

    def forward(self, maps: Tensor, skip: Tensor | None = None) -> Tensor:
        larger = functional.interpolate(self.narrow(maps), scale_factor=2)
        refined: Tensor = self.refine(larger if skip is None else larger + skip)
        return refined


def painting_head(channels: int, outputs: int, enlargement: int) -> nn.Sequential:
    """Maps to pixels. It starts at zero, so training begins from whatever it is added to."""
    conv = nn.Conv2d(channels, outputs * enlargement**2, 3, padding=1)
    for weight in conv.parameters():
        nn.init.zeros_(weight)
    return nn.Sequential(conv, nn.PixelShuffle(enlargement))


class UNet(nn.Module):
    """`side` must be a multiple of 16. The output has `enlargement` quarters of that side."""

    def __init__(self, side: int, width: int, outputs: int = 3, enlargement: int = 4) -> None:
        super().__init__()
        self.fine = conv_relu(3, width, size=8, stride=4)
        self.middle = nn.Sequential(
            conv_relu(width, 2 * width, stride=2),
            Placed(2 * width, side // 8),
            conv_relu(2 * width, 2 * width),
        )
        self.coarse = nn.Sequential(conv_relu(2 * width, 4 * width, stride=2), Residual(4 * width))
        self.to_middle = Doubling(4 * width, side // 16)
        self.to_fine = Doubling(2 * width, side // 8)
        self.head = painting_head(width, outputs, enlargement)

    def activations(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(pictures)
        return fine, self.middle(fine)

    def forward(self, pictures: Tensor) -> Tensor:
        fine, middle = self.activations(pictures)
        result: Tensor = self.head(self.to_fine(self.to_middle(self.coarse(middle), middle), fine))
        return result
