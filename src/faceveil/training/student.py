"""The architecture of the built-in recogniser."""

from torch import Tensor, nn

FEATURES = 128
MAP_CHANNELS = 128


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class _Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            _conv(channels, channels), nn.ReLU(inplace=True), _conv(channels, channels)
        )

    def forward(self, maps: Tensor) -> Tensor:
        return maps.add(self.branch(maps))


class Student(nn.Module):
    """A small ResNet from aligned RGB faces in -1..1 (N x 3 x 112 x 112) to 128 features.

    Its convolutions are dense, since CPUs run depthwise ones far below their peak rate.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            _conv(3, 32, size=6, stride=4),
            nn.ReLU(inplace=True),
            _conv(32, 32),
            nn.ReLU(inplace=True),
            _conv(32, 64, stride=2),
            *(_Block(64) for _ in range(2)),
            _conv(64, MAP_CHANNELS, stride=2),
            *(_Block(MAP_CHANNELS) for _ in range(3)),
        )
        self.head = nn.Sequential(
            _conv(MAP_CHANNELS, 384, size=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(384, 384, (7, 6), groups=384, bias=False),
            nn.BatchNorm2d(384),
            nn.Flatten(),
        )
        self.project = nn.Linear(384, FEATURES)

    def maps(self, faces: Tensor) -> Tensor:
        """The last feature map, N x 128 x 7 x 6. The outer 8 columns are mostly background."""
        maps: Tensor = self.trunk(faces[..., 8:104])
        return maps

    def features(self, maps: Tensor) -> Tensor:
        features: Tensor = self.project(self.head(maps))
        return features

    def forward(self, faces: Tensor) -> Tensor:
        return self.features(self.maps(faces))
