"""The kinds of video file, told apart by content."""

import re
from dataclasses import dataclass
from pathlib import Path

from faceveil.core.errors import UsageError
from faceveil.media import formats

SNIFF_BYTES = 600


@dataclass(frozen=True)
class Container:
    name: str
    demuxer: str
    muxer: str
    signature: bytes
    suffixes: tuple[str, ...]
    codecs: tuple[str, ...]  # Those that players expect in it, the default first.
    has_rotation: bool = False  # Whether players obey its rotation flag.


_MODERN = ("h264", "hevc", "vp9", "av1")
_EBML = rb"\x1a\x45\xdf\xa3"
MOV = Container(
    "MOV",
    "mov",
    "mov",
    rb"....(ftypqt  |(moov|mdat|free|wide|skip)(?<=^[\0-\x1f].{7})|mdat)",
    (".mov", ".qt"),
    ("h264", "hevc", "mpeg4"),
    has_rotation=True,
)
# Sound files and Canon's raw photos are built the same way.
MP4 = Container(
    "MP4",
    "mov",
    "mp4",
    rb"....ftyp(?!M4[ABP] |crx )",
    (".mp4", ".m4v", ".3gp"),
    (*_MODERN, "mpeg4"),
    has_rotation=True,
)
WEBM = Container("WebM", "matroska", "webm", _EBML + rb".{0,40}webm", (".webm",), ("vp9", "av1"))
MKV = Container("MKV", "matroska", "matroska", _EBML, (".mkv",), (*_MODERN, "mpeg4", "ffv1"))
AVI = Container("AVI", "avi", "avi", rb"RIFF....AVI ", (".avi",), ("mpeg4", "h264", "ffv1"))
MPEG = Container("MPEG", "mpeg", "vob", rb"\0\0\x01\xba", (".mpg", ".mpeg", ".vob"), ("mpeg2",))
MPEG_TS = Container(
    "MPEG-TS",
    "mpegts",
    "mpegts",
    rb"(?=.*\0)((G.{187}){3}G|(....G.{187}){3})",
    (".ts", ".mts", ".m2ts"),
    ("h264", "hevc", "mpeg2"),
)
CONTAINERS = (MOV, MP4, WEBM, MKV, AVI, MPEG, MPEG_TS)
BY_SUFFIX = {suffix: kind for kind in CONTAINERS for suffix in kind.suffixes}
NAMES = "MP4, MOV, MKV, WebM, AVI or MPEG"


def sniff(content: bytes) -> Container | None:
    if formats.sniff(content):  # HEIC and AVIF photos begin as MP4 does.
        return None
    start = content[:SNIFF_BYTES]
    return next((kind for kind in CONTAINERS if re.match(kind.signature, start, re.DOTALL)), None)


def container_of(path: Path) -> Container | None:
    """None for anything but a readable video file."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return sniff(file.read(SNIFF_BYTES))
    except OSError:
        return None


def is_video(path: Path) -> bool:
    return container_of(path) is not None


def container_for(output: Path) -> Container:
    """The container that an output's suffix asks for."""
    if kind := BY_SUFFIX.get(output.suffix.lower()):
        return kind
    raise UsageError(
        f"is neither an existing folder nor named like an {NAMES} video. "
        "Create the folder, or end the name in a suffix such as .mp4.",
        output,
    )
