"""The DomCo paper's Tables 1 to 5, its ROC curves and its gradient figure, as one page."""

import argparse
import itertools
from functools import cache
from pathlib import Path

import numpy as np
import sets
import torch

import faceveil
from faceveil.api.parts import Parts
from faceveil.audit.likeness import ms_ssim, psnr
from faceveil.audit.page import page
from faceveil.audit.result import Chart, Section, Series, Table
from faceveil.audit.scores import Trial, centred
from faceveil.core.arrays import as_planes, unit
from faceveil.core.face import Box, Face
from faceveil.core.method import Region
from faceveil.faces.align import BORDER, TEMPLATE, align
from faceveil.faces.landmarks import portrait_landmarks
from faceveil.faces.yunet import open_scanner
from faceveil.methods.domco.losses import FACE_CLASSES
from faceveil.networks.recogniser import Recogniser
from faceveil.networks.restorer import ATTACKERS, open_parser, open_restorer

CPU = torch.device("cpu")
# Each row's options, and the paper's MS-SSIM, IDS, LMD, mPR and mIoU. Those are for GPEN, which
# was never its surrogate, as `attention` is never ours.
ROWS = {
    1: {
        "mosaic": ({"bound": 0, "steps": 1}, (0.9251, 0.76, 4.86, 0.856, 0.766)),
        "PPGD": ({"pixel_level": True}, (0.8633, 0.55, 15.84, 0.702, 0.602)),
        "DomCo": ({}, (0.8061, 0.35, 50.87, 0.426, 0.340)),
    },
    2: {
        "convolutional": ({}, (0.8279, 0.45, 31.54, 0.616, 0.509)),
        "convolutional, augmented": (
            {"restorer": "convolutional-augmented"},
            (0.7750, 0.29, 48.49, 0.322, 0.250),
        ),
        "codebook": ({"restorer": "codebook"}, (0.8723, 0.59, 10.04, 0.764, 0.646)),
        "codebook, augmented": (
            {"restorer": "codebook-augmented"},
            (0.8227, 0.43, 18.92, 0.602, 0.481),
        ),
    },
    3: {
        "content": ({"loss": "content", "bound": 1}, (0.8090, 0.42, 15.90, 0.684, 0.527)),
        "perceptual": ({"loss": "perceptual", "bound": 1}, (0.8179, 0.41, 17.93, 0.698, 0.519)),
        "structure": ({"bound": 1}, (0.8148, 0.37, 43.64, 0.460, 0.370)),
    },
    4: {
        "8 levels": ({"norm": "linf", "bound": 8}, (0.8801, 0.58, 10.62, 0.719, 0.620)),
        "16 levels": ({"norm": "linf", "bound": 16}, (0.8114, 0.38, 33.77, 0.533, 0.436)),
    },
}
# Our cells across the aligned face, for the paper's 20x to 32x, with its PSNR and MS-SSIM.
TABLE_5 = {20: (23.56, 0.8108), 17: (22.57, 0.7770), 14: (22.23, 0.7527), 12: (22.53, 0.7567)}


def optional_measures(faces, originals):
    """LPIPS and FID from torchmetrics, if it and its weights are here. Nothing is downloaded."""
    weights, found = Path(torch.hub.get_dir(), "checkpoints"), {"LPIPS": None, "FID": None}
    try:
        from torchmetrics.image import FrechetInceptionDistance
        from torchmetrics.image import LearnedPerceptualImagePatchSimilarity as Lpips
    except ImportError:
        return found
    ours, theirs = (torch.tensor(x).permute(0, 3, 1, 2) for x in (faces, originals))
    if any(weights.glob("alexnet-*")):
        found["LPIPS"] = round(float(Lpips("alex", normalize=True)(ours / 255, theirs / 255)), 4)
    if any(weights.glob("weights-inception-*")):
        distance = FrechetInceptionDistance()
        distance.update(theirs, real=True)
        distance.update(ours, real=False)
        found["FID"] = round(float(distance.compute()), 2)
    return found


