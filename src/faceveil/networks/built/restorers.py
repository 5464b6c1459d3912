"""Three families of blind face restorer, and the face parser. All take 128 px pictures."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceveil.networks.built.blocks import ConvNorm, Residual, conv_relu
from faceveil.networks.built.unet import Doubling, Placed, UNet, painting_head

SIDE = 128
PARSER_CLASSES = 19


def smoothed(pictures: Tensor) -> Tensor:
    """The colours alone. A restorer learns what to add to them."""
    coarse = functional.avg_pool2d(pictures, 16)
    return functional.interpolate(coarse, pictures.shape[2:], mode="bilinear")


class Convolutional(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(SIDE, 32)

    def forward(self, pictures: Tensor) -> Tensor:
        return smoothed(pictures).add(self.unet(pictures))


class _Lookup(nn.Module):
    """Replaces each group of channels with its nearest code. Gradients see a soft choice."""

    def __init__(self, groups: int, length: int, count: int) -> None:
        super().__init__()
        self.codes = nn.Parameter(0.2 * torch.randn(groups, count, length))

    def forward(self, maps: Tensor) -> Tensor:
        codes = functional.normalize(self.codes, dim=2)
        rows = maps.permute(0, 2, 3, 1)
        queries = rows.reshape(-1, len(codes), codes.shape[2]).transpose(0, 1)
        scores = 8 * functional.normalize(queries, dim=2) @ codes.mT
        soft = scores.softmax(2) @ codes
        hard = codes.detach().take_along_dim(scores.argmax(2, keepdim=True), 1)
        chosen = hard + (soft - soft.detach())
        return chosen.transpose(0, 1).reshape(rows.shape).permute(0, 3, 1, 2)


class Codebook(nn.Module):
    """All detail passes through discrete codes, as in CodeFormer."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            conv_relu(3, 48, size=12, stride=8),
            Placed(48, 16),
            conv_relu(48, 64),
            conv_relu(64, 128, stride=2),
            conv_relu(128, 128),
            ConvNorm(128, 96, size=1),
        )
        self.lookup = _Lookup(groups=24, length=4, count=64)
        self.decoder = nn.Sequential(
            conv_relu(96, 128, size=1),
            Residual(128),
            Doubling(128, 8),
            Doubling(64, 16),
            painting_head(32, 3, 4),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        return smoothed(pictures).add(self.decoder(self.lookup(self.encoder(pictures))))


class Attention(nn.Module):
    """Every part of the face attends to every other, as in RestoreFormer."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Sequential(conv_relu(3, 64, size=12, stride=8), Placed(64, 16))
        self.tokens = nn.Sequential(ConvNorm(64, 128, stride=2), Placed(128, 8))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(128, 4, 256, 0, batch_first=True, norm_first=True)
                for _ in range(3)
            )
        )
        self.to_middle = Doubling(128, 8)
        self.decoder = nn.Sequential(conv_relu(64, 64), Doubling(64, 16), painting_head(32, 3, 4))

    def forward(self, pictures: Tensor) -> Tensor:
        patches = self.patches(pictures)
        rows = self.tokens(patches).permute(0, 2, 3, 1)
        attended = self.layers(rows.flatten(1, 2)).view(rows.shape).permute(0, 3, 1, 2)
        return smoothed(pictures).add(self.decoder(self.to_middle(attended, patches)))


class Parser(UNet):
    """Logits of CelebAMask-HQ's 19 classes, at 64 px."""

    def __init__(self) -> None:
        super().__init__(SIDE, 24, PARSER_CLASSES, enlargement=2)


FAMILIES: dict[str, type[nn.Module]] = {
    "convolutional": Convolutional,
    "codebook": Codebook,
    "attention": Attention,
    "parser": Parser,
}
