"""The options that only video has."""

from dataclasses import dataclass
from typing import Literal

from faceveil.core.options import Checked, option

CodecName = Literal["auto", "h264", "hevc", "vp9", "av1", "mpeg2", "mpeg4", "ffv1"]


@dataclass(frozen=True, kw_only=True)
class VideoOptions(Checked):
    """How a video is written."""

    keep_audio: bool = option(
        False,
        "Copy the sound unchanged. Voices identify people, so by default it is dropped.",
    )
    codec: CodecName = option(
        "auto",
        "auto keeps the source's codec where that suits the output. ffv1 is lossless.",
    )
    quality: int = option(
        70,
        "From 0 to 100. Higher keeps more detail and makes a larger video.",
    )

    def __post_init__(self) -> None:
        self._require_choice("codec", CodecName)
        self._require_range("quality", 0, 100)
