"""A small ResNet from aligned 112 px faces to features or predictions."""

from torch import Tensor, nn

from faceveil.networks.built.blocks import ConvNorm, Residual


class ResNet(nn.Module):
    """The full size is the built-in recogniser's. `small` costs a third as much."""

    def __init__(self, outputs: int = 128, small: bool = False) -> None:
        super().__init__()
        width, depth = (24, 1) if small else (32, 2)
        self.map_channels = 4 * width
        stem = [ConvNorm(3, width, size=6, stride=4), nn.ReLU(inplace=True)]
        self.trunk = nn.Sequential(
            *stem,
            *([] if small else [ConvNorm(width, width), nn.ReLU(inplace=True)]),
            ConvNorm(width, 2 * width, stride=2),
            *(Residual(2 * width) for _ in range(depth)),
            ConvNorm(2 * width, 4 * width, stride=2),
            *(Residual(4 * width) for _ in range(depth + 1)),
        )
        self.head = nn.Sequential(
            ConvNorm(4 * width, 12 * width, size=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(12 * width, 12 * width, (7, 6), groups=12 * width, bias=False),
            nn.BatchNorm2d(12 * width),
            nn.Flatten(),
        )
        self.project = nn.Linear(12 * width, outputs)

    def maps(self, faces: Tensor) -> Tensor:
        """The last feature map, N x C x 7 x 6. The outer 8 columns are mostly background."""
        maps: Tensor = self.trunk(faces[..., 8:104])
        return maps

    def features(self, maps: Tensor) -> Tensor:
        features: Tensor = self.project(self.head(maps))
        return features

    def forward(self, faces: Tensor) -> Tensor:
        return self.features(self.maps(faces))
