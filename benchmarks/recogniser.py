"""A recogniser's accuracy on clean LFW, and the error rates at faceveil's three thresholds."""

import argparse
from pathlib import Path

from harness import Embedder
from lfw import Pairs

from faceveil import Settings
from faceveil.networks.recogniser import Recogniser


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path)
    parser.add_argument("--model", default="builtin")
    arguments = parser.parse_args()
    pairs, recogniser = Pairs(arguments.lfw), Recogniser(Settings(model=arguments.model))
    raw = Embedder(recogniser.network.name).files([arguments.lfw / name for name in pairs.names])
    features = recogniser.space.centred(raw)
    print(f"accuracy: {pairs.accuracy(features, features):.2f}")
    same = pairs.scores(features, features)[pairs.same]
    sample, people = features[::3], pairs.people[::3]
    strangers = (sample @ sample.T)[people[:, None] < people]
    for name in ("surely_other", "match_threshold", "surely_same"):
        threshold = getattr(recogniser, name)
        print(
            f"{name} {threshold:.3f}: {(same < threshold).mean():.2%} of one person's pairs below, "
            f"{(strangers >= threshold).mean():.4%} of {len(strangers)} strangers' pairs above"
        )


if __name__ == "__main__":
    main()
