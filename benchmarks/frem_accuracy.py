"""Verification accuracy and band correlation of FreM's saved outputs on all of LFW."""

import argparse
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
from harness import FACEVEIL, Embedder, hide, load, run, unit
from lfw import Pairs

from faceveil import Settings
from faceveil.dct import BlockDct, bands, dct_matrix
from faceveil.keys import Key
from faceveil.networks.recogniser import Recogniser


def band_correlation(sources, outputs):
    """The mean absolute correlation of a face's LH and HL coefficients with its source's."""
    dct, middle = BlockDct(dct_matrix(112, 8)), bands(112, 8, 4)[1]

    def band(path):
        return dct.forward(load(path).transpose(2, 0, 1).astype(np.float32))[:, middle].ravel()

    pairs = zip(sources, outputs, strict=True)
    return np.mean([abs(np.corrcoef(band(a), band(b))[0, 1]) for a, b in pairs])


def principal_axes(features):
    """Largest first, each pointing the way that its data is skewed."""
    centred = features - features.mean(0)
    axes = np.linalg.svd(centred, full_matrices=False)[2].T
    return axes * np.sign(((centred @ axes) ** 3).mean(0))


def attack_key(pairs, hidden, whitened):
    """Two ways to undo the rotation. The attacker knows everything except the key."""
    public = pairs.people % 2 == 0
    theirs, ours = principal_axes(hidden[~public]), principal_axes(whitened[public])
    views = (hidden - hidden.mean(0)) @ theirs, (whitened - whitened.mean(0)) @ ours
    accuracies = {
        count: pairs.accuracy(*(unit(view[:, :count]) for view in views), two_sided=True)
        for count in (2, 8, 32)
    }
    print("  lining up 2, 8 and 32 principal axes:", *(f"{a:.1f}" for a in accuracies.values()))
    # People with one photo are in no same-person pair, so knowing them gives nothing directly.
    loners = np.flatnonzero(np.bincount(pairs.people)[pairs.people] == 1)
    for count in (1, 4, 16, 64):
        known = loners[:count]
        guess = hidden @ np.linalg.pinv(hidden[known]) @ whitened[known]
        print(f"  with {count} known pairs: {pairs.accuracy(guess, whitened):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--judge", type=Path, help="A network that FreM is not refined against.")
    parser.add_argument("--modes", nargs="+", default=["keyed", "no-key"])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    pairs, embed = Pairs(arguments.lfw), Embedder(arguments.model)
    sources = [arguments.lfw / name for name in pairs.names]
    clean = embed.files(sources)
    print(f"clean: {pairs.accuracy(clean, clean):.2f}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        key, report, folder = (Path(scratch, name) for name in ("key", "report.json", "out"))
        run(FACEVEIL, "key", "new", key)
        common = [arguments.lfw, "-o", folder, "--aligned", "--method", "frem", "--report", report]
        for mode in arguments.modes:
            options = {"keyed": ["--key", key], "no-key": ["--no-key"], "paper": ["--paper"]}[mode]
            cost = hide(*common, "--model", arguments.model, *options)
            outputs = [(folder / name).with_suffix(".png") for name in pairs.names]
            hidden, holder = embed.files(outputs), clean
            faces = [f for file in json.loads(report.read_text())["files"] for f in file["faces"]]
            if mode == "keyed":
                space = Recogniser(Settings(model=arguments.model)).space
                holder = unit(space.centred(clean) @ space.turn(Key.load(key)))
            print(
                f"{mode}: XDR {pairs.accuracy(hidden, holder):.2f}, "
                f"ODR {pairs.accuracy(hidden, hidden):.2f}, "
                f"mean cosine {(hidden * holder).sum(1).mean():.3f}, "
                f"{np.mean([face['steps'] for face in faces]):.1f} steps, "
                f"{sum(not face['readable'] for face in faces)} of {len(faces)} missed, "
                f"LH and HL correlation {band_correlation(sources, outputs):.3f}, "
                f"peak {cost.megabytes:.0f} MB"
            )
            if mode == "keyed":
                print(f"  XDR without the key: {pairs.accuracy(hidden, clean, two_sided=True):.2f}")
                attack_key(pairs, hidden, unit(space.centred(clean) @ space.axes * space.scales))
            if arguments.judge:
                judge = Embedder(arguments.judge)
                views = [unit(f - f.mean(0)) for f in map(judge.files, (outputs, sources))]
                print(f"  XDR by the judge: {pairs.accuracy(*views, two_sided=True):.2f}")
            print(end="", flush=True)


if __name__ == "__main__":
    main()
