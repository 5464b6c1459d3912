"""The FreM paper's Tables 1, 2 and 6 to 9, on identity, with the paper's figures beside ours."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import sets
import torch

import faceveil
from faceveil.audit.learners import reconstruct
from faceveil.audit.likeness import psnr
from faceveil.audit.scores import verification
from faceveil.core.arrays import unit
from faceveil.keys import Key
from faceveil.networks.recogniser import Recogniser

# Clean, XDR and ODR.
TABLE_1 = {
    "lfw": (99.83, 99.53, 98.67),
    "agedb": (97.55, 95.95, 92.45),
    "calfw": (95.88, 94.95, 92.86),
    "cplfw": (91.80, 90.91, 86.88),
    "cfp": (97.26, 94.41, 90.74),
}
ABLATIONS = {
    7: ("block_size", {4: 99.42, 8: 99.52, 16: 99.40, 28: 99.42, 112: 99.27}),
    8: ("low_size", dict(enumerate((98.68, 99.20, 99.32, 99.52, 99.27, 99.23, 99.28), 1))),
    9: ("energy_weight", {0: 99.37, 0.005: 99.43, 0.01: 99.53, 0.05: 99.47, 0.1: 99.45}),
}


class Study:
    def __init__(self, path, model, count):
        self.model, self.recogniser = model, Recogniser(faceveil.Settings(model=model))
        self.first, self.second, self.same = sets.pairs(path, count)
        self.clean = [sets.read(self.recogniser, faces) for faces in (self.first, self.second)]

    def accuracy(self, left, right):
        return verification((left * right).sum(1), self.same)

    def hide(self, faces, **options):
        outputs, reports, cost = sets.hidden(faces, method="frem", model=self.model, **options)
        return (
            outputs,
            sets.read(self.recogniser, outputs),
            np.mean([r.steps for r in reports]),
            cost,
        )

    def both(self, **options):
        """XDR, ODR, the outputs of the first faces, and milliseconds a face."""
        outputs, left, _, cost = self.hide(self.first, **options)
        right, holder = self.hide(self.second, **options)[1], self.clean[1]
        if key := options.get("key"):
            holder = unit(holder @ self.recogniser.space.turn(Key.load(key)))
        return self.accuracy(left, holder), self.accuracy(left, right), outputs, cost

    def reconstruction(self, outputs):
        """The U-Net's PSNR, and the mean face's. It trains on four fifths of the outputs."""
        cut, cpu = len(outputs) * 4 // 5, torch.device("cpu")
        drawn = reconstruct(outputs[:cut], self.first[:cut], outputs[cut:], 4, cpu)
        mean = self.first[:cut].mean(0).round().astype(np.uint8)
        return [
            np.mean(list(map(psnr, guesses, self.first[cut:])))
            for guesses in (drawn, [mean] * len(drawn))
        ]


def table_1(given, key):
    sets.row("Set", "Settings", "Clean", "XDR", "ODR", "U-Net dB", "Mean face dB", "ms")
    for name, published in TABLE_1.items():
        sets.row(name, "the paper's figures", *published, *[13.59, "", 67.19] * (name == "lfw"))
        if (path := getattr(given, name)) is None:
            sets.row(name, "not run")
            continue
        study = Study(path, given.model, given.pairs)
        for label, options in (("--paper", {"paper": True}), ("default", {"key": key})):
            xdr, odr, outputs, cost = study.both(**options)
            clean = study.accuracy(*study.clean)
            sets.row(name, label, clean, xdr, odr, *study.reconstruction(outputs), cost)


def table_2(study):
    runs = np.array([study.both(paper=True, seed=seed)[:2] for seed in range(10)])
    sets.row("", "XDR", "half its range", "ODR", "half its range")
    sets.row("the paper's figures", 99.5, 0.1, 98.7, 0.2)
    sets.row("--paper", *np.ravel([runs.mean(0), np.ptp(runs, axis=0) / 2], "F"))


def table_6(study):
    sets.row("Variant", "XDR", "U-Net dB", "Paper's XDR", "Paper's dB")
    variants = {
        "(1) neutralise only": ({"perturb": False, "suppress": False}, 99.15, 16.45),
        "(2) and perturb": ({"suppress": False}, 99.61, 16.72),
        "(3) no mean face": ({"mean_face": np.full((112, 112, 3), 128, np.uint8)}, 98.13, 13.23),
        "(4) all": ({}, 99.50, 13.59),
    }
    for name, (options, *published) in variants.items():
        with tempfile.TemporaryDirectory() as folder:
            if "mean_face" in options:
                sets.cv2.imwrite(path := f"{folder}/grey.png", options["mean_face"])
                options = {"mean_face": path}
            # As in the paper, every variant gets the same number of steps.
            outputs, read, *_ = study.hide(
                study.first, paper=True, threshold=0, max_steps=5, **options
            )
        xdr = study.accuracy(read, study.clean[1])
        sets.row(name, xdr, study.reconstruction(outputs)[0], *published)


def ablation(study, option, published):
    sets.row(option, "XDR", "Steps", "Paper's XDR")
    for value, theirs in published.items():
        _, read, steps, _ = study.hide(study.first, paper=True, seed=0, **{option: value})
        sets.row(str(value), study.accuracy(read, study.clean[1]), steps, theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=int, nargs="+", choices=[1, 2, 6, 7, 8, 9])
    for name in TABLE_1:
        parser.add_argument(f"--{name}", required=name == "lfw", help="Pairs file, folder or .bin.")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--pairs", type=int, default=6000)
    given = parser.parse_args()
    study = Study(given.lfw, given.model, given.pairs)
    for table in given.tables:
        print(f"Table {table}: {len(study.same)} pairs, clean {study.accuracy(*study.clean):.2f}")
        if table == 1:
            with tempfile.TemporaryDirectory() as folder:
                table_1(given, faceveil.new_key(Path(folder, "key")))
        elif table in ABLATIONS:
            ablation(study, *ABLATIONS[table])
        else:
            {2: table_2, 6: table_6}[table](study)


if __name__ == "__main__":
    main()
