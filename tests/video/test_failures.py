import json
from pathlib import Path

import av
import numpy as np
import pytest
from clips import backdrop, record, walk
from pictures import put, tree

import faceveil
from faceveil.core.errors import PictureError
from faceveil.media.video.reading import Video

FILES = {
    "a.mp4": {"muxing": {"movflags": "+faststart"}},
    "a.mov": {},
    "a.mkv": {"muxing": {"cluster_time_limit": "100"}},
    "a.webm": {"codec": "libvpx-vp9"},
    "a.avi": {"codec": "mpeg4"},
    "a.mpg": {"codec": "mpeg2video"},
    "a.ts": {},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "log-level=none"}},
}


def noise(name):
    pictures = np.random.default_rng(0).integers(0, 255, (30, 48, 64, 3), np.uint8)
    return Path(record(name, pictures, gop_size=5, **FILES[name]))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["cut", "hole"])
def test_a_damaged_file_is_refused_and_leaves_nothing(cli, name, harm):
    content = (path := noise(name)).read_bytes()
    middle, width = len(content) // 2 + 7, len(content) // 8
    rest = b"" if harm == "cut" else bytes(width) + content[middle + width :]
    path.write_bytes(content[:middle] + rest)
    result = cli("hide", name)
    assert result.code == 1
    assert f"{name}: is a damaged video" in result.err
    assert tree(".") == [name]


def test_a_long_still_and_data_after_the_end_are_no_damage(tmp_path):
    for name in ("a.mkv", "a.mp4"):
        path = record(tmp_path / name, walk(4), times=[0, 1, 200, 201], gop_size=2)
        path.write_bytes(path.read_bytes() + b"\xff\x12 a phone's own notes" * 90)
        assert len(list(Video(path).frames())) == 4


def test_a_playlist_with_a_videos_name_is_not_followed(cli):
    record("real.mp4", walk(2))
    Path("a.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    result = cli("hide", "a.mp4", "-o", "b.mp4")
    assert result.code == 1
    assert "is not a supported picture or video" in result.err


def test_sound_alone_and_huge_frames_are_refused(tmp_path, monkeypatch):
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        voice = file.add_stream("flac", 8000, layout="mono")
        part = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        part.rate, part.pts = 8000, 0
        file.mux(voice.encode(part) + voice.encode())
    with pytest.raises(PictureError, match="no video stream"):
        Video(tmp_path / "a.mkv")
    monkeypatch.setattr("faceveil.media.video.reading.MAX_VIDEO_PIXELS", 1000)
    with pytest.raises(PictureError, match="has frames of 256x144"):
        Video(record(tmp_path / "b.mkv", walk(2)))


@pytest.mark.parametrize("can_be_nameless", [True, False])
def test_ctrl_c_while_writing_leaves_nothing(tmp_path, monkeypatch, can_be_nameless):
    def interrupt(done, total):
        if total == 10 and done == 8:
            raise KeyboardInterrupt

    if not can_be_nameless:
        monkeypatch.delattr("os.O_TMPFILE", raising=False)
    with pytest.raises(KeyboardInterrupt):
        faceveil.Hider().hide_files(record(tmp_path / "a.mp4", walk(10)), progress=interrupt)
    assert tree(tmp_path) == ["a.mp4"]


def test_videos_share_a_folders_job_with_photos(cli):
    put("in/a.jpg")
    record("in/jane.mp4", walk(2))
    record("in/empty.mkv", [backdrop()] * 2)
    Path("in/code.ts").write_text("let x = 1;\n" * 99)
    command = ["hide", "in", "-o", "out", "--rename", "--strict", "--report", "r.json"]
    assert cli(*command).code == 1
    assert sorted(Path(name).suffix for name in tree("out")) == [".jpg", ".mp4"]
    counts = json.loads(Path("r.json").read_text())["counts"]
    assert counts == {"written": 2, "withheld": 1, "skipped": 1}
    (output,) = Path("out").glob("*.mp4")
    written = output.stat().st_mtime_ns
    assert "Wrote 2 of 3 files" in cli(*command, "--resume").err
    assert output.stat().st_mtime_ns == written


def test_a_video_and_a_picture_do_not_turn_into_each_other(cli):
    assert cli("hide", record("a.mp4", walk(2)), "-o", "b.jpg").code == 2
    assert cli("hide", put("a.jpg"), "-o", "b.mp4").code == 2
