"""The EXIF tags that an output may carry."""

import math
import re
import struct
from numbers import Real
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

_MAIN_TAGS = {Base.Make, Base.Model, Base.DateTime}
_TEXT_TAGS = _MAIN_TAGS | {
    Base.DateTimeOriginal,
    Base.DateTimeDigitized,
    Base.OffsetTime,
    Base.OffsetTimeOriginal,
    Base.OffsetTimeDigitized,
    Base.SubsecTimeOriginal,
    Base.LensMake,
    Base.LensModel,
}
_NUMBER_TAGS = {
    Base.ExposureTime,
    Base.FNumber,
    Base.ExposureProgram,
    Base.ISOSpeedRatings,
    Base.ShutterSpeedValue,
    Base.ApertureValue,
    Base.ExposureBiasValue,
    Base.MeteringMode,
    Base.Flash,
    Base.FocalLength,
    Base.FocalLengthIn35mmFilm,
    Base.ExposureMode,
    Base.WhiteBalance,
}
# Short and printable, so that no picture can ride along in a text tag.
_PLAIN_TEXT = re.compile(r"[ -~]{1,80}")


def read_tags(source: Image.Image | bytes) -> dict[int, Any]:
    """The main and camera tags. A damaged block counts as empty: it would be dropped anyway."""
    try:
        if isinstance(source, bytes):
            exif = Image.Exif()
            exif.load(source)
        else:
            exif = source.getexif()
        return {**exif, **exif.get_ifd(IFD.Exif)}
    except (SyntaxError, ValueError, TypeError, struct.error):
        return {}


def orientation_of(tags: dict[int, Any]) -> int:
    orientation = tags.get(Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def camera_tags(found: dict[int, Any]) -> dict[int, Any]:
    """Camera settings and dates."""
    tags: dict[int, Any] = {}
    for tag, value in found.items():
        if tag in _TEXT_TAGS and isinstance(value, str):
            if _PLAIN_TEXT.fullmatch(text := value.strip("\0 ")):
                tags[tag] = text
        elif tag in _NUMBER_TAGS and isinstance(value, Real) and math.isfinite(value):
            tags[tag] = value
    return tags


def build_exif(camera: dict[int, Any], orientation: int = 1) -> bytes:
    """An EXIF block, or nothing where there is nothing to say."""
    exif = Image.Exif()
    exif.update({tag: value for tag, value in camera.items() if tag in _MAIN_TAGS})
    if details := {tag: value for tag, value in camera.items() if tag not in _MAIN_TAGS}:
        exif[IFD.Exif] = details
    if orientation != 1:
        exif[Base.Orientation] = orientation
    return exif.tobytes() if exif else b""
