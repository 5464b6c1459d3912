"""The review's calls, without a browser."""

import os
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import (
    FACE,
    HOPPER,
    SECOND_FACE,
    couple,
    encoded,
    frames,
    is_gone,
    opened,
    portrait,
    put,
    scenery,
    tree,
)
from server.scenes import clip_frames, moved, moving, put_clip

import faceveil
from faceveil.core.settings import MethodName
from faceveil.pipeline.finding import Listed
from faceveil.server.review.marks import Mark, as_listed, video_marks


def marks(client, file=0, frame=0):
    """Those in the frame, from the left."""
    boxes = client.get(f"/review/files/{file}/frames/{frame}/boxes").json()
    found = [m for m in client.get(f"/review/files/{file}/marks").json() if str(m["id"]) in boxes]
    return sorted((m | {"box": boxes[str(m["id"])]} for m in found), key=lambda m: m["box"])


def edit(client, mark, file=0, frame=0, **changes):
    return client.patch(f"/review/files/{file}/marks/{mark['id']}", json={"frame": frame} | changes)


def draw(client, box, file=0, frame=0):
    answer = client.post(f"/review/files/{file}/marks", json={"box": box, "frame": frame})
    return {"id": answer.raise_for_status().json()}


def export(client, overwrite=False, **look):
    client.post("/review/export", params={"overwrite": overwrite}, json=look).raise_for_status()
    return client.settled()["notice"]


def test_the_page_needs_the_token_or_its_one_ticket(review):
    client, bare = review(), {"Authorization": ""}
    client.access.ticket = "once"
    assert client.get("/", headers=bare).status_code == 401
    assert client.get("/review/state", headers=bare).status_code == 401
    page = client.get("/?ticket=once", headers=bare, follow_redirects=True)
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert page.is_success
    assert client.get("/?ticket=once", headers=bare).status_code == 401
    assert client.get("/page/..%2Froutes.py", headers=bare).status_code == 404
    methods = client.get("/review/setup").json()["methods"]
    assert [method["name"] for method in methods if method["effect"]] == list(get_args(MethodName))


def test_edits_are_undone_saved_and_found_again(review):
    put("album/two.png", couple())
    client = review("album")
    left, right = marks(client)
    edit(client, right, hide=False)
    client.delete(f"/review/files/0/marks/{left['id']}")
    assert len(marks(client)) == 1
    for way, count in [("undo", 2), ("redo", 1), ("undo", 2)]:
        client.post(f"/review/history/{way}")
        assert len(marks(client)) == count
    assert [mark["hide"] for mark in marks(review("album"))] == [True, False]
    export(client)
    faceveil.hide_files("album", "again", faces="album.faces.json")
    for folder in ("album.hidden", "again"):
        (output,) = frames(f"{folder}/two.png")
        assert [is_gone(couple(), output, box) for box in (FACE, SECOND_FACE)] == [True, False]


def test_the_options_that_made_the_first_marks_do_not_overrule_the_user(review):
    put("two.png", couple())
    client = review("two.png", keep=[HOPPER], min_face=500)
    for mark in marks(client):
        assert not mark["hide"]
        edit(client, mark, hide=True)
    export(client, method="solid")
    preview = client.get("/review/files/0/frames/0/after/screen").content
    for output in (frames("two.hidden/two.png")[0], frames(preview)[0]):
        assert all(is_gone(couple(), output, box) for box in (FACE, SECOND_FACE))


def test_a_changed_or_new_file_is_never_exported_on_old_marks(review):
    for name in ("a", "b"):
        put(f"album/{name}.png", scenery(256, 288))
    client = review("album")
    draw(client, [5, 5, 20, 20])
    assert export(client)["title"] == "Exported 2 of 2 files"
    put("album/a.png")
    put("album/new.png")
    assert "a.png has changed" in export(client)["lines"][-1]
    assert tree("album.hidden") == ["b.png"]
    os.utime("album.faces.json", (1, 1))
    assert "another program" in edit(client, marks(client)[0], hide=False).text
    assert marks(client)[0]["hide"]


def test_a_file_that_is_newer_than_the_list_is_searched_again(review):
    put("a.png", scenery(256, 288))
    draw(review("a.png"), [5, 5, 20, 20])
    put("a.png")
    os.utime("a.faces.json", (1, 1))
    assert [mark["is_by_hand"] for mark in marks(review("a.png"))] == [True, False]


