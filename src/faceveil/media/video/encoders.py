"""Chooses a codec, its settings and its samples for one output."""

import struct
from dataclasses import dataclass
from typing import Any

import av

from faceveil.core.errors import PictureError
from faceveil.core.video_options import VideoOptions
from faceveil.media.video.containers import Container
from faceveil.media.video.reading import Video


@dataclass(frozen=True)
class Encoder:
    library: str
    dials: tuple[str, ...]  # The settings that --quality turns, from `worst` to `best`.
    worst: int
    best: int
    fixed: dict[str, str]
    takes_odd_sizes: bool = True  # With halved colour.
    interlaces: bool = False

    def settings(self, quality: int) -> dict[str, str]:
        level = round(self.worst + (self.best - self.worst) * quality / 100)
        return self.fixed | dict.fromkeys(self.dials, str(level))


_VP9 = {"deadline": "realtime", "cpu-used": "6", "row-mt": "1", "b": "0"}
_X265 = {"preset": "superfast", "x265-params": "log-level=none:info=0:pools=8"}
ENCODERS = {
    "h264": Encoder("libx264", ("crf",), 43, 10, {"preset": "veryfast"}, False, interlaces=True),
    "hevc": Encoder("libx265", ("crf",), 43, 10, _X265, takes_odd_sizes=False),
    "vp9": Encoder("libvpx-vp9", ("crf",), 60, 8, _VP9),
    "av1": Encoder("libsvtav1", ("crf",), 60, 10, {"preset": "10", "svtav1-params": "lp=2"}),
    "mpeg2": Encoder(
        "mpeg2video", ("qmin", "qmax"), 8, 1, {"g": "12", "flags": "+low_delay"}, interlaces=True
    ),
    "mpeg4": Encoder("mpeg4", ("qmin", "qmax"), 8, 1, {"g": "60"}, interlaces=True),
    "ffv1": Encoder("ffv1", (), 0, 0, {}),
}
_KEPT = {"h264": "h264", "hevc": "hevc", "vp9": "vp9", "ffv1": "ffv1", "mpeg2video": "mpeg2"}


def depth_of(frame: Any) -> int:
    return int(max(component.bits for component in frame.format.components))


def codec_for(video: Video, target: Container, options: VideoOptions) -> str:
    if options.codec in target.codecs:
        return options.codec
    if options.codec != "auto":
        raise PictureError(
            f"cannot be saved as {options.codec} in {target.name}. "
            f"Choose --codec {' or '.join(target.codecs)}, or another suffix."
        )
    if (kept := _KEPT.get(video.codec, "")) in target.codecs:
        return kept
    # Few devices play deep H.264.
    return "hevc" if depth_of(video.first) > 8 and "hevc" in target.codecs else target.codecs[0]


def samples_for(first: Any, encoder: Encoder, is_transposed: bool) -> str:
    """The planar YUV format nearest to the source's that the encoder takes."""
    stored = first.format
    is_yuv = not (stored.is_rgb or stored.has_palette) and len(stored.components) >= 3
    colour = "420"
    if is_yuv and stored.chroma_height(4) == 4:
        colour = "444" if stored.chroma_width(4) == 4 or is_transposed else "422"
    if (first.width % 2 or first.height % 2) and not encoder.takes_odd_sizes:
        colour = "444"
    depths = [name for bits, name in ((10, "12le"), (8, "10le")) if depth_of(first) > bits]
    offered = {kind.name for kind in av.Codec(encoder.library, "w").video_formats or ()}
    wanted = (f"yuv{layout}p{depth}" for depth in (*depths, "") for layout in (colour, "420"))
    return next(name for name in wanted if name in offered)


def light_levels(first: Any) -> str:
    """HDR10's static metadata, as further x265 parameters."""
    words = ""
    if (display := first.side_data.get("MASTERING_DISPLAY_METADATA")) is not None:
        *fractions, has_primaries, has_luminance = struct.unpack_from("22i", bytes(display))
        if has_primaries and has_luminance and all(fractions[1::2]):
            units = [50_000] * 8 + [10_000] * 2
            parts = zip(units, fractions[::2], fractions[1::2], strict=True)
            values = [round(unit * above / below) for unit, above, below in parts]
            layout = ":master-display=G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})"
            words += layout.format(*values)
    if (content := first.side_data.get("CONTENT_LIGHT_LEVEL")) is not None:
        words += ":max-cll={},{}".format(*struct.unpack_from("2I", bytes(content)))
    return words
