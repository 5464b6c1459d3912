"""The picture formats, told apart by content."""

import re
from dataclasses import dataclass
from pathlib import Path

from faceveil.core.errors import UsageError

SNIFF_BYTES = 64


@dataclass(frozen=True)
class Format:
    """A format and what it can hold."""

    name: str  # As Pillow spells it.
    signature: bytes
    suffixes: tuple[str, ...]
    alpha: bool = False
    deep: bool = False
    cmyk: bool = False
    palette: bool = False
    bilevel: bool = False
    animation: bool = False
    pages: bool = False


JPEG = Format("JPEG", rb"\xff\xd8\xff", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), cmyk=True)
PNG = Format(
    "PNG",
    rb"\x89PNG\r\n\x1a\n",
    (".png", ".apng"),
    alpha=True,
    deep=True,
    palette=True,
    bilevel=True,
    animation=True,
)
WEBP = Format("WEBP", rb"RIFF....WEBP", (".webp",), alpha=True, animation=True)
AVIF = Format("AVIF", rb"....ftyp(....)*avi[fs]", (".avif",), alpha=True, deep=True, animation=True)
HEIF = Format(
    "HEIF",
    rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    (".heic", ".heif", ".hif"),
    alpha=True,
    deep=True,
    pages=True,
)
TIFF = Format(
    "TIFF",
    rb"II[*+]\0|MM\0[*+]",
    (".tif", ".tiff"),
    alpha=True,
    deep=True,
    cmyk=True,
    palette=True,
    bilevel=True,
    pages=True,
)
GIF = Format("GIF", rb"GIF8[79]a", (".gif",), alpha=True, animation=True)
BMP = Format("BMP", rb"BM.{12}.\0\0\0", (".bmp",), alpha=True, palette=True, bilevel=True)
PNM = Format(
    "PPM", rb"P[1-6]\s+(#|\d+\s+[#\d])", (".pgm", ".ppm", ".pbm", ".pnm"), deep=True, bilevel=True
)
FORMATS = (JPEG, PNG, WEBP, AVIF, HEIF, TIFF, GIF, BMP, PNM)
BY_SUFFIX = {suffix: kind for kind in FORMATS for suffix in kind.suffixes}
NAMES = "JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF, BMP or PGM"


def sniff(content: bytes) -> Format | None:
    start = content[:SNIFF_BYTES]
    return next((kind for kind in FORMATS if re.match(kind.signature, start, re.DOTALL)), None)


def format_for(output: Path) -> Format:
    """The format that an output's suffix asks for."""
    if kind := BY_SUFFIX.get(output.suffix.lower()):
        return kind
    raise UsageError(
        f"is neither an existing folder nor named like a {NAMES} file. "
        "Create the folder, or end the name in a suffix such as .jpg or .png.",
        output,
    )
