import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from clips import box_of, decoded, hidden_in, played, record, seconds, walk
from hypothesis import given
from hypothesis import strategies as st
from pictures import is_gone, psnr

import faceveil
from faceveil.core.settings import Covering
from faceveil.media.picture import upright
from faceveil.media.video.reading import DISPLAY_SIGNS, Video, _Clock
from faceveil.media.video.seeking import VideoFrames
from faceveil.pipeline.video.patterns import Pattern

WALK = walk(6)
BOXES = [box_of(0, 40 + 3 * number, 40) for number in range(6)]
NTSC = Fraction(30_000, 1001)
KINDS = {
    "a.mp4": ("libx264", "aac"),
    "a.mov": ("libx264", "pcm_s16le"),
    "a.mkv": ("ffv1", "flac"),
    "a.webm": ("libvpx-vp9", "libopus"),
    "a.avi": ("mpeg4", "libmp3lame"),
    "a.mpg": ("mpeg1video", "mp2"),
    "a.ts": ("libx264", "aac"),
}


def heard(path):
    with av.open(str(path)) as file:
        parts = list(file.decode(audio=0))
    return parts[0].time, np.hstack([part.to_ndarray() for part in parts])


@pytest.mark.parametrize("name", KINDS)
def test_each_container_keeps_its_frames_times_and_sound(cli, name):
    codec, sound = KINDS[name]
    record(name, WALK, codec, sound=sound, rate=NTSC)
    output = name.replace("a.", "b.")
    assert cli("hide", name, "-o", output, "--keep-audio").code == 0
    assert all(hidden_in(played(name), output, BOXES))
    assert seconds(output) == seconds(name)
    assert psnr(played(name)[3][:, 160:], played(output)[3][:, 160:]) > 36
    (old_start, old), (new_start, new) = heard(name), heard(output)
    assert new_start == pytest.approx(old_start, abs=0.001)
    assert np.array_equal(old, new)


def test_a_varying_rate_is_kept_or_refused(cli):
    times = [0, 33, 91, 117, 507, 1533]
    record("a.mp4", WALK, times=times, time_base=Fraction(1, 1000))
    for output in ("b.mp4", "b.webm"):
        cli("hide", "a.mp4", "-o", output)
        assert seconds(output) == [Fraction(time, 1000) for time in times]
    record("a.mkv", WALK, times=times, time_base=Fraction(1, 1000))
    refused = cli("hide", "a.mkv", "-o", "b.avi")
    assert refused.code == 1
    assert "varying frame rate" in refused.err


@pytest.mark.parametrize("output", ["b.mp4", "b.mkv", "b.webm"])
def test_odd_sizes_and_wide_pixels_are_kept(cli, output):
    pictures = [picture[:143, :255] for picture in WALK]
    record("a.mp4", pictures, pix_fmt="yuv444p", sample_aspect_ratio=Fraction(4, 3))
    cli("hide", "a.mp4", "-o", output)
    assert all(hidden_in(pictures, output, BOXES))
    with av.open(output) as file:
        assert file.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


@pytest.mark.parametrize("orientation", DISPLAY_SIGNS)
def test_every_way_up(cli, orientation):
    """FFmpeg's own description of the eight ways is a turn and then a mirror."""
    turn, mirror = {
        1: (0, 0),
        2: (0, 1),
        3: (2, 0),
        4: (2, 1),
        5: (3, 1),
        6: (3, 0),
        7: (1, 1),
    }.get(orientation, (1, 0))
    stored = [np.rot90(picture[:, ::-1] if mirror else picture, -turn) for picture in WALK[:2]]
    record("a.mp4", stored, prepare=lambda _, s: s.set_display_rotation(90 * turn, bool(mirror)))
    assert psnr(VideoFrames("a.mp4")[1], WALK[1]) > 30
    for output in ("b.mp4", "b.mkv"):
        cli("hide", "a.mp4", "-o", output)
        shown = decoded(output)[1].to_ndarray(format="rgb24")
        shown = upright(shown, orientation) if output == "b.mp4" else shown
        assert np.array_equal(shown, VideoFrames(output)[1])
        assert is_gone(WALK[1], shown, BOXES[1])
        assert psnr(shown[:, 160:], WALK[1][:, 160:]) > 30


def test_depth_colour_tags_and_light_levels_are_kept(cli):
    tags = {"color_primaries": 9, "color_trc": 16, "colorspace": 9, "color_range": 1}
    light = "master-display=G(8500,39850)B(6550,2300)R(35400,14600)WP(15635,16450)L(10000000,50)"
    options = {"preset": "ultrafast", "x265-params": f"log-level=none:{light}:max-cll=900,300"}
    record("a.mp4", WALK, "libx265", pix_fmt="yuv420p10le", options=options, **tags)
    cli("hide", "a.mp4", "-o", "b.mp4")
    old, new = decoded("a.mp4")[0], decoded("b.mp4")[0]
    assert new.format.name == "yuv420p10le"
    assert {name: getattr(new, name) for name in tags} == tags
    assert bytes(new.side_data["MASTERING_DISPLAY_METADATA"]) == bytes(
        old.side_data["MASTERING_DISPLAY_METADATA"]
    )
    assert struct.unpack("2I", bytes(new.side_data["CONTENT_LIGHT_LEVEL"])) == (900, 300)
    assert all(hidden_in(played("a.mp4"), "b.mp4", BOXES))