def test_nothing_of_the_users_is_overwritten_unasked(review):
    put("album/a.png")
    put("album/b.png", scenery())
    theirs = put("album.hidden/a.png", scenery()).read_bytes()
    client = review("album")
    assert export(client)["is_problem"]
    assert Path("album.hidden/a.png").read_bytes() == theirs
    assert not export(client, overwrite=True)["is_problem"]
    assert "is an input" in export(review("album", output=Path("album")), True)["lines"][0]
    Path("album.faces.json").rename("album/a.faces.json")
    with pytest.raises(faceveil.UsageError, match="saving would drop"):
        review("album/a.png")


def test_dropped_files_get_safe_names_and_are_deleted(review):
    client = review()
    for name in ("../../up.png", "../../UP.png", "", "é" * 400 + ".png"):
        client.post("/review/files", params={"name": name}, content=encoded(portrait(), "PNG"))
    client.post("/review/files?name=notes.txt", content=b"text")
    assert [file["concern"] for file in client.settled()["files"]] == ["none"] * 4 + ["failed"]
    assert export(client)["title"] == "Exported 4 of 5 files"
    names = ["_.._UP (2).png", "_.._up.png", "dropped", "é" * 75 + ".png"]
    assert tree(".") == ["dropped.faces.json", *(f"dropped.hidden/{name}" for name in names)]
    client.session.close()
    assert not client.session.dropped.exists()


def test_a_person_is_kept_in_photos_and_video_and_one_undo_hides_them_again(review):
    put("album/a.jpg", opened(HOPPER))
    put("album/b.png", moving(0))
    put_clip("album/c.mkv", [moving(frame) for frame in range(3)])
    client = review("album")
    client.post(f"/review/files/0/marks/{marks(client)[0]['id']}/person?frame=0")
    assert "3 more files" in client.settled()["notice"]["title"]
    export(client)
    outputs = [frames("album.hidden/b.png")[0], *clip_frames("album.hidden/c.mkv")]
    for output, frame in zip(outputs, (0, 0, 1, 2), strict=True):
        gone = [is_gone(moving(frame), output, moved(box, frame)) for box in (FACE, SECOND_FACE)]
        assert gone == [True, False]
    client.post("/review/history/undo")
    assert [file["visible"] for file in client.settled()["files"]] == [0, 0, 0]


def test_a_whole_track_is_corrected_at_once(review):
    put_clip("clip.mkv", [moving(frame, portrait()) for frame in range(4)])
    client = review("clip.mkv")
    before = [marks(client, frame=frame)[0] for frame in range(4)]
    x, y, width, height = before[1]["box"]
    edit(client, before[1], frame=1, box=[x, y + 30, width, height], whole=True)
    shifts = [marks(client, frame=f)[0]["box"][1] - before[f]["box"][1] for f in range(4)]
    assert np.allclose(shifts, 30, atol=3)
    assert edit(client, before[1], box=[9000, 0, 20, 20]).status_code == 422
    assert edit(client, before[1], frame=4, hide=False).status_code == 404


def test_a_box_drawn_on_an_animation_covers_every_frame(review):
    put("a.png", scenery(), save_all=True, append_images=[scenery().rotate(180)], duration=50)
    client = review("a.png")
    draw(client, [40, 40, 30, 30], frame=1)
    export(client, method="solid")
    assert [frame[40:70, 40:70, :3].max() for frame in frames("a.hidden/a.png")] == [0, 0]


FRAMES = st.integers(0, 9)
BOXES = st.builds(faceveil.Box, *[st.integers(2, 90).map(float)] * 4)


@given(
    st.lists(
        st.tuples(st.sampled_from(["place", "shift", "span"]), FRAMES, FRAMES, BOXES), max_size=6
    )
)
def test_what_the_page_shows_is_what_the_saved_list_hides(steps):
    mark, size = Mark((faceveil.Face((9, 9, 20, 20), frame=4),), 0, 9), (100, 100)
    for kind, one, other, box in steps:
        frame = min(max(one, mark.first), mark.last)
        if kind == "span":
            mark = mark.spanning(min(one, other), max(one, other))
        else:
            mark = mark.placed(frame, box) if kind == "place" else mark.shifted(frame, box, size)
    (read,) = video_marks(as_listed([mark], Listed(size=size, frames=10)), size, 10)
    assert (read.first, read.last) == (mark.first, mark.last)
    for frame in range(mark.first, mark.last + 1):
        assert np.allclose(read.at(frame).box, mark.at(frame).box, rtol=1e-3, atol=0.11)
