"""What holds for every method."""

from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import FACE, encoded, inside, is_gone, outside, portrait
from PIL import Image

import faceveil
from faceveil.core.settings import Covering, MethodName
from faceveil.faces.cover import cover_for

METHODS = get_args(MethodName)


def hider(method, **options):
    return faceveil.Hider(method=method, no_key=method == "frem", **options)


@pytest.mark.parametrize("method", METHODS)
def test_the_face_goes_and_the_rest_stays(method):
    source = np.array(portrait())
    result = hider(method).hide(source)
    assert (source == portrait()).all()
    assert is_gone(source, result.pixels)
    assert (source == result.pixels)[outside(source.shape)].all()
    assert [face.status for face in result.faces] == ["hidden"]


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_repeats_a_run(method):
    first, second = (hider(method, seed=5).hide(portrait()).content for _ in range(2))
    assert first == second


@pytest.mark.parametrize("method", ["decoy", "frem"])
def test_the_default_is_fresh_randomness(method):
    first, second = (hider(method, aligned=True).hide(portrait()).content for _ in range(2))
    assert first != second


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "box", [(-50, -50, 90, 90), (250, 280, 60, 60), (-9, -9, 999, 999), (5, 5, 2, 2)]
)
def test_boxes_may_cross_the_edge(method, box):
    source = np.random.default_rng(0).integers(256, size=(288, 256, 3), dtype=np.uint8)
    output = hider(method).hide(source, faces=[box]).pixels
    assert (source != output)[inside(box)].any(2).mean() > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_aligned_inputs_are_hidden_whole_as_png(method):
    face = portrait().crop((70, 60, 180, 190)).convert("L")
    result = hider(method, aligned=True).hide(encoded(face, "JPEG"))
    assert result.content.startswith(b"\x89PNG")
    assert is_gone(face, result.pixels, (0, 0, *face.size))


boxes = st.tuples(st.integers(-5, 70), st.integers(-5, 50), st.integers(8, 50), st.integers(8, 50))


@given(
    st.sampled_from(["decoy", "solid"]),
    st.lists(boxes, min_size=1, max_size=4),
    st.sampled_from([(1, "u1"), (2, "u1"), (3, "u1"), (4, "u1"), (1, "u2"), (4, "u2")]),
    st.sampled_from(["box", "ellipse"]),
    st.integers(0, 99),
)
def test_safe_methods_read_nothing_that_they_cover(method, faces, layout, shape, seed):
    rng, (channels, depth) = np.random.default_rng(seed), layout
    first, second = rng.integers(np.iinfo(depth).max, size=(2, 60, 80, channels), dtype=depth)
    covers = [cover_for(faceveil.Face(box), Covering(shape=shape)) for box in faces]
    visible = ~np.any([cover.mask(slice(0, 60), slice(0, 80)) for cover in covers], axis=0)
    second[visible] = first[visible]
    safe = hider(method, seed=seed, shape=shape)
    assert safe.hide(first, faces=faces).content == safe.hide(second, faces=faces).content


@pytest.mark.parametrize("colour", [(20, 20, 20), (240, 240, 240), (30, 60, 220)])
def test_the_decoy_suits_its_surroundings(colour):
    output = faceveil.hide(Image.new("RGB", (256, 288), colour), faces=[FACE], seed=0).pixels
    corner = output[FACE[1] - 15, FACE[0] - 12]
    assert corner.tolist() == pytest.approx(colour, rel=0.25, abs=6)
    assert (output[inside(FACE)].mean() < 70) == (max(colour) < 70)


@pytest.mark.parametrize("method", ["decoy", "mosaic"])
@pytest.mark.parametrize("side", [60, 900])
def test_cells_are_counted_across_the_face(method, side):
    ramp = np.broadcast_to(np.linspace(0, 255, side).astype("u1")[:, None], (side, side, 3))
    output = hider(method, cells=5, margin=0, seed=0).hide(ramp, faces=[(0, 0, side, side)]).pixels
    assert np.diff(output, axis=1).any((0, 2)).sum() == 4
