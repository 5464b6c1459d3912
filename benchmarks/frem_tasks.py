"""The FreM paper's Tables 3, 4, 5 and 10, and what outputs without identity still carry.

A network is NAME or FILE, and then takes its description from descriptions/ if one is there.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import sets
import torch

import faceveil
from faceveil.audit.learners import read_identities
from faceveil.audit.scores import Trial, centred
from faceveil.core.arrays import unit
from faceveil.faces.align import resized
from faceveil.networks.network import open_model
from faceveil.networks.predictions import readouts
from faceveil.networks.recogniser import Recogniser

TABLE_10 = {
    "identity": (0.86, 2.74, 2.98, 4.06),
    "age": (1.02, 1.81, 3.17, 4.26),
    "expression": (1.28, 2.65, 1.57, 3.72),
    "attributes": (0.95, 2.68, 3.13, 3.03),
    "all four": (0.88, 1.82, 1.77, 3.09),
}


class Reader:
    def __init__(self, model, task):
        described = Path(__file__).parent / "descriptions" / f"{Path(model).stem}.toml"
        self.model, self.task, self.name = model, task, Path(model).stem
        self.description = described if described.exists() else None
        self.network = open_model(model, self.description)

    def answers(self, faces):
        readout, outputs = (
            readouts(self.network, self.task)[0],
            sets.each(self.network.features, faces),
        )
        if self.task == "age":
            return np.array([readout.years(row[readout.span]) for row in outputs])
        return np.squeeze([readout.answer(row) for row in outputs])


def hide(faces, readers, **options):
    tasks = [reader.task for reader in readers]
    networks = {
        "model": [r.model for r in readers],
        "description": [r.description for r in readers],
    }
    return sets.hidden(faces, method="frem", task=tasks, **networks, **options)


def compare(reader, faces, score, published):
    """`score` takes the reader's answers, and gives the table's figures."""
    sets.row("the paper: original, hidden", *published)
    sets.row(f"{reader.name}: {len(faces)} originals", *score(reader.answers(faces)))
    for label, options in (("default", {}), ("--paper", {"paper": True})):
        outputs, reports, cost = hide(faces, [reader], **options)
        missed = sum(not report.readable for report in reports)
        sets.row(label, *score(reader.answers(outputs)), f"{missed} missed", f"{cost:.0f} ms")


def table_3(given):
    faces, years = sets.utkface(given.utkface, given.count)

    def score(ages):
        return np.abs(ages - years).mean(), 100 * (np.abs(ages - years) <= 5).mean()

    print(
        "MAE and CS. MORPH II: not run; name its files AGE_ANYTHING.jpg and give it as --utkface."
    )
    compare(Reader(given.age[0], "age"), faces, score, ["4.49, 71.0", "4.77, 68.5"])


def table_4(given):
    faces, classes = sets.raf(given.raf, given.count)
    print("Accuracy. FERPlus: not run; sort it into RAF-DB's folders and give it as --raf.")
    reader = Reader(given.expression, "expression")
    compare(reader, faces, lambda answers: [100 * (answers == classes).mean()], [85.95, 83.02])


def table_5(given):
    faces, numbers = sets.celeba_hq(given.celeba_hq, given.count)
    labels, reader = sets.attributes(given.labels)[numbers], Reader(given.attributes, "attributes")
    compare(reader, faces, lambda answers: [100 * (answers == labels).mean()], [90.35, 88.80])


def table_10(given):
    faces, _ = sets.celeba_hq(given.celeba_hq, given.count)
    models = ["builtin", given.age[0], given.expression, given.attributes]
    readers = list(map(Reader, models, TABLE_10))
    layers = [readers[0].network, *(reader.network.task_layer() for reader in readers[1:])]
    clean = [unit(np.stack(sets.each(layer.features, faces))) for layer in layers]
    print("Distance between unit task-layer features, centred on the originals' mean.")
    for name, chosen in zip(TABLE_10, [*([reader] for reader in readers), readers], strict=True):
        outputs, distances = hide(faces, chosen, paper=True)[0], []
        for layer, own in zip(layers, clean, strict=True):
            read = unit(np.stack(sets.each(layer.features, outputs)))
            gaps = unit(read - own.mean(0)) - unit(own - own.mean(0))
            distances.append(np.linalg.norm(gaps, axis=1).mean())
        sets.row(name, *distances, "the paper", *TABLE_10[name])


def transfer(given):
    """The last --age network is never refined against."""
    faces, years = sets.utkface(given.utkface, given.count)
    *chosen, stranger = [Reader(model, "age") for model in given.age]

    def score(label, outputs):
        ages = stranger.answers(outputs)
        sets.row(label, np.abs(ages - years).mean(), np.corrcoef(ages, years)[0, 1])

    sets.row(f"Read by {stranger.name}", "MAE", "Correlation")
    sets.row("always the median age", np.abs(years - np.median(years)).mean())
    score("originals", faces)
    with tempfile.TemporaryDirectory() as folder:
        faceveil.mean_face(given.utkface, mean := Path(folder, "mean.png"))
        for count in range(1, len(chosen) + 1):
            names = " and ".join(reader.name for reader in chosen[:count])
            score(f"for {names}", hide(faces, chosen[:count])[0])
            score("the same from one mean face", hide(faces, chosen[:count], mean_face=mean)[0])
    faces, classes = sets.raf(given.raf, given.count)
    reader, smiling = Reader(given.attributes, "attributes"), 31
    outputs = hide(faces, [Reader(given.expression, "expression")])[0]
    for label, pictures in (("originals", faces), ("expression outputs", outputs)):
        smiles = reader.answers(pictures)[:, smiling]
        balanced = (smiles[classes == 3].mean() + 1 - smiles[classes != 3].mean()) / 2
        sets.row(f"happy or not, by another network's Smiling, on {label}", 100 * balanced)


def anonymity(given):
    """One attacker learns from the outputs, and the other from the kept answers alone."""
    first, second, same = sets.pairs(given.lfw, given.count)
    faces, people = np.r_[first[same], second[same]], np.tile(np.arange(same.sum()), 2)
    readers = [Reader(given.age[0], "age"), Reader(given.expression, "expression")]
    outputs, recogniser = hide(faces, readers)[0], Recogniser(faceveil.Settings())
    identities, trial = sets.read(recogniser, faces), Trial(people, own_photo=False)
    years, classes = (reader.answers(faces) for reader in readers)
    bumps = np.exp(-(((years.round()[:, None] - np.arange(0, 90, 5)) / 6) ** 2))
    pixels = np.array([resized(face, 16, 16).ravel() / 255 for face in outputs])
    attackers = {
        "the outputs": np.c_[pixels, sets.read(recogniser, outputs)],
        "the kept answers": np.c_[bumps, np.eye(7)[classes.astype(int)]],
    }
    for name, clues in attackers.items():
        read, cpu = np.zeros_like(identities), torch.device("cpu")
        for half in (trial.halves == 0, trial.halves == 1):
            read[half] = read_identities(clues[~half], identities[~half], clues[half], 2, cpu)
        scores = trial.scores(centred(read, trial.halves), centred(identities, trial.halves))
        sets.row(
            f"trained on {name}",
            scores.accuracy(True),
            "AUC {:.3f} ({:.3f} to {:.3f})".format(*scores.auc),
        )


def main():
    jobs = {"3": table_3, "4": table_4, "5": table_5, "10": table_10}
    jobs |= {"transfer": transfer, "anonymity": anonymity}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=jobs)
    parser.add_argument("--age", nargs="+", default=["builtin-age"])
    for name in ("expression", "attributes", "utkface", "raf", "celeba-hq", "labels", "lfw"):
        parser.add_argument(f"--{name}")
    parser.add_argument("--count", type=int, default=500)
    given = parser.parse_args()
    for table in given.tables:
        print(f"Table {table}")
        jobs[table](given)


if __name__ == "__main__":
    main()
