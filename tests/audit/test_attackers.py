"""Each attacker must break a method that is known to be weak, and fail on one that is not."""

import numpy as np
import pytest
import torch

import faceveil
from faceveil.audit import key_recovery
from faceveil.audit.attackers import Attackers
from faceveil.audit.evidence import Evidence
from faceveil.audit.findings import TOLERANCE, advantage
from faceveil.audit.likeness import psnr
from faceveil.audit.samples import Sample
from faceveil.audit.scores import Trial
from faceveil.audit.subject import Subject
from faceveil.core.arrays import unit
from faceveil.networks.samples import blends

FACES = blends()[:48]
SUBJECT = Subject(faceveil.Settings(), True, True, ())


def attackers(hide, effort=0.5):
    decoy = faceveil.Hider(aligned=True)
    samples = []
    for face in FACES:
        hidden, blank = hide(face), np.zeros((32, 32, 3), np.uint8)
        samples.append(Sample(face, hidden, hidden, decoy.hide(face).pixels, blank, hide(face)))
    evidence = Evidence(samples, Trial(np.arange(len(FACES)), True), SUBJECT.judges(None))
    return Attackers(evidence, False, effort, torch.device("cpu"))


def method(name, **options):
    hider = faceveil.Hider(method=name, aligned=True, **options)
    return lambda face: hider.hide(face).pixels


def leaks(attack):
    return advantage(attack, 1).low > TOLERANCE


@pytest.fixture(scope="module")
def on_a_mosaic():
    return attackers(method("mosaic", cells=14))


@pytest.fixture(scope="module")
def on_open_frem():
    return attackers(method("frem", no_key=True, threshold=0.5))


@pytest.mark.parametrize("name", ["comparisons", "trained_reader", "unet"])
def test_a_mosaic_is_broken(on_a_mosaic, name):
    assert all(map(leaks, getattr(on_a_mosaic, name)()))


def test_restorers_break_a_mosaic(on_a_mosaic):
    *_, restore = on_a_mosaic.all(SUBJECT.restorers())
    assert [leaks(attack) for attack in restore()] == [True] * 3


def test_frem_without_a_key_is_read_and_inverted(on_open_frem):
    assert leaks(on_open_frem.recognisers()[-1])
    assert leaks(on_open_frem.inversion()[0])


def test_a_recogniser_that_nothing_was_made_for_reads_a_light_blur():
    judge, _ = attackers(method("mosaic", cells=28)).recognisers()
    assert "builtin-judge" in judge.name
    assert leaks(judge)


def test_the_unet_undoes_a_negative():
    (attack,) = attackers(lambda face: 255 - face).unet()
    mean = FACES.mean(0).astype(np.uint8)
    gains = [
        psnr(a, face) - psnr(mean, face) for a, face in zip(attack.recovered, FACES, strict=True)
    ]
    assert np.mean(gains) > 2


def rotated_population(spread):
    rng = np.random.default_rng(0)
    people = np.arange(1200) // 2
    plain = unit(
        (rng.exponential(size=(600, 16)) - 1)[people] * spread + rng.normal(0, 0.1, (1200, 16))
    )
    return Trial(people, False), plain @ np.linalg.qr(rng.normal(size=(16, 16)))[0], plain


def test_principal_axes_undo_a_rotation_of_uneven_features():
    found = dict(key_recovery.by_principal_axes(*rotated_population(0.7 ** np.arange(16))))
    assert found[8].accuracy() > 85


def test_known_pairs_give_a_rotation_away_gradually():
    curve = dict(key_recovery.by_known_pairs(*rotated_population(1)))
    assert curve[1].accuracy() < curve[4].accuracy() < curve[16].accuracy()
    assert curve[128].accuracy() > 99
