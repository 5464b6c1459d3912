"""Checks FreM and DomCo on a device against the CPU, and times FreM with an IResNet-50.

The IResNet has random weights, so it is refined for a fixed five steps in the published layout.
"""

import argparse
import copy
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import published_loop
import torch
from torch import nn

import faceveil
from faceveil.audit.likeness import psnr
from faceveil.networks.from_torch import faces_at_once, pick_device
from faceveil.networks.samples import blends

STEPS = 5


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.branch = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.Conv2d(inputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.PReLU(outputs),
            nn.Conv2d(outputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.skip = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, maps):
        return self.branch(maps) + self.skip(maps)


def iresnet_50():
    torch.manual_seed(0)
    layers, inputs = [nn.Conv2d(3, 64, 3, 1, 1), nn.BatchNorm2d(64), nn.PReLU(64)], 64
    for outputs, count in ((64, 3), (128, 4), (256, 14), (512, 3)):
        layers += [
            Block(inputs, outputs, 2),
            *(Block(outputs, outputs, 1) for _ in range(count - 1)),
        ]
        inputs = outputs
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(512 * 49, 512)).eval()


def check(device):
    for method, options in (("frem", {"no_key": True}), ("domco", {})):
        here, there = (
            faceveil.hide(blends()[0], method=method, aligned=True, seed=0, device=name, **options)
            for name in ("cpu", device)
        )
        gap = abs(here.faces[0].similarity - there.faces[0].similarity)
        print(f"{method}: {psnr(here.pixels, there.pixels):.1f} dB and {gap:.3f} from the CPU")
        if gap > 0.1:
            raise SystemExit(f"{method} on {device} disagrees with the CPU")


def milliseconds(work, faces, threads=1):
    work(faces[0])
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, faces))
    return 1000 * (time.perf_counter() - start) / len(faces)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cuda", "mps", "cpu"])
    parser.add_argument("--faces", type=int, default=256)
    given = parser.parse_args()
    device, network, faces = pick_device(given.device), iresnet_50(), blends()[: given.faces]
    if given.device != "cpu":
        check(given.device)
    fixed = {"paper": True, "task": "attributes", "threshold": 0, "max_steps": STEPS}
    hider = faceveil.Hider(method="frem", aligned=True, model=network, device=given.device, **fixed)
    ours = milliseconds(hider.hide, faces, faces_at_once(device))
    placed = copy.deepcopy(network).to(device)
    published = milliseconds(
        lambda face: published_loop.refined(placed, face, device, STEPS, 0), faces
    )
    forward = torch.no_grad()(lambda face: placed(published_loop.planes(face).to(device)).cpu())
    one_pass = milliseconds(forward, np.resize(faces, (16, *faces.shape[1:])))
    print(
        f"ms a face: ours {ours:.1f}, published loop {published:.1f}, a forward pass {one_pass:.1f}"
    )


if __name__ == "__main__":
    main()
