"""Writes a video from samples, timestamps and listed tags, so that it inherits nothing else."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import av.filter
import numpy as np
from av.video.reformatter import VideoReformatter

from faceveil.core.arrays import Pixels
from faceveil.core.errors import PictureError
from faceveil.core.runtime import core_count
from faceveil.core.settings import Settings
from faceveil.media.picture import upright
from faceveil.media.video.containers import AVI, Container
from faceveil.media.video.display_size import PLACEHOLDER, set_display_size
from faceveil.media.video.encoders import ENCODERS, codec_for, depth_of, light_levels, samples_for
from faceveil.media.video.reading import DISPLAY_SIGNS, Video

Planes = list[Pixels]  # Brightness and the two colour differences, each with two axes.
_LIMITED_RANGE, _FULL_RANGE = 1, 2
_BT601_TAG = 6
_MOST_THREADS = 8
_TIME_TOLERANCE = Fraction(1, 500)  # Matroska rounds to milliseconds.
_MUXER_OPTIONS = {
    "mp4": {"movflags": "+faststart"},
    "mov": {"movflags": "+faststart"},
    "vob": {"preload": "0", "avoid_negative_ts": "disabled"},
    "matroska": {"write_crc32": "0"},
    "mpegts": {"mpegts_copyts": "1"},
}


def planes_of(frame: Any) -> Planes:
    kind = np.dtype(np.uint16 if depth_of(frame) > 8 else np.uint8)
    return [
        np.frombuffer(plane, kind).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def _delay(packet: Any, seconds: Fraction, time_base: Fraction) -> None:
    scale, ticks = packet.time_base / time_base, seconds / time_base
    times = (None if t is None else round(t * scale + ticks) for t in (packet.pts, packet.dts))
    packet.pts, packet.dts = times
    packet.duration, packet.time_base = round((packet.duration or 0) * scale), time_base


class VideoWriter:
    """Making one checks that the container can hold the codec, and writes nothing."""

    def __init__(self, video: Video, target: Container, settings: Settings) -> None:
        self._video, self._target, self._settings = video, target, settings
        self._codec = codec_for(video, target, settings)
        first = video.first
        # Where players would ignore the flag, the samples are turned instead.
        self._flag = video.orientation if target.has_rotation else 1
        self._turn = 1 if target.has_rotation else video.orientation
        self._size = (first.width, first.height) if target.has_rotation else video.size
        self._samples = samples_for(first, ENCODERS[self._codec], self._turn >= 5)
        self._is_rgb = first.format.is_rgb or first.format.has_palette
        is_full = first.color_range == _FULL_RANGE and not self._is_rgb
        self._range = _FULL_RANGE if is_full else _LIMITED_RANGE
        # These count whole frames from the first one.
        self._is_on_grid = target is AVI or self._codec in ("mpeg2", "mpeg4")
        self._time_base = 1 / video.rate if self._is_on_grid else video.time_base
        self._start = (first.best_effort_timestamp or 0) * video.time_base * self._is_on_grid
        self._aspect = 1 / video.aspect if self._turn >= 5 else video.aspect
        self._states_aspect = target.demuxer == "matroska" and self._aspect != 1
        can_interlace = ENCODERS[self._codec].interlaces and self._turn == 1
        self._fields = video.fields if can_interlace else None
        self._reformatter = VideoReformatter()

    @property
    def dropped(self) -> list[str]:
        """What the source has and the output will lack, in words."""
        video = self._video
        is_shallower = depth_of(video.first) > 8 and self._samples.endswith("p")
        losses = {
            "sound (--keep-audio keeps it)": video.has_sound and not self._settings.keep_audio,
            f"depth over 8 bits ({self._codec} has no more)": is_shallower,
            "the interlacing flag": video.fields and not self._fields,
        }
        return [name for name, is_lost in losses.items() if is_lost] + video.extras

    def as_planes(self, rgb: Pixels) -> Planes:
        """A picture in the output's colours and depth, with every plane at full size."""
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
        whole = "yuv444" + self._samples[len("yuv444") :]
        return [plane.copy() for plane in planes_of(self._converted(frame, whole, frame))]

    def _converted(self, frame: Any, samples: str, like: Any) -> Any:
        if (frame.format.name.replace("yuvj", "yuv"), frame.width, frame.height) == (
            samples,
            like.width,
            like.height,
        ) and frame.planes[0].line_size > 0:
            return frame
        matrix = self._video.matrix
        return self._reformatter.reformat(
            frame,
            like.width,
            like.height,
            samples,
            matrix,
            matrix,
            None,
            None,
            self._range,
            threads=1,
        )

    def write(self, path: Path, paint: Callable[[int, Any, Planes], None]) -> int:
        """Returns the number of frames.

        `paint` gets each one's number, its source and its upright planes, which it may change.
        """
        count, spans = 0, dict[int, int]()
        with self._output(path) as (output, stream, sound):

            def encode(frame: Any) -> None:
                with self._explained():
                    if frame is not None and self._fields:
                        self._field_marker.push(frame)
                        frame = self._field_marker.pull()
                    for packet in stream.encode(frame):
                        packet.duration = spans.pop(packet.pts, packet.duration)
                        if self._is_on_grid and self._target is not AVI:
                            _delay(packet, self._start, self._video.time_base)
                        output.mux(packet)

            # Each frame waits for the next, which says how long it is shown.
            waiting = None
            for count, source in enumerate(self._video.frames(sound), 1):
                frame = self._fresh(source)
                paint(count - 1, source, [upright(plane, self._flag) for plane in planes_of(frame)])
                if waiting is not None:
                    spans[waiting.pts] = frame.pts - waiting.pts
                    encode(waiting)
                waiting = frame
                spans[frame.pts] = round(source.duration * self._video.time_base / self._time_base)
            encode(waiting)
            encode(None)
        if self._states_aspect:
            set_display_size(path, self._size, self._aspect)
        return count

    def _fresh(self, source: Any) -> Any:
        """A decoded frame carries captions and other side data, which encoders would pass on."""
        frame = av.VideoFrame(self._size[0], self._size[1], self._samples)
        old = planes_of(self._converted(source, self._samples, self._video.first))
        for plane, samples in zip(planes_of(frame), old, strict=True):
            plane[...] = upright(samples, self._turn)
        ticks = (source.pts * self._video.time_base - self._start) / self._time_base
        if abs(ticks - round(ticks)) * self._time_base > _TIME_TOLERANCE:
            raise PictureError(
                f"has a varying frame rate, which {self._codec} in {self._target.name} "
                "cannot keep. Save it as h264 in .mp4 or .mkv."
            )
        frame.pts, frame.time_base = round(ticks), self._time_base
        self._tag(frame)
        return frame

    @cached_property
    def _field_marker(self) -> Any:
        """Only a filter can say which field of a frame comes first."""
        graph = av.filter.Graph()
        (width, height), samples = self._size, av.VideoFormat(self._samples)
        source = graph.add_buffer(None, width, height, samples, time_base=self._time_base)
        graph.link_nodes(source, graph.add("setfield", self._fields), graph.add("buffersink"))
        graph.configure()
        return graph

    def _tag(self, tagged: Any) -> None:
        first = self._video.first
        tagged.color_primaries, tagged.color_trc = first.color_primaries, first.color_trc
        tagged.colorspace = _BT601_TAG if self._is_rgb else first.colorspace
        tagged.color_range = self._range if self._is_rgb else first.color_range

    @contextmanager
    def _output(self, path: Path) -> Iterator[tuple[Any, Any, Callable[[Any], None] | None]]:
        options = dict(_MUXER_OPTIONS.get(self._target.muxer, {}))
        output = av.open(str(path.absolute()), "w", self._target.muxer, container_options=options)
        try:
            with self._video.opened() as (source, _), self._explained():
                stream = self._add_picture(output)
                voices = source.streams.audio if self._settings.keep_audio else ()
                copies = {voice.index: self._add_sound(output, voice) for voice in voices}
                if self._settings.keep_metadata and "creation_time" in source.metadata:
                    output.metadata["creation_time"] = source.metadata["creation_time"][:32]
                output.start_encoding()

            def copy(packet: Any) -> None:
                if self._target is AVI and self._video.container is not AVI:
                    _delay(packet, -self._start, packet.time_base)
                packet.stream = copies[packet.stream_index]
                with self._explained():
                    output.mux(packet)

            yield output, stream, copy if copies else None
            with self._explained():
                output.close()
        finally:
            with suppress(av.FFmpegError):
                output.close()

    def _add_picture(self, output: Any) -> Any:
        os.environ.setdefault("SVT_LOG", "1")  # Its only way to be quiet.
        encoder = ENCODERS[self._codec]
        options = encoder.settings(self._settings.quality)
        if self._codec == "hevc":
            options["x265-params"] += light_levels(self._video.first)
        if self._target is AVI:  # It has no way to say that frames are out of order.
            options["bf"] = "0"
        if self._fields:
            options["flags"] = options.get("flags", "") + "+ildct+ilme"
            options |= {"x264-params": f"{self._fields}=1"} if self._codec == "h264" else {}
        stream = output.add_stream(
            encoder.library, self._video.rate, options, time_base=self._time_base
        )
        context = stream.codec_context
        (context.width, context.height), context.pix_fmt = self._size, self._samples
        context.thread_type = "AUTO"
        context.thread_count = min(core_count() * 3 // 2, _MOST_THREADS)
        self._tag(context)
        context.sample_aspect_ratio = self._aspect
        if self._states_aspect:
            stream.metadata["title"] = PLACEHOLDER
        if self._codec == "hevc" and self._target.demuxer == "mov":
            context.codec_tag = "hvc1"  # Apple's players refuse the other spelling.
        if self._flag != 1:
            a, b, c, d = (sign << 16 for sign in DISPLAY_SIGNS[self._flag])
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        return stream

    def _add_sound(self, output: Any, voice: Any) -> Any:
        try:
            return output.add_stream_from_template(voice)
        except ValueError as error:
            raise PictureError(
                f"has sound of a kind that {self._target.name} cannot hold. "
                "Name an output that ends in .mkv, or drop --keep-audio."
            ) from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # Such as a full disk.
                raise OSError(error.errno, error.strerror) from error
            raise PictureError(
                f"cannot be saved as {self._codec} in {self._target.name} ({error.strerror}). "
                "Choose another --codec, or an output that ends in .mkv."
            ) from error
