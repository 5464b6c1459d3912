"""Forward and backward passes of 16 concurrent faces, each alone against shared batches.

python benchmarks/batching.py NETWORK.onnx [--device cuda]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import onnx
import onnx2fx
import torch

from faceveil.core.runtime import core_count
from faceveil.networks.batching import Batcher, one_at_a_time

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("network")
parser.add_argument("--device", default="cpu")
parser.add_argument("--steps", type=int, default=8)
arguments = parser.parse_args()

FACES = torch.rand(16, 1, 112, 112, 3)
module = onnx2fx.convert(onnx.load(arguments.network)).eval().requires_grad_(False)
module.to(arguments.device)
sizes = []


def network(faces):
    sizes.append(len(faces))
    return module((faces * 2 - 1).permute(0, 3, 1, 2).to(arguments.device)).cpu()


def measure(name, function, threads, threads_in_a_pass):
    def refine(face):
        face = face.clone().requires_grad_()
        for _ in range(arguments.steps):
            torch.autograd.grad(function(face).square().sum(), face)

    with ThreadPoolExecutor(threads, "", torch.set_num_threads, (threads_in_a_pass,)) as pool:
        pool.submit(refine, FACES[0]).result()
        sizes.clear()
        start = time.perf_counter()
        list(pool.map(refine, FACES))
    step = (time.perf_counter() - start) / (len(FACES) * arguments.steps)
    print(f"{name}: {1000 * step:.1f} ms a step, {sum(sizes) / len(sizes):.1f} faces a pass")


measure("A face a core", one_at_a_time(network), core_count(), 1)
measure("Shared batches", Batcher(network), len(FACES), core_count())
