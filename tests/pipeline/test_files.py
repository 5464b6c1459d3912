"""Where outputs go, and what a job refuses."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pictures import encoded, is_gone, opened, portrait, put, scenery, tree

from faceveil.pipeline import file_hider


def statuses(report="r.json"):
    return {f["input"]: f["status"] for f in json.loads(Path(report).read_text())["files"]}


def test_without_o_the_output_lies_beside_its_input(cli):
    put("album/a.b.JPG", format="JPEG")
    assert cli("hide", "album").code == cli("hide", "album/a.b.JPG").code == 0
    assert tree(".") == ["album.hidden/a.b.JPG", "album/a.b.JPG", "album/a.b.hidden.JPG"]


def test_content_decides_the_format_unless_the_output_is_named(cli):
    put("wrong.jpg", format="PNG")
    Path("out").mkdir()
    for output in ("out", "named.webp", "new/"):
        assert cli("hide", "wrong.jpg", "-o", output).code == 0
    formats = [opened(p).format for p in ("out/wrong.jpg", "named.webp", "new/wrong.jpg")]
    assert formats == ["PNG", "WEBP", "PNG"]
    assert "Create the folder" in cli("hide", "wrong.jpg", "-o", "missing").err


def test_a_folder_is_mirrored_and_other_files_are_listed_not_copied(cli):
    names = ["A.PNG", "a.png", "no suffix", "写真/Ünï (1) [x].jpeg", os.fsdecode(b"\xff/-b.png")]
    for name in names:
        put(Path("in", name), format="PNG")
    Path("in/notes.txt").write_text("BM is no bitmap")
    Path("in/._a.png").write_bytes(b"\0\5\x16\7")
    os.mkfifo("in/pipe.jpg")
    run = cli("hide", "in", "-o", "out", "--report", "r.json")
    assert (run.code, tree("out")) == (0, sorted(names))
    assert "Skipped: in/notes.txt" in run.err
    assert list(statuses().values()).count("skipped") == 3


def test_link_loops_and_an_output_inside_the_input(cli):
    put("in/z/a.png")
    put("elsewhere/b.png")
    for name, target in {"in/z/up": "..", "in/alias": "z", "in/far": "../elsewhere"}.items():
        Path(name).symlink_to(target)
    for _ in range(2):
        assert cli("hide", "in", "-o", "in/out", "--overwrite").code == 0
        assert tree("in/out") == ["far/b.png", "z/a.png"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["one/a.png", "two/a.png", "-o", "out"],
        ["one", "two", "-o", "out"],
        ["one", "-o", "out", "--aligned"],
        ["two", "-o", "out", "--report", "out/a.png"],
        ["two", "three", "-o", "out"],
    ],
)
def test_colliding_outputs_are_refused_before_any_work(cli, arguments):
    for name in ("one/a.png", "one/a.jpg", "two/a.png", "three/a.png/b.png"):
        put(name)
    run = cli("hide", *arguments, "--overwrite")
    assert (run.code, Path("out").exists()) == (2, False)
    assert "a.png" in run.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["in/a.png", "-o", "in/a.png"],
        ["in", "-o", "in"],
        ["in", "-o", "alias"],
        ["in/a.png", "-o", "soft.png"],
        ["in/a.png", "-o", "hard.png"],
        ["in/a.png", "--report", "in/a.png"],
        ["other.png", "-o", "in/a.png", "--keep", "in/a.png"],
    ],
)
def test_an_input_is_never_overwritten(cli, arguments):
    original = put("in/a.png").read_bytes()
    put("other.png")
    Path("alias").symlink_to("in")
    Path("soft.png").symlink_to("in/a.png")
    Path("hard.png").hardlink_to("in/a.png")
    run = cli("hide", *arguments, "--overwrite")
    assert (run.code, Path("in/a.png").read_bytes()) == (2, original)
    assert "inputs are never replaced" in run.err


def test_nothing_is_overwritten_unless_asked(cli):
    put("in/a.png"), put("in/b.png"), put("out/b.png", scenery())
    assert "--overwrite" in cli("hide", "in", "-o", "out").err
    assert tree("out") == ["b.png"]
    assert cli("hide", "in", "-o", "out", "--overwrite").code == 0
    assert is_gone(portrait(), opened("out/b.png"))


def test_bad_files_do_not_stop_the_rest(cli):
    put("in/good.png")
    Path("in/cut.jpg").write_bytes(encoded(portrait(), "JPEG")[:3000])
    Path("in/empty.png").touch()
    Path("in/gone.png").symlink_to("nowhere")
    run = cli("hide", "in", "-o", "out", "--report", "r.json")
    assert (run.code, tree("out")) == (1, ["good.png"])
    assert list(statuses().values()).count("failed") == 3
    assert "in/empty.png: is empty" in run.err


def test_a_picture_of_no_one_is_written_and_named_unless_strict(cli):
    put("in/face.png"), put("in/view.png", scenery())
    run = cli("hide", "in", "-o", "lax", "--report", "r.json")
    assert (run.code, statuses()["in/view.png"]) == (0, "no_face")
    assert "No face found: in/view.png" in run.err
    assert tree("lax") == ["face.png", "view.png"]
    assert (cli("hide", "in", "-o", "strict", "--strict").code, tree("strict")) == (1, ["face.png"])


def test_rename_leaves_no_name_in_the_output_or_the_report(cli):
    put("in/Secret Folder/Secret.Name", format="PNG"), put("in/Secret Folder/Secret.JPG")
    Path("in/Secret.txt").touch(), Path("in/Secret.png").touch()
    cli("hide", "in", "-o", "out", "--rename", "--report", "out/r.json")
    assert "secret" not in (" ".join(tree("out")) + Path("out/r.json").read_text()).lower()
    names = json.loads(Path("out.names.json").read_text())["names"]
    assert opened(Path("out", names["Secret Folder/Secret.JPG"])).format == "JPEG"
    assert opened(Path("out", names["Secret Folder/Secret.Name"])).format == "PNG"
    assert cli("hide", "in", "-o", "new", "--rename", "--mapping", "new/names.json").code == 2


def test_a_second_renamed_job_loses_no_name(cli):
    for name in ("a.png", "b.png"):
        assert cli("hide", put(name), "-o", "out", "--rename").code == 0
    assert sorted(json.loads(Path("out.names.json").read_text())["names"].values()) == tree("out")


@pytest.mark.parametrize("extra", [[], ["--rename"]])
def test_a_full_disk_is_survived_and_resumed(cli, monkeypatch, extra):
    def write_once(path, content, **options):
        if tree("out"):
            raise OSError(errno.ENOSPC, "No space left on device")
        real_write(path, content, **options)

    for name in "abc":
        put(f"in/{name}.png")
    command = ["hide", "in", "-o", "out", "--workers", 1, "--report", "r.json", *extra]
    with monkeypatch.context() as patch:
        real_write = file_hider.write_whole
        patch.setattr(file_hider, "write_whole", write_once)
        run = cli(*command)
    assert run.code == 1
    assert "No space left" in run.err
    (first,) = Path("out").iterdir()
    content = first.read_bytes()
    assert cli(*command, "--resume").code == 0
    assert (first.read_bytes(), len(tree("out"))) == (content, 3)
    assert list(statuses().values()) == ["written"] * 3


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_job_is_resumed(cli, stop):
    for index in range(30):
        put(f"in/{index}.jpg")
    command = ["hide", "in", "-o", "out", "--workers", "1"]
    # A shell's background jobs inherit an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    job = subprocess.Popen([sys.executable, "-m", "faceveil", *command], stderr=subprocess.DEVNULL)
    signal.signal(signal.SIGINT, before)
    while job.poll() is None and not list(Path("out").glob("*.jpg")):
        time.sleep(0.005)
    job.send_signal(stop)
    assert job.wait() == {signal.SIGKILL: -9, signal.SIGINT: 130}[stop]
    assert cli(*command, "--resume").code == 0
    assert tree("out") == tree("in")
    assert all(is_gone(portrait(), opened(path)) for path in Path("out").iterdir())


def test_resume_trusts_only_its_own_current_work(cli):
    put("in/a.png")
    command = ["hide", "in", "-o", "out", "--resume"]
    assert cli(*command, "--method", "blur").code == 0
    assert cli(*command).code == 2
    put("in/a.png", scenery())
    assert cli(*command, "--method", "blur").code == 0
    assert opened("out/a.png").size == scenery().size
    put("out/a.png")
    assert cli(*command, "--method", "blur").code == 2


def test_file_names_cannot_drive_the_terminal(cli):
    put("in/\x1b[2Jx.png", scenery())
    assert "\x1b" not in cli("hide", "in").err
