import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from faceveil.audit.likeness import ms_ssim, psnr, ssim
from faceveil.audit.scores import Trial, mean_interval, unlinkability, verification
from faceveil.core.arrays import unit
from faceveil.networks.samples import portraits

RNG = np.random.default_rng(0)
SAME = np.arange(20_000) % 2 == 0


def test_verification_agrees_with_theory_and_sees_both_tails():
    scores = RNG.normal(size=len(SAME)) + 2 * SAME
    assert verification(scores, SAME) == pytest.approx(100 * stats.norm.cdf(1), abs=1)
    assert verification(-scores, SAME) < 51
    assert verification(-scores, SAME, two_sided=True) > 83


def test_unlinkability_runs_from_0_to_1():
    mated, strangers = RNG.normal(size=(2, 5000))
    assert unlinkability(mated, strangers) < 0.05
    assert unlinkability(mated + 20, strangers) > 0.95


def test_copies_of_one_person_do_not_narrow_an_interval():
    values = RNG.normal(size=40)
    once = mean_interval(values, np.arange(40))
    assert mean_interval(values.repeat(9), np.arange(40).repeat(9)) == pytest.approx(once)
    assert once[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


@given(st.lists(st.integers(1, 5), min_size=30, max_size=60))
def test_mates_are_other_photos_of_one_person_and_halves_share_nobody(photos):
    people = np.arange(len(photos)).repeat(photos)
    trial = Trial(people, own_photo=False)
    has_mate = trial.mates >= 0
    assert (has_mate == (np.array(photos)[people] > 1)).all()
    assert (people[trial.mates] == people)[has_mate].all()
    assert (trial.mates != np.arange(len(people))).all()
    assert not set(people[trial.halves == 0]) & set(people[trial.halves == 1])


def test_a_constant_probe_is_at_chance_and_a_perfect_one_is_first():
    gallery = unit(RNG.normal(size=(400, 32)))
    trial = Trial(np.arange(400), own_photo=True)
    assert trial.scores(gallery[:1].repeat(400, 0), gallery).auc.value == pytest.approx(
        0.5, abs=0.01
    )
    perfect = trial.scores(gallery, gallery)
    assert (perfect.rank_1, perfect.accepted([0.001])[0]) == (100, 1)


def test_picture_measures():
    face, other = portraits()
    assert psnr(face // 2, face // 2 + 8) == pytest.approx(30.07, abs=0.01)
    assert ssim(face, face) == ms_ssim(face, face) == pytest.approx(1)
    assert ssim(face, other) == pytest.approx(0.1527, abs=1e-3)  # As scikit-image gives it.
