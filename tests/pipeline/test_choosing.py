"""--keep, --only and the size limits."""

import numpy as np
import pytest
from pictures import ASTRONAUT, FACE, HOPPER, SECOND_FACE, couple, is_gone, portrait, put, scenery

import faceveil


def gone(**options):
    output = faceveil.hide(couple(), **options).pixels
    return [is_gone(couple(), output, box) for box in (FACE, SECOND_FACE)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"keep": ASTRONAUT}, [False, True]),
        ({"keep": [HOPPER]}, [True, False]),
        ({"keep": [ASTRONAUT, HOPPER]}, [False, False]),
        ({"only": [ASTRONAUT]}, [True, False]),
        ({"only": [ASTRONAUT, HOPPER]}, [True, True]),
        ({"min_face": 200}, [False, False]),
        ({"max_face": 50}, [False, False]),
        ({"min_face": 50, "max_face": 200}, [True, True]),
    ],
)
def test_who_stays_visible(options, expected):
    assert gone(**options) == expected


@pytest.mark.parametrize("options", [{"keep": ASTRONAUT}, {"only": HOPPER}])
def test_a_face_too_small_to_recognise_is_hidden(options):
    assert [f.status for f in faceveil.hide(portrait().reduce(5), **options).faces] == ["hidden"]


def test_a_look_alike_of_a_kept_person_is_hidden():
    twins = np.hstack([portrait(), np.array(portrait())[:, ::-1]])
    assert sorted(f.status for f in faceveil.hide(twins, keep=ASTRONAUT).faces) == [
        "hidden",
        "kept",
    ]


@pytest.mark.parametrize(
    ("photo", "cause"), [(scenery, "no clear face"), (couple, "several people")]
)
def test_an_unclear_reference_stops_the_job(cli, photo, cause):
    run = cli("hide", put("a.png"), "--keep", put("who.png", photo()))
    assert run.code == 2
    assert f"who.png: shows {cause}" in run.err
