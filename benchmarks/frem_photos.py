"""How many faces in whole saved JPEGs an ordinary detect, align and embed pipeline reads back."""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

import numpy as np
from harness import FACEVEIL, Aligner, Embedder, hide, load, run, unit

from faceveil import Settings
from faceveil.keys import Key
from faceveil.networks.recogniser import Recogniser


def centre(face):
    return face[:2] + face[2:4] / 2


def cosines(source, output, aligner, embed, as_target):
    """One for each clear face of 80 px or more. A face that is no longer detected scores 0."""
    before, after = load(source), load(output)
    candidates = aligner.faces(after)
    for face in aligner.faces(before):
        if max(face[2:4]) < 80 or face[14] < 0.8:
            continue
        near = [c for c in candidates if abs(centre(c) - centre(face)).max() < 0.35 * face[3]]
        target = as_target(embed(aligner.crop(before, face)))
        yield float(embed(aligner.crop(after, near[0])) @ target) if near else 0.0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="A folder of JPEGs.")
    parser.add_argument("model", type=Path)
    parser.add_argument("yunet", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--modes", nargs="+", default=["keyed", "no-key"])
    arguments = parser.parse_args()
    aligner, embed = Aligner(arguments.yunet), Embedder(arguments.model)
    space = Recogniser(Settings(model=arguments.model)).space
    photos = sorted(arguments.photos.rglob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        key, inputs, outputs = (Path(scratch, name) for name in ("key", "in", "out"))
        inputs.mkdir()
        for index, photo in enumerate(
            random.Random(0).sample(photos, min(arguments.count, len(photos)))
        ):
            shutil.copyfile(photo, inputs / f"{index}.jpg")
        run(FACEVEIL, "key", "new", key)
        turn = space.turn(Key.load(key))
        modes = {
            "keyed": (["--key", key], lambda features: unit(space.centred(features) @ turn)),
            "no-key": (["--no-key"], unit),
        }
        for mode in arguments.modes:
            options, as_target = modes[mode]
            # Smaller faces are not scored, so no time is spent on them.
            common = ["--method", "frem", "--model", arguments.model, "--min-face", 60]
            cost = hide(inputs, "-o", outputs, *common, *options)
            scores = np.array(
                [
                    score
                    for photo in inputs.iterdir()
                    for score in cosines(photo, outputs / photo.name, aligner, embed, as_target)
                ]
            )
            print(
                f"{mode}: {(scores >= 0.6).sum()} of {len(scores)} faces at cosine 0.6 or better "
                f"({(scores >= 0.6).mean():.1%}), median {np.median(scores):.2f}, "
                f"{(scores == 0).sum()} not detected, {cost.seconds:.0f} s"
            )


if __name__ == "__main__":
    main()
