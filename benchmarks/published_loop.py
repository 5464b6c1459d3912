"""The baseline: FreM as published, one face at a time in float32, step 0.1, threshold 0.4.

Usage: published_loop.py FACES OUT MODEL
"""

import sys
from pathlib import Path

import numpy as np
import onnx2fx
import torch
from PIL import Image
from torch.nn import functional

from faceveil.dct import BlockDct, bands, dct_matrix
from faceveil.networks.samples import shipped_mean_face


def prelu(maps, slope):
    return functional.prelu(maps, slope.flatten())


def native(model):
    """The network as its PyTorch original would run. onnx2fx's own PReLU is far slower."""
    network = onnx2fx.convert(model).eval()
    for node in network.graph.nodes:
        if node.meta.get("onnx_op_type") == "PRelu":
            node.target = prelu
    network.recompile()
    return network


def planes(face):
    return torch.tensor(np.array(face)).permute(2, 0, 1)[None].contiguous() / 127.5 - 1


MEAN = planes(shipped_mean_face())


def refined(network, face, device="cpu", steps=50, threshold=0.4):
    dct = BlockDct(torch.tensor(dct_matrix(112, 8)).to(device))
    low, middle, high = (torch.tensor(band).to(device) for band in bands(112, 8, 4))
    mean, source = dct.forward(MEAN.to(device)), planes(face).to(device)
    with torch.no_grad():
        target, own = network(source), dct.forward(source)
    noise = torch.randn_like(own)
    parameters = (0.5 * noise * low + middle + noise * high).requires_grad_()
    adam = torch.optim.Adam([parameters], lr=0.1)
    for step in range(steps + 1):
        changed = (mean + parameters) * low + own * parameters * middle + parameters * high
        picture = dct.inverse(changed).clamp(-1, 1)
        loss = 1 - functional.cosine_similarity(network(picture), target)
        if loss < threshold or step == steps:
            break
        adam.zero_grad()
        (loss + 0.01 * (changed.abs().mean() - own.abs().mean()).abs()).backward()
        adam.step()
    return (picture.detach()[0].permute(1, 2, 0) * 127.5 + 127.5).round().byte().cpu().numpy()


def main(faces, out, model):
    network = native(model)
    Path(out).mkdir(exist_ok=True)
    for path in sorted(Path(faces).iterdir()):
        pixels = refined(network, Image.open(path).convert("RGB"))
        Image.fromarray(pixels).save(Path(out, path.stem + ".png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
