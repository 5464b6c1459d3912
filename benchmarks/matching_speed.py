"""Search time and memory of large galleries, and the thesis's scores beside a SciPy loop."""

import argparse
import resource
import time
import warnings
from pathlib import Path

import numpy as np
from harness import load, unit

import faceveil
from faceveil.api.subjects import Subject
from faceveil.core.match_options import Searching
from faceveil.matching import thesis
from faceveil.matching.index import Index

BATCH, PROBES = 10_000, 200


def timed(work):
    start = time.perf_counter()
    return work(), 1000 * (time.perf_counter() - start)


def batch_of(number, length):
    """Random templates will do, since an exact scan takes as long whatever they hold."""
    return unit(np.random.default_rng(number).standard_normal((BATCH, length), np.float32))


def build(arguments):
    gallery = faceveil.Gallery(arguments.gallery, key=arguments.key)
    gallery.create()
    for number in range(arguments.entries // BATCH):
        rows = enumerate(batch_of(number, gallery.unlocked.stamp.length), number * BATCH)
        gallery.store([(str(n), Subject(None, bytes(16), [row])) for n, row in rows])


def search(arguments):
    """Half the probes are near an entry. The others are strangers, whose best match is close."""
    gallery = faceveil.Gallery(arguments.gallery, key=arguments.key)
    length = gallery.subjects.reader.length
    probes = batch_of(10**6, length)[:PROBES]
    probes[::2] = unit(probes[::2] + batch_of(0, length)[: PROBES // 2])

    def query(probe):
        return timed(lambda: gallery.identify([Subject(None, b"", [probe])], Searching())[0])

    print(f"first query, which loads the file: {query(probes[0])[1]:.0f} ms")
    results, times = zip(*map(query, probes), strict=True)
    print(
        f"query: median {np.median(times):.1f} ms, 99th percentile {np.quantile(times, 0.99):.1f}"
    )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    tables = (probes @ batch_of(n, length).T for n in range(arguments.entries // BATCH))
    scores, places = np.array([(table.max(1), table.argmax(1)) for table in tables]).swapaxes(0, 1)
    exact = scores.argmax(0) * BATCH + places[scores.argmax(0), np.arange(PROBES)]
    agree = exact == [int(result.candidates[0].label) for result in results]
    print(f"best match agrees with float32 search on unkeyed features: {agree.mean():.1%}")


def against_scipy(arguments):
    from scipy.spatial import distance

    from faceveil.matching.readers import DctReader

    faces = [load(path) for path in sorted(arguments.lfw.glob("*/*.jpg"))[:1001]]
    probe, *templates = (thesis.coefficient_vectors(thesis.prepared(face)) for face in faces)
    measures = (distance.cosine, distance.correlation, distance.cityblock)

    def loop():
        warnings.simplefilter("ignore")  # Of undefined scores.
        mine, every = probe.astype(float), (one.astype(float) for one in templates)
        pairs = (list(zip(mine, theirs, strict=True)) for theirs in every)
        return np.array([[[one(*p) for one in measures] for p in pair] for pair in pairs]).T

    scorer = thesis.Scorer(templates)
    expected, slow = timed(loop)
    expected[:2] = 1 - expected[:2]
    np.testing.assert_allclose(scorer.scores(probe), expected, atol=1e-5)
    fast = np.median([timed(lambda: scorer.scores(probe))[1] for _ in range(9)])
    print(f"thesis, 192 scores a pair: SciPy {slow:.0f} ms, ours {fast:.1f}, {slow / fast:.0f}x")
    features = np.array([DctReader().read(face) for face in faces])
    index = Index(features.shape[1])
    index.add(features[1:], np.arange(1000))
    slow, fast = (
        np.median([timed(work)[1] for _ in range(9)])
        for work in (
            lambda: [distance.cosine(features[0], one) for one in features[1:]],
            lambda: index.search(features[:1], 5),
        )
    )
    print(f"dct gallery, one cosine: SciPy {slow:.1f} ms, ours {fast:.3f}, {slow / fast:.0f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for run in (build, search):
        command = commands.add_parser(run.__name__)
        command.add_argument("gallery")
        command.add_argument("key", type=Path)
        command.add_argument("--entries", type=int, default=1_000_000)
        command.set_defaults(run=run)
    command = commands.add_parser("scipy")
    command.add_argument("lfw", type=Path)
    command.set_defaults(run=against_scipy)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
