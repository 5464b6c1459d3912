"""People for gallery tests: the shipped blends, each of which is a different aligned face."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
from pictures import put
from PIL import Image

from faceveil.core.arrays import unit
from faceveil.keys import Key
from faceveil.matching.keying import Keying
from faceveil.matching.local import GalleryFile
from faceveil.matching.records import Stamp
from faceveil.networks.samples import blends

_blends = cache(blends)


def face(person, photo=0):
    """Later photos are moved, darker and grainy."""
    pixels = np.roll(_blends()[person], photo, 1) * (1 - 0.07 * photo)
    grain = np.random.default_rng([person, photo]).normal(0, 2 * bool(photo), pixels.shape)
    return (pixels + grain).clip(0, 255).astype(np.uint8)


def folders(root, people, photos=(0,)):
    for person in people:
        for photo in photos:
            put(Path(root, f"person-{person}/{photo}.png"), Image.fromarray(face(person, photo)))
    return Path(root)


def rows(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


def random_features(count, seed=0, length=20):
    return unit(np.random.default_rng(seed).normal(size=(count, length)))


def keeper_at(path, length=20):
    """A gallery file with its stamp and keying, for tests that need no faces."""
    keeper, keying = GalleryFile(Path(path)), Keying(Key(bytes(32)), length)
    return keeper, keeper.create(Stamp("model", "test", keying.fingerprint, length)), keying


def entries_of(keying, features, label=str):
    return [keying.entry(label(n), row.tobytes()[:16], row) for n, row in enumerate(features)]
