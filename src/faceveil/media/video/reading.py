"""A video file's main picture stream, frame by frame."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from faceveil.core.arrays import Pixels
from faceveil.core.errors import PictureError
from faceveil.core.runtime import core_count
from faceveil.media.limits import MAX_VIDEO_PIXELS
from faceveil.media.picture import upright
from faceveil.media.video.containers import NAMES, container_of
from faceveil.media.video.damage import Losses, damaged, require_whole

_STILL = Disposition.attached_pic | Disposition.timed_thumbnails
# EXIF's orientations, by the signs in the display matrix.
DISPLAY_SIGNS = {
    1: (1, 0, 0, 1),
    2: (-1, 0, 0, 1),
    3: (-1, 0, 0, -1),
    4: (1, 0, 0, -1),
    5: (0, 1, 1, 0),
    6: (0, 1, -1, 0),
    7: (0, -1, -1, 0),
    8: (0, -1, 1, 0),
}
_BT601 = 5
_BOTTOM_FIELD_FIRST = (3, 5)
_CONVERTIBLE_MATRICES = (1, 4, 7, 9)  # The others are BT.601, or are taken for it.
_MOST_THREADS = 4  # Each holds frames of its own.

# PyAV 18, the last for Python 3.11, would refuse tags that are not UTF-8. Later ones take them.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
)


class Video:
    """Making one decodes the first frame. Each walk through the frames opens the file anew."""

    def __init__(self, path: Path) -> None:
        if (kind := container_of(path)) is None:
            raise PictureError(f"is not a supported video. Give an {NAMES} file.")
        self.path, self.container = path, kind
        self._status = path.stat()
        require_whole(path, kind)
        with self.opened() as (source, stream):
            if (first := next(source.decode(stream), None)) is None:
                raise damaged("it holds no frame")
            self.codec: str = stream.codec_context.codec.canonical_name
            self.time_base: Fraction = stream.time_base
            self.rate = _likely_rate(stream)
            self.aspect: Fraction = stream.sample_aspect_ratio or Fraction(1)  # Of one pixel.
            seconds = (source.duration or 0) / 1e6
            self.expected_frames: int = stream.frames or round(seconds * self.rate)
            is_bottom_first = stream.codec_context.field_order in _BOTTOM_FIELD_FIRST
            self.fields = ("bff" if is_bottom_first else "tff") if first.interlaced_frame else None
            self.has_sound = bool(source.streams.audio)
            self.extras = _extras(source, stream, first)
        self.first = first
        self.orientation = _orientation(first)
        stored = first.width, first.height
        self.size: tuple[int, int] = stored[::-1] if self.orientation >= 5 else stored
        self.matrix = first.colorspace if first.colorspace in _CONVERTIBLE_MATRICES else _BT601
        self._reformatter = VideoReformatter()

    @property
    def has_changed(self) -> bool:
        now = self.path.stat()
        return (now.st_size, now.st_mtime_ns) != (self._status.st_size, self._status.st_mtime_ns)

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, Any]]:
        """PyAV's container and main stream."""
        try:
            # With the format named and the path absolute, FFmpeg opens no playlist and no address.
            name, demuxer = str(self.path.absolute()), self.container.demuxer
            with av.open(name, format=demuxer, **_LENIENT_TAGS) as source:
                yield source, _main_stream(source)
        except av.FFmpegError as error:
            raise damaged(str(error.strerror).lower()) from error

    def frames(self, sound: Callable[[Any], None] | None = None) -> Iterator[Any]:
        """PyAV's frames, with rising timestamps. `sound` hears the audio packets between them."""
        with self.opened() as (source, stream):
            losses = Losses(source, stream, self.container)
            clock = _Clock(max(round(1 / (self.rate * self.time_base)), 1))
            for packet in source.demux():
                losses.hear(packet)
                if packet.stream.index == stream.index:
                    for frame in packet.decode():
                        frame.pts = clock.time_of(frame)
                        if frame.is_corrupt:
                            raise damaged(f"the frame at {frame.time:.1f} s cannot be decoded")
                        yield frame
                elif sound and packet.stream.type == "audio" and packet.size:
                    sound(packet)
            losses.finish()

    def rgb(self, frame: Any) -> Pixels:
        """Upright, at 8 bits and at the first frame's size. For one thread at a time."""
        rgb = self._reformatter.reformat(
            frame, self.first.width, self.first.height, "rgb24", self.matrix, threads=1
        )
        return np.ascontiguousarray(upright(rgb.to_ndarray(), self.orientation))


class _Clock:
    """Keeps each timestamp, and mends those that are missing, repeated or start over."""

    def __init__(self, step: int) -> None:
        self._step, self._offset = step, 0
        self._last: int | None = None

    def time_of(self, frame: Any) -> int:
        given: int | None = frame.best_effort_timestamp
        if self._last is None:
            time = given or 0
        elif given is None:
            time = self._last + self._step
        elif (time := given + self._offset) <= self._last:
            starts_over = time < self._last - 4 * self._step
            time = self._last + (self._step if starts_over else 1)
            self._offset = time - given if starts_over else self._offset
        self._last = time
        return time


def _main_stream(source: Any) -> Any:
    moving = [stream for stream in source.streams.video if not stream.disposition & _STILL]
    if not moving:
        raise PictureError("holds no video stream. Check that it is the right file.")
    stream = max(moving, key=lambda one: bool(one.disposition & Disposition.default))
    if (decoder := stream.codec_context) is None:
        raise PictureError("uses a codec that PyAV cannot decode. Export it as H.264.")
    if decoder.width * decoder.height > MAX_VIDEO_PIXELS:
        raise PictureError(
            f"has frames of {decoder.width}x{decoder.height}, and the limit is "
            f"{MAX_VIDEO_PIXELS // 10**6} megapixels. Scale it down."
        )
    decoder.thread_type, decoder.thread_count = "AUTO", min(core_count(), _MOST_THREADS)
    # H.264 marks its damaged frames, and would also stop at the faulty notes of many cameras.
    strictness = "crccheck" if decoder.name == "h264" else "crccheck+explode"
    decoder.options = {"max_pixels": str(MAX_VIDEO_PIXELS), "err_detect": strictness}
    return stream


def _likely_rate(stream: Any) -> Fraction:
    """A recording without a fixed rate often declares its clock's rate instead."""
    rates = (stream.guessed_rate, stream.average_rate)
    return next((rate for rate in rates if rate and rate < 1000), Fraction(30))


def _orientation(frame: Any) -> int:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    return max(DISPLAY_SIGNS, key=lambda turn: float(np.dot(DISPLAY_SIGNS[turn], (a, b, c, d))))


def _extras(source: Any, main: Any, first: Any) -> list[str]:
    """What the file holds besides its picture and sound, in words."""
    words = {"video": "other video streams", "subtitle": "subtitles", "attachment": "attachments"}
    found = [
        "cover art" if stream.disposition & _STILL else words.get(stream.type, "data tracks")
        for stream in source.streams
        if stream.index != main.index and stream.type != "audio"
    ]
    tags = [name.lower() for holder in (source, *source.streams) for name in holder.metadata]
    present = {
        "subtitles": first.side_data.get("A53_CC") is not None,
        "chapters": source.chapters(),
        "location": any("location" in name or "gps" in name for name in tags),
        "transparency": "alpha_mode" in tags or any(c.is_alpha for c in first.format.components),
    }
    return list(dict.fromkeys(found + [name for name, is_there in present.items() if is_there]))
