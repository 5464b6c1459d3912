"""Learns the dct matcher's quantisation table and weights from photos of many people."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from faceveil.core.arrays import Floats, Pixels, unit
from faceveil.core.writing import write_whole
from faceveil.faces.align import align
from faceveil.matching.dct_features import SCALES, DctWeights, describe, grey_of
from faceveil.training.portraits import from_portraits

_STEPS = (0.125, 0.25, 0.375, 0.5, 0.75, 1.0)
_FACES_FOR_STEPS = 5000
_FEATURES = 128
_DAMPING = 0.1  # A share of the mean variance within a person. Chosen on held-out people.


def _scatters(rows: Floats, people: Floats) -> tuple[Floats, Floats]:
    """The scatter between people, and the damped scatter within them. `people` is sorted."""
    rows = rows - rows.mean(0)
    _, starts, counts = np.unique(people, return_index=True, return_counts=True)
    sums = np.add.reduceat(rows, starts) / np.sqrt(counts, dtype=np.float32)[:, None]
    between = sums.T @ sums
    within = rows.T @ rows - between
    return between, within + np.eye(len(within)) * _DAMPING * within.diagonal().mean()


def learn_steps(faces: Pixels, people: Floats) -> Floats:
    """For each coefficient, the step that best tells people apart, by Fisher's criterion."""
    table = []
    for scale in SCALES:
        trials = [np.full(scale.count, step, np.float32) for step in _STEPS]
        every = (scale.coefficients(grey_of(face)) for face in faces)
        pooled = np.array([[scale.pooled(one, steps) for steps in trials] for one in every])
        for rows in pooled.transpose(2, 1, 0, 3):
            scatters = [_scatters(trial, people) for trial in rows]
            merits = [np.linalg.solve(within, between).trace() for between, within in scatters]
            table.append(_STEPS[np.argmax(merits)])
    return np.array(table, np.float32)


def learn_weights(rows: Floats, people: Floats) -> Floats:
    """The linear discriminants, scaled so that unit-length features vary equally on every axis."""
    length = rows.shape[1]
    wanted = [length - _FEATURES, length - 1]
    weights = eigh(*_scatters(rows, people), subset_by_index=wanted)[1].astype(np.float32)
    features = (rows - rows.mean(0)) @ weights
    # Scaling each face to unit length disturbs the whitening, so the two take turns.
    for _ in range(4):
        variances, axes = np.linalg.eigh(np.cov(unit(features), rowvar=False))
        whitening = axes / np.sqrt(variances / variances.mean())
        weights, features = weights @ whitening, features @ whitening
    return np.asarray(weights / np.abs(weights).max())


def learn(faces: Pixels, people: Floats) -> DctWeights:
    """`faces` are aligned, and sorted by `people`."""
    steps = learn_steps(faces[:_FACES_FOR_STEPS], people[:_FACES_FOR_STEPS])
    rows = np.array([describe(face, steps) for face in faces])
    return DctWeights(steps, rows.mean(0), learn_weights(rows, people))


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m faceveil.training.dct_weights", description=__doc__)
    parser.add_argument("folder", type=Path, help="Photos named PERSON_ANYTHING.jpg.")
    parser.add_argument("output", type=Path, help="The .safetensors file to write.")
    arguments = parser.parse_args(words)
    paths = sorted(arguments.folder.rglob("*.jpg"), key=lambda path: path.name.split("_"))
    faces = from_portraits(paths, lambda path, rgb, landmarks: align(rgb, landmarks))
    people = np.array([path.name.split("_")[0] for path in faces])
    write_whole(arguments.output, learn(np.stack(list(faces.values())), people).to_bytes())


if __name__ == "__main__":
    main()
