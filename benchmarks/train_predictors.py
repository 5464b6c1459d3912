"""Trains the two networks that the task benchmarks need and that could not be had elsewhere."""

import argparse
from pathlib import Path

import sets
import torch
from torch.nn import functional

from faceveil.training.export import as_onnx
from faceveil.training.loop import Run
from faceveil.training.predictors import train_predictor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["attributes", "age"])
    parser.add_argument("folder", help="CelebA-HQ, or UTKFace without the evaluation photos.")
    parser.add_argument("output", type=Path)
    parser.add_argument("--labels", help="CelebAMask-HQ-attribute-anno.txt")
    parser.add_argument("--steps", type=int, default=400)
    given = parser.parse_args()
    run = Run(given.steps, None, torch.device("cpu"))
    if given.kind == "attributes":
        faces, numbers = sets.celeba_hq(given.folder, 6000, first=1)
        labels = sets.attributes(given.labels)[numbers]
        loss = functional.binary_cross_entropy_with_logits
    else:
        faces, years = sets.utkface(given.folder, 6000)
        labels, loss = (years[:, None] - 30) / 20, functional.l1_loss
    labels = torch.tensor(labels).float()
    network = train_predictor(torch.from_numpy(faces), labels, labels.shape[1], loss, run)
    if given.kind == "age":
        network.project.weight.data.mul_(20)
        network.project.bias.data.mul_(20).add_(30)
    given.output.write_bytes(as_onnx(network, given.kind))


if __name__ == "__main__":
    main()