@pytest.mark.parametrize(
    ("codec", "samples"), [("mjpeg", "yuvj422p"), ("png", "rgba"), ("png", "gray")]
)
def test_other_samples_keep_their_colours(cli, codec, samples):
    record("a.mov", WALK[:2], codec, pix_fmt=samples)
    cli("hide", "a.mov", "-o", "b.mov", "--method", "solid")
    old, new = played("a.mov")[1], played("b.mov")[1]
    assert psnr(old[:, 160:], new[:, 160:]) > 36
    assert new[50:90, 50:80].max() < 8


@pytest.mark.parametrize("first_field", ["tff", "bff"])
def test_interlacing_keeps_its_field_order(cli, first_field):
    graph = av.filter.Graph()
    source = graph.add_buffer(None, 256, 144, "yuv420p", time_base=Fraction(1, 25))
    graph.link_nodes(
        source, graph.add("setfield", first_field), graph.add("buffersink")
    ).configure()
    with av.open("a.mpg", "w") as file:
        stream = file.add_stream("mpeg2video", 25, {"flags": "+ildct"}, width=256, height=144)
        for number, picture in enumerate(WALK):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p")
            frame.pts = number
            graph.push(frame)
            file.mux(stream.encode(graph.pull()))
        file.mux(stream.encode())
    for output in ("b.mpg", "b.ts"):
        cli("hide", "a.mpg", "-o", output, "--codec", "h264" if output == "b.ts" else "auto")
        assert Video(Path(output)).fields == first_field


@pytest.mark.parametrize("size", [(2, 2), (1, 1), (600, 6), (18, 300)])
def test_a_single_tiny_frame(cli, size):
    record("a.mkv", [np.full((*size, 3), 90, np.uint8)], "ffv1", pix_fmt="yuv444p")
    assert cli("hide", "a.mkv", "-o", "b.mp4").code == 0
    assert played("b.mp4")[0].shape == (*size, 3)


def test_all_but_the_picture_is_dropped_and_named(cli):
    def extras(file, stream):
        file.metadata.update(location="+48.85+002.29/", title="Jane at home")
        stream.metadata["title"] = "Jane's camera"
        file.add_attachment("jane.txt", "text/plain", b"Jane's notes")
        second = file.add_stream("libx264", 25, width=256, height=144)
        file.mux(second.encode(av.VideoFrame.from_ndarray(WALK[0], "rgb24")) + second.encode())

    record("a.mkv", WALK, sound="flac", prepare=extras)
    said = cli("hide", "a.mkv", "-o", "b.mkv").err
    for words in ("sound", "--keep-audio", "other video streams", "attachments", "location"):
        assert words in said
    with av.open("b.mkv") as file:
        assert [stream.type for stream in file.streams] == ["video"]
    content = Path("b.mkv").read_bytes()
    assert b"Jane" not in content
    assert b"48.85" not in content


def test_codec_and_quality_are_options(cli, tmp_path):
    record("a.mp4", WALK)
    for quality in (20, 95):
        cli("hide", "a.mp4", "-o", f"{quality}.mp4", "--quality", quality)
    assert (tmp_path / "95.mp4").stat().st_size > 2 * (tmp_path / "20.mp4").stat().st_size
    for codec in ("av1", "ffv1"):
        cli("hide", "a.mp4", "-o", f"{codec}.mkv", "--codec", codec)
        with av.open(f"{codec}.mkv") as file:
            assert file.streams.video[0].codec_context.codec.canonical_name == codec
    assert np.array_equal(played("ffv1.mkv")[2][:, 160:], played("a.mp4")[2][:, 160:])
    assert "--codec vp9 or av1" in cli("hide", "a.mp4", "-o", "b.webm", "--codec", "h264").err


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mpg"])
def test_any_frame_can_be_had_by_number(tmp_path, name):
    pictures = [np.full((32, 32, 3), number, np.uint8) for number in range(0, 240, 2)]
    path = record(tmp_path / name, pictures, KINDS[name][0], gop_size=20)
    frames, expected = VideoFrames(path), played(path)
    assert (len(frames), frames.seconds(50)) == (120, 2)
    for number in (100, 3, 3, 4, 119, 19, 20, 0):
        assert np.array_equal(frames[number], expected[number])


@given(st.lists(st.none() | st.integers(-500, 500), min_size=2, max_size=30))
def test_timestamps_always_rise_and_sound_ones_stay(given_times):
    clock = _Clock(10)
    times = [clock.time_of(type("F", (), {"best_effort_timestamp": t})) for t in given_times]
    assert (np.diff(times) > 0).all()
    if None not in given_times and (np.diff(given_times) > 0).all():
        assert times == given_times


@given(
    st.tuples(st.floats(-60, 120), st.floats(-60, 90), st.floats(2, 70), st.floats(2, 70)),
    st.sampled_from([(1, 1), (1, 2), (2, 1), (2, 2)]),
    st.sampled_from(["box", "ellipse"]),
)
def test_a_pattern_replaces_the_face_in_every_plane(box, steps, shape):
    luma = np.zeros((81, 101), np.uint8)
    planes = [luma, *(luma[:: steps[0], :: steps[1]].copy() for _ in range(2))]
    pattern = Pattern([np.full((9, 9), 200, np.uint8)] * 3, faceveil.Box(2, 2, 5, 5), None)
    pattern.draw(planes, faceveil.Face(box), Covering(shape=shape))
    x, y, width, height = box
    for plane, (down, across) in zip(planes, [(1, 1), steps, steps], strict=True):
        rows, columns = (np.indices(plane.shape) + 0.5) * np.array([down, across])[:, None, None]
        inside = (y < rows) & (rows < y + height) & (x < columns) & (columns < x + width)
        assert (plane[inside] == 200).all()
