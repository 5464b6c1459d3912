import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import played, record, scene
from pictures import ASTRONAUT

import faceveil
from faceveil.audit.many_frames import audit_videos
from faceveil.core.method import Declined, Hidden, Promise, Reading
from faceveil.faces.align import TEMPLATE
from faceveil.methods.cells import Grid
from faceveil.methods.plain import Mosaic

LOSSLESS = {"codec": "ffv1", "pix_fmt": "yuv444p"}


def hide_listed(cli, pictures, lefts, output, *options):
    faces = [{"box": [x, 40, 44, 56], "frame": n, "track": 1} for n, x in enumerate(lefts)]
    files = [{"file": "a.mkv", "faces": faces}]
    Path("l.json").write_text(
        json.dumps({"format": "faceveil-faces", "version": 1, "files": files})
    )
    record("a.mkv", pictures, **LOSSLESS)
    assert cli("hide", "a.mkv", "-o", output, "--faces", "l.json", *options).code == 0
    return played(output)


@pytest.mark.parametrize("method", ["decoy", "mosaic", "blur"])
def test_one_pattern_moves_with_the_face_whatever_the_face_does(cli, method):
    lefts = [40, 46, 60, 90]
    pictures = [scene((number % 2, x, 40)) for number, x in enumerate(lefts)]
    shown = hide_listed(cli, pictures, lefts, "b.mkv", "--method", method)
    covers = [frame[40:96, x : x + 44] for frame, x in zip(shown, lefts, strict=True)]
    assert covers[0].std() > 5
    assert all(np.array_equal(cover, covers[0]) for cover in covers)


def test_the_decoy_owes_nothing_to_the_face(cli):
    pictures = [scene((0, 60, 40))] * 2
    other = [picture.copy() for picture in pictures]
    for picture in other:
        picture[36:100, 56:108] = np.random.default_rng(0).integers(0, 255, (64, 52, 3))
    first = hide_listed(cli, pictures, [60, 60], "b.mkv", "--seed", 1)
    assert np.array_equal(first, hide_listed(cli, other, [60, 60], "c.mkv", "--seed", 1))


@pytest.mark.parametrize("fault", ["declined", "unsafe once saved"])
def test_a_face_that_its_method_cannot_protect_keeps_the_decoy(tmp_path, monkeypatch, fault):
    def hide(self, regions):
        promise = Promise(1, lambda face: Reading(False), protects=True, landmarks=TEMPLATE / 112)
        return [
            Declined("No.") if fault == "declined" else Hidden(r.source, promise) for r in regions
        ]

    source = record(tmp_path / "a.mkv", [scene((0, 60, 40))] * 2, **LOSSLESS)
    faceveil.hide_files(source, tmp_path / "decoy.mkv", seed=1)
    monkeypatch.setattr(Mosaic, "hide", hide)
    report = faceveil.hide_files(source, tmp_path / "b.mkv", seed=1, method="mosaic")
    assert [face.status for face in report.files[0].faces] == ["fallback"]
    assert np.array_equal(played(tmp_path / "b.mkv"), played(tmp_path / "decoy.mkv"))


def test_frem_is_refined_once_and_stays_readable_after_encoding(tmp_path):
    pictures = [scene((0, 60 + 5 * n, 50), size=(256, 208), scale=0.9) for n in range(5)]
    source, output = record(tmp_path / "a.mp4", pictures), tmp_path / "b.mp4"
    (track,) = faceveil.hide_files(source, output, method="frem", no_key=True).files[0].faces
    assert (track.status, track.readable, track.last_frame) == ("hidden", True, 4)
    assert all(faceveil.verify(frame, ASTRONAUT).match for frame in played(output)[::4])


@pytest.fixture(scope="module")
def swaying(tmp_path_factory):
    places = np.random.default_rng(0).uniform(0, 9, (20, 2))
    pictures = [scene((0, 30 + x, 30 + y), size=(144, 144), scale=0.7) for x, y in places]
    return record(tmp_path_factory.mktemp("audit") / "a.mp4", pictures), pictures


def test_the_audit_undoes_a_mosaic_made_in_each_frame_and_counts_a_missed_one(swaying, tmp_path):
    source, pictures = swaying
    grid = Grid.spaced(8, (0, 0), 144, 144)
    covered = [grid.drawn(grid.means(picture)) for picture in pictures]
    covered[0] = pictures[0]
    covered = [cv2.resize(p, (288, 288), interpolation=cv2.INTER_NEAREST) for p in covered]
    audit = audit_videos([source], [record(tmp_path / "b.mp4", covered)])
    (attack,) = audit.figures["many_frames"]
    assert audit.verdict == "leaks"
    assert audit.figures["videos"][0]["first_uncovered"] == [0]
    assert attack["merged"] > audit.figures["threshold"] > attack["one_frame"]
    assert not audit.faces
    assert json.loads(audit.to_json())["videos"][0]["frames"] == 20


@pytest.mark.parametrize(
    ("method", "verdict"), [("decoy", "no leak found"), ("mosaic", "inconclusive")]
)
def test_merging_gains_nothing_from_our_covers(swaying, method, verdict):
    audit = audit_videos([swaying[0]], settings=faceveil.Settings(method=method, seed=0))
    (attack,) = audit.figures["many_frames"]
    assert audit.verdict == verdict
    assert attack["control_merged"] > audit.figures["threshold"] > attack["merged"]