class Study:
    def __init__(self, faces, judge):
        self.faces, self.judge = faces, Recogniser(faceveil.Settings(model=judge))
        self.parser, self.scanner = open_parser(CPU), open_scanner()
        self.identities = sets.read(self.judge, faces)
        self.classes, self.points = sets.each(self.parse, faces), sets.each(self.landmarks, faces)
        self.hidden, self.restored = cache(self._hidden), cache(self._restored)

    def parse(self, face):
        return (
            self.parser(torch.from_numpy(as_planes(align(face, TEMPLATE, BORDER)))[None])[0]
            .argmax(0)
            .numpy()
        )

    def landmarks(self, face):
        return portrait_landmarks(self.scanner, face)

    def _hidden(self, **options):
        return sets.hidden(self.faces, method="domco", paper=True, seed=0, **options)[0]

    def _restored(self, attacker, **options):
        return open_restorer(attacker, CPU).restore_all(self.hidden(**options))

    def measures(self, restored):
        """LMD is over the faces in which the detector still finds its five landmarks."""
        truth, seen = np.array(self.classes), np.array(sets.each(self.parse, restored))
        parts = [(truth == c, seen == c) for c in FACE_CLASSES if (truth == c).any()]
        pairs = zip(self.points, sets.each(self.landmarks, restored), strict=True)
        shifts = [np.hypot(*(a - b).T).mean() for a, b in pairs if a is not None and b is not None]
        values = [
            np.mean(list(map(ms_ssim, restored, self.faces))),
            (sets.read(self.judge, restored) * self.identities).sum(1).mean(),
            np.mean(shifts),
            np.mean([(a & b).sum() / a.sum() for a, b in parts]),
            np.mean([(a & b).sum() / (a | b).sum() for a, b in parts]),
        ]
        extra = optional_measures(restored, self.faces)
        return [round(float(value), 3) for value in values] + list(extra.values())

    def table(self, number):
        plain, rows = self.hidden(bound=0, steps=1), []
        for (name, (options, published)), attacker in itertools.product(
            ROWS[number].items(), ATTACKERS
        ):
            decibels = round(float(np.mean(list(map(psnr, self.hidden(**options), plain)))), 1)
            theirs = ", ".join(map(str, published)) if attacker == "attention" else None
            rows.append(
                [
                    name,
                    attacker,
                    decibels,
                    *self.measures(self.restored(attacker, **options)),
                    theirs,
                ]
            )
        measures = ("MS-SSIM", "IDS", "LMD", "mPR", "mIoU", "LPIPS", "FID")
        return Table(("Defence", "Attacker", "dB from the mosaic", *measures, "Paper"), rows)

    def table_5(self):
        plain, rows = self.hidden(bound=0, steps=1), []
        named = {
            f"{n} cells": (self.hidden(bound=0, steps=1, cells=n), TABLE_5[n]) for n in TABLE_5
        }
        for name, (faces, published) in (
            named | {"DomCo": (self.hidden(), (30.41, 0.9287))}
        ).items():
            ours = [round(float(np.mean(list(map(f, faces, plain)))), 3) for f in (psnr, ms_ssim)]
            rows.append([name, *ours, *optional_measures(faces, plain).values(), *published])
        return Table(
            (
                "Against 25 cells",
                "PSNR",
                "MS-SSIM",
                "LPIPS",
                "FID",
                "Paper's PSNR",
                "Paper's MS-SSIM",
            ),
            rows,
        )

    def curves(self, attacker):
        trial, rates, series = (
            Trial(np.arange(len(self.faces)), True),
            np.linspace(0, 1, 41) ** 2,
            [],
        )
        for name, (options, _) in ROWS[1].items():
            read = centred(sets.read(self.judge, self.restored(attacker, **options)))
            series.append(
                Series(name, rates, trial.scores(read, centred(self.identities)).accepted(rates))
            )
        return Chart(attacker, "False accept rate", "True accept rate", series)

    def gradients(self, restorer, pixel_level):
        settings = faceveil.Settings(
            method="domco", paper=True, restorer=restorer, pixel_level=pixel_level
        )
        domco, whole = Parts(settings).flow().painter.method, np.ones((112, 112), bool)

        def gradient(face):
            rng = np.random.default_rng(0)
            scene = domco.scene(
                Region(face, whole, whole, Face(Box(0, 0, 112, 112)), rng, True, face), None
            )
            loss = domco.critics.loss("structure", align(face, TEMPLATE, BORDER), rng)
            change = scene.no_change.clone().requires_grad_()
            return (
                torch.autograd.grad(domco.objective(scene, loss)(change), change)[0].ravel().numpy()
            )

        return unit(np.stack(sets.each(gradient, self.faces)))

    def gradient_table(self):
        rows, pairs = [], list(itertools.combinations(range(3), 2))
        augmented = ("convolutional-augmented", "codebook-augmented", "attention")
        for name, restorers in (
            ("PPGD", ATTACKERS),
            ("DomCo", ATTACKERS),
            ("DomCo, augmented", augmented),
        ):
            found = [self.gradients(restorer, name == "PPGD") for restorer in restorers]
            rows.append(
                [name, *(round(float((found[a] * found[b]).sum(1).mean()), 2) for a, b in pairs)]
            )
        return Table(
            ("Cosine of gradients", *(f"{ATTACKERS[a]}, {ATTACKERS[b]}" for a, b in pairs)), rows
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("celeba_hq")
    parser.add_argument("judge", help="A recogniser that nothing was trained or tuned against.")
    parser.add_argument("page", type=Path)
    parser.add_argument("--count", type=int, default=100)
    given = parser.parse_args()
    torch.set_num_threads(1)
    study = Study(sets.celeba_hq(given.celeba_hq, given.count)[0], given.judge)
    sections = [Section(f"Table {number}", tables=[study.table(number)]) for number in ROWS]
    sections += [
        Section("Table 5", tables=[study.table_5()]),
        Section("Figure 2", charts=list(map(study.curves, ATTACKERS))),
        Section("Figure 4", tables=[study.gradient_table()]),
    ]
    given.page.write_bytes(page("DomCo with the published settings", sections))
    for section in sections:
        for table in section.tables:
            print(section.title)
            for cells in (table.columns, *table.rows):
                sets.row(*map(str, cells))


if __name__ == "__main__":
    main()
