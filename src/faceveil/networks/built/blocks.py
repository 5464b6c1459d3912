"""Layers that the architectures share. They are dense, since CPUs run depthwise ones slowly."""

from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


class ConvNorm(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        conv = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs))


def conv_relu(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(ConvNorm(inputs, outputs, size, stride), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            ConvNorm(channels, channels), nn.ReLU(inplace=True), ConvNorm(channels, channels)
        )

    def forward(self, maps: Tensor) -> Tensor:
        return maps.add(self.branch(maps))


def frozen(module: nn.Module) -> nn.Module:
    """The module, changed in place for inference: no batch norm, and no weight gradients."""
    module.eval()
    for layer in [layer for layer in module.modules() if isinstance(layer, ConvNorm)]:
        conv, norm = layer
        assert isinstance(conv, nn.Conv2d)
        assert isinstance(norm, nn.BatchNorm2d)
        layer[0], layer[1] = fuse_conv_bn_eval(conv, norm), nn.Identity()
    return module.requires_grad_(False)
