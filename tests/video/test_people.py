import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import box_of, hidden_in, played, record, scene, walk
from pictures import ASTRONAUT, HOPPER, encoded, portrait, scenery

import faceveil

SIZE, SCALE = (384, 160), 0.7


def stage(*heads):
    return scene(*heads, size=SIZE, scale=SCALE)


def gone(pictures, person, lefts, top=40):
    return hidden_in(pictures, "b.mkv", [box_of(person, x, top, SCALE) for x in lefts])


@pytest.mark.parametrize("option", [("--keep", ASTRONAUT), ("--only", HOPPER)])
def test_the_right_person_stays_visible_through_a_crossing(cli, option):
    first = list(range(20, 301, 20))
    pictures = [stage((0, x, 40), (1, 320 - x, 44)) for x in first]
    cli("hide", record("a.mkv", pictures), "-o", "b.mkv", *option)
    assert all(gone(pictures, 1, [320 - x for x in first], 44))
    kept = gone(pictures, 0, first)
    assert not any(kept[:3] + kept[-2:])


def test_someone_who_takes_a_kept_persons_place_for_one_frame_is_hidden(cli):
    pictures = [stage((int(number == 3), 100, 40)) for number in range(7)]
    cli("hide", record("a.mkv", pictures), "-o", "b.mkv", "--keep", ASTRONAUT)
    assert gone(pictures, 0, [100] * 7) == [number == 3 for number in range(7)]


def test_a_dissolve_into_someone_else_ends_hidden(cli):
    one, other = stage((0, 100, 40)), stage((1, 101, 42))
    pictures = [cv2.addWeighted(one, 1 - n / 11, other, n / 11, 0) for n in range(12)]
    cli("hide", record("a.mkv", pictures), "-o", "b.mkv", "--keep", ASTRONAUT)
    hidden = gone(pictures, 0, [100] * 12)
    assert not hidden[0]
    assert all(hidden[8:])


@pytest.fixture
def listed(cli):
    pictures = [stage((0, 20 + x, 40), (1, 250 + x, 40)) for x in range(6)]
    cli("detect", record("a.mkv", pictures), "-o", "faces.json")
    document = json.loads(Path("faces.json").read_text())

    def hide(*options):
        Path("faces.json").write_text(json.dumps(document))
        return cli("hide", "a.mkv", "-o", "b.mkv", "--faces", "faces.json", *options)

    return pictures, document["files"][0], hide


def test_one_edit_leaves_a_whole_track_visible(listed):
    pictures, entry, hide = listed
    assert [track["track"] for track in entry["tracks"]] == [1, 2]
    entry["tracks"][0]["hide"] = False
    entry["faces"][2]["hide"] = True
    hide("--report", "report.json")
    assert gone(pictures, 0, range(20, 26)) == [number == 2 for number in range(6)]
    assert all(gone(pictures, 1, range(250, 256)))
    faces = json.loads(Path("report.json").read_text())["files"][0]["faces"]
    spans = [(f["track"], f["frame"], f["last_frame"], f["status"]) for f in faces]
    assert sorted(spans) == [
        (1, 0, 1, "kept"),
        (1, 2, 2, "hidden"),
        (1, 3, 5, "kept"),
        (2, 0, 5, "hidden"),
    ]


def test_boxes_drawn_by_hand_are_joined_up(listed):
    _, entry, hide = listed
    entry["faces"] = [
        {"box": [100, 40, 20, 20], "frame": 1, "track": 7},
        {"box": [220, 40, 20, 20], "frame": 4, "track": 7},
        {"box": [150, 120, 20, 20]},
    ]
    hide("--method", "solid")
    shown = played("b.mkv")
    assert [frame[50, 150].max() < 10 for frame in shown] == [n == 2 for n in range(6)]
    assert all(frame[130, 160].max() < 10 for frame in shown)


@pytest.mark.parametrize(("field", "cause"), [("frames", "has 6 frames"), ("width", "is 384x160")])
def test_a_list_for_another_video_is_refused(listed, field, cause):
    _, entry, hide = listed
    entry[field] = 5
    assert cause in hide().err
    assert not Path("b.mkv").exists()


def test_a_video_is_searched_as_well_when_boxes_come_from_another_tool(cli):
    Path("boxes.csv").write_text("file,x,y,width,height\na.mkv,200,100,20,20\n")
    cli(
        "hide", record("a.mkv", walk(3)), "-o", "b.mkv", "--faces", "boxes.csv", "--method", "solid"
    )
    assert all(f[70, 65].max() < 10 and f[110, 210].max() < 10 for f in played("b.mkv"))


def test_a_face_that_ever_reaches_the_size_range_is_hidden_throughout(cli):
    scales = np.linspace(0.4, 0.7, 8)
    pictures = [scene((0, 60, 30), scale=scale) for scale in scales]
    boxes = [box_of(0, 60, 30, scale) for scale in scales]
    cli("hide", record("a.mkv", pictures), "-o", "b.mkv", "--min-face", 65)
    assert all(hidden_in(pictures, "b.mkv", boxes))
    cli("hide", "a.mkv", "-o", "c.mkv", "--min-face", 120)
    assert not any(hidden_in(pictures, "c.mkv", boxes))


def test_plain_boxes_leave_further_pages_to_be_searched():
    content = encoded(scenery(256, 288), "TIFF", save_all=True, append_images=[portrait()])
    faces = faceveil.hide(content, faces=[(5, 5, 20, 20)]).faces
    assert [(face.frame, face.origin) for face in faces if face.box.size > 20] == [(1, "detected")]


def test_python_lists_a_videos_faces_with_their_tracks(tmp_path):
    faces = faceveil.detect(record(tmp_path / "a.mp4", walk(3)))
    assert [(face.frame, face.track) for face in faces] == [(0, 1), (1, 1), (2, 1)]
    with pytest.raises(faceveil.PictureError, match="is a video"):
        faceveil.hide(tmp_path / "a.mp4")
