"""Aligned faces with labels from the public sets, and hiding them through saved bytes."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

import faceveil
from faceveil.audit.datasets import open_dataset
from faceveil.core.runtime import core_count
from faceveil.faces.align import align, resized
from faceveil.media.read import read_picture
from faceveil.training.portraits import from_portraits

HELD_OUT = 28_000  # No network here trains on CelebA-HQ photos from this number on.
# From RAF-DB's folder names to the order of descriptions/expression.toml.
RAF_CLASSES = {"6": 0, "3": 1, "2": 2, "4": 3, "5": 4, "1": 5, "7": 6}
cv2.setNumThreads(1)


def each(work, items):
    with ThreadPoolExecutor(core_count()) as threads:
        return list(threads.map(work, items))


def some(items, count):
    return [items[index] for index in np.random.default_rng(0).permutation(len(items))[:count]]


def portraits(paths):
    found = from_portraits(paths, lambda path, rgb, points: align(rgb, points))
    return list(found), np.stack(list(found.values()))


def utkface(folder, count):
    paths, faces = portraits(some(sorted(Path(folder).glob("*.jpg")), count))
    return faces, np.array([int(path.name.split("_")[0]) for path in paths])


def raf(folder, count):
    paths, faces = portraits(some(sorted(Path(folder).glob("*/*.jpg")), count))
    return faces, np.array([RAF_CLASSES[path.parent.name] for path in paths])


def celeba_hq(folder, count, first=HELD_OUT):
    paths, faces = portraits([Path(folder, f"{n}.jpg") for n in range(first, first + count)])
    return faces, np.array([int(path.stem) for path in paths])


def attributes(labels):
    """CelebAMask-HQ-attribute-anno.txt, as photos x 40."""
    return np.loadtxt(labels, skiprows=2, usecols=range(1, 41)) > 0


def pairs(path, count):
    """The first and second faces of evenly spread pairs, and whether each pair is one person.

    `path` is an LFW pairs file, the CFP folder or an InsightFace .bin set.
    """
    dataset = open_dataset(Path(path))
    chosen = dataset.pairs[:: max(len(dataset.pairs) // count, 1)]

    def face(index):
        source = dataset.items[index].source
        rgb = read_picture(source).frames[0].rgb()
        if rgb.shape[:2] == (112, 112):
            return rgb
        found = faceveil.detect(rgb)
        largest = max(found, key=lambda face: face.box.size, default=None)
        return align(rgb, np.array(largest.landmarks)) if largest else resized(rgb)

    first, second = (np.stack(each(face, column)) for column in zip(*chosen, strict=True))
    same = [dataset.items[a].person == dataset.items[b].person for a, b in chosen]
    return first, second, np.array(same)


def hidden(faces, **options):
    """The decoded output files, their face reports, and the milliseconds that a face took."""
    hider = faceveil.Hider(aligned=True, **options)
    hider.hide(faces[0])
    start = time.perf_counter()

    def one(face):
        result = hider.hide(face)
        return read_picture(result.content).frames[0].rgb(), result.faces[0]

    outputs, reports = zip(*each(one, faces), strict=True)
    return np.stack(outputs), reports, 1000 * (time.perf_counter() - start) / len(faces)


def read(recogniser, faces):
    return np.stack(each(recogniser.read, faces))


def row(*cells):
    text = [f"{cell:.2f}" if isinstance(cell, float | np.floating) else str(cell) for cell in cells]
    print("|", " | ".join(text), "|", flush=True)
