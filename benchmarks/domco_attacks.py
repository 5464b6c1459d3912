"""The default DomCo on LFW pairs: against unseen restorers, a retrained attacker, and the clock."""

import argparse
import io

import cv2
import numpy as np
import sets
import torch
from PIL import Image

import faceveil
from faceveil.audit.learners import read_identities
from faceveil.audit.likeness import psnr
from faceveil.audit.scores import centred, verification
from faceveil.faces.align import resized
from faceveil.networks.recogniser import Recogniser
from faceveil.networks.restorer import ATTACKERS, open_restorer

CPU = torch.device("cpu")


def jpeg(face):
    Image.fromarray(face).save(file := io.BytesIO(), "JPEG", quality=75)
    return np.array(Image.open(file))


def cells_of(faces, count):
    values = np.array([resized(face, count, count).ravel() for face in faces], np.float32)
    return np.c_[
        values, 40 * centred(values - values.mean(1, keepdims=True)) * values.shape[1] ** 0.5
    ]


def speed(faces):
    one = faceveil.Hider(method="domco", aligned=True, paper=True)
    one.hide(faces[0])
    start = sets.time.perf_counter()
    for face in faces[:8]:
        one.hide(face)
    published = 1000 * (sets.time.perf_counter() - start) / 8
    ours = sets.hidden(faces[:40], method="domco")[2]
    sets.row("ms a face: --paper one at a time, default, ratio", published, ours, published / ours)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", help="The pairs file.")
    parser.add_argument("judge", help="A recogniser that nothing was trained or tuned against.")
    parser.add_argument("--celeba-hq", help="The retrained attacker's own photos.")
    parser.add_argument("--cells", type=int, nargs="*", default=[6, 8])
    parser.add_argument("--pairs", type=int, default=600)
    parser.add_argument("--lessons", type=int, default=500, help="Outputs that it trains on.")
    parser.add_argument("--speed", action="store_true")
    given = parser.parse_args()
    first, second, same = sets.pairs(given.lfw, given.pairs)
    if given.speed:
        return speed(first)
    judge, teacher = (Recogniser(faceveil.Settings(model=m)) for m in (given.judge, "builtin"))
    own, others = sets.read(judge, first), centred(sets.read(judge, second))

    def judged(name, faces):
        read = sets.read(judge, faces)
        alike = (centred(read) * centred(own)).sum(1).mean()
        sets.row(name, f"{alike:.3f}", verification((centred(read) * others).sum(1), same, True))

    if given.celeba_hq:
        lessons = sets.celeba_hq(given.celeba_hq, 6000, first=16_001)[0]
        identities, gallery = sets.read(teacher, lessons), centred(sets.read(teacher, second))
    for cells in given.cells:
        plain = sets.hidden(first, method="mosaic", cells=cells)[0]
        tuned, reports, _ = sets.hidden(first, method="domco", cells=cells, seed=None)
        kept = np.array([report.status == "hidden" for report in reports])
        decibels = np.mean(list(map(psnr, plain[kept], tuned[kept])))
        print(f"{cells} cells, {len(same)} pairs: {decibels:.1f} dB, {(~kept).sum()} decoys")
        sets.row("", "Identity similarity", "Two-sided verification")
        judged("mosaic, smoothed", [cv2.GaussianBlur(face, (0, 0), 45 / cells) for face in plain])
        for name in ATTACKERS:
            restore = open_restorer(name, CPU).restore_all
            judged(f"mosaic, {name}", restore(plain))
            judged(f"domco, {name}", restore(tuned))
        judged(f"domco and JPEG 75, {name}", restore(list(map(jpeg, tuned))))
        if not given.celeba_hq:
            continue
        # Outputs are slow to make, so the attacker also adds their changes to its other mosaics.
        mosaics = np.array([resized(face, cells, cells) for face in lessons], np.float32)
        outputs = sets.hidden(lessons[: given.lessons], method="domco", cells=cells)[0]
        real = np.array([resized(face, cells, cells) for face in outputs], np.float32)
        changes = real - mosaics[: len(real)]
        changes = changes[changes.std((1, 2, 3)) < 12]  # Without the decoys.
        mixed = (
            mosaics + changes[np.random.default_rng(0).integers(len(changes), size=len(mosaics))]
        )
        rows = np.r_[np.arange(len(mosaics)), np.tile(np.arange(len(real)), 6)]
        for name, taught, wanted, probes in (
            ("mosaic", mosaics, identities, plain),
            ("domco", np.r_[mixed, np.tile(real, (6, 1, 1, 1))], identities[rows], tuned),
        ):
            read = read_identities(cells_of(taught, cells), wanted, cells_of(probes, cells), 2, CPU)
            sets.row(
                f"{name}, retrained", "", verification((centred(read) * gallery).sum(1), same, True)
            )
    return None


if __name__ == "__main__":
    main()
