import json

import numpy as np
import pytest
from galleries import face, folders
from hypothesis import given
from hypothesis import strategies as st
from pictures import encoded, opened, portrait, psnr
from scipy.spatial import distance

from faceveil.dct import zigzag
from faceveil.matching import thesis
from faceveil.matching.thesis_trials import thresholds_from, trials

# Figures 3.4 and 3.6 of the thesis.
BLOCK = """162 162 162 163 165 162 155 160  162 162 162 163 165 162 155 160
    162 162 162 163 165 162 155 160  160 163 160 159 159 156 155 156
    155 158 159 157 163 158 159 156  156 156 156 155 158 157 159 158
    158 157 157 159 160 158 156 156  158 159 155 158 155 151 157 156"""
TRANSFORMED = """247.3750 6.2619 -5.8351 0.7143 4.1250 -5.4437 -0.6949 0.9123
    15.3306 3.8938 -4.7945 0.8608 2.3670 -4.7028 4.8982 -1.6560
    1.5491 1.5286 0.6919 -0.4326 3.1823 0.9709 0.4508 -2.3150
    -1.3976 -5.3607 -1.1326 1.8457 -1.5784 -0.0535 1.0039 2.0622
    -3.1250 2.2919 1.2853 -1.8988 -1.3750 0.4214 -3.1031 0.8073
    0.6060 2.6198 -0.0861 0.3733 0.4852 -0.1866 1.2182 -1.5752
    -0.5064 -1.4340 2.2008 -0.5673 0.1701 0.4124 -0.1919 -0.0379
    3.2734 -1.7293 -4.0723 1.4173 0.6948 -0.8212 1.0147 0.9472"""


def test_the_worked_example():
    grey = np.full((256, 256), 128, np.uint8)
    grey[:8, 8:16] = np.array(BLOCK.split(), int).reshape(8, 8)
    expected = np.array(TRANSFORMED.split(), float)
    assert thesis.transformed(grey)[1].ravel() == pytest.approx(expected, abs=1e-4)
    vectors = thesis.coefficient_vectors(grey)
    assert vectors.shape == (64, 1024)
    assert vectors[:, 1].tolist() == [15, 1, 1, 0, 0, -1] + [0] * 58
    assert np.count_nonzero(vectors) == 4


def test_zigzag_is_jpegs():
    rows, columns = zigzag(8)
    order = (rows * 8 + columns).tolist()
    assert order[:12] == [0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25]
    assert order[-6:] == [61, 54, 47, 55, 62, 63]


@given(st.integers(1, 100))
def test_tables_are_libjpegs(quality):
    saved = opened(encoded(portrait().reduce(16).convert("L"), "JPEG", quality=quality))
    assert thesis.quantisation_table(quality).ravel().tolist() == list(saved.quantization[0])


@pytest.mark.parametrize("quality", [10, 50, 100])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_scores_are_scipys_and_nan_where_undefined(quality):
    pictures = [face(0), face(1), np.full((9, 9, 3), 200, np.uint8), np.array(portrait())]
    templates = [thesis.coefficient_vectors(thesis.prepared(one), quality) for one in pictures]
    scorer = thesis.Scorer(templates)
    for probe in templates[2:]:
        pairs = [[(a * 1.0, b[n] * 1.0) for b in templates] for n, a in enumerate(probe)]
        measures = (distance.cosine, distance.correlation, distance.cityblock)
        expected = np.array([[[one(*pair) for pair in row] for row in pairs] for one in measures])
        expected[:2] = 1 - expected[:2]
        assert np.isnan(expected).any()
        np.testing.assert_allclose(scorer.scores(probe), expected, atol=1e-5)


def test_a_raw_template_shows_the_face():
    grey = thesis.prepared(np.array(portrait()))
    assert psnr(thesis.inverted(thesis.coefficient_vectors(grey)), grey) > 32


def test_the_variants():
    grey = np.zeros((256, 256), np.uint8)
    grey[19:22, 39:42] = 255
    made = thesis.variants(grey, np.random.default_rng(0))
    centres = {name: np.argwhere(one > 127).mean(0)[::-1] for name, one in made.items()}
    expected = {"translate": (140, 20), "rotate": (24.6, 37.3), "shear": (50, 40)}
    for name, centre in (expected | {"scale": (200, 100)}).items():
        assert centres[name] == pytest.approx(centre, abs=0.7)
    puzzle, plain = (thesis.coefficient_vectors(one) for one in (made["puzzle"], grey))
    assert not np.array_equal(puzzle, plain)
    assert np.array_equal(np.sort(puzzle), np.sort(plain))


def test_mean_and_mode_pass_over_undefined_scores():
    scores = np.array([[[4, np.nan, 1, 4], [3, 2, 1, np.nan], [np.nan] * 4]])
    np.testing.assert_equal(thresholds_from(scores)[:, 0], [[3, 2, np.nan], [4, 1, np.nan]])


def test_a_pair_must_pass_all_three_thresholds():
    templates = [thesis.coefficient_vectors(thesis.prepared(face(n // 2))) for n in range(6)]
    thresholds = np.broadcast_to(np.array([[-1, -1, 1e9], [-1, 2, 1e9]])[..., None], (2, 3, 64))
    for trial in trials(templates, np.arange(6) // 2, thresholds, 3, 1, np.random.default_rng(0)):
        assert trial.correct[:, 0].tolist() == [True, False]
        assert trial.strangers_passed[:, 0].tolist() == [1, 0]


def test_the_study(cli, tmp_path):
    folders("people", range(4), range(3))
    assert cli("study", "people", "-o", "study.json", "--draws", 2).code == 0
    figures = json.loads((tmp_path / "study.json").read_text())
    assert (figures["version"], figures["people"], figures["probes"]) == (1, 4, 6)
    assert figures["rank_1"]["correlation"][0] > 60
    assert figures["undefined"]["cosine"][0] == 0
    assert figures["thresholds"]["cosine"]["mean"][-1] is None
    assert cli("study", "people", "-o", "study.html", "--draws", 1).code == 0
    assert (tmp_path / "study.html").read_text().count("<img") == 10
    assert "several people" in cli("study", "people/person-0", "-o", "one.json").err
