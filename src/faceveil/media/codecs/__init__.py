"""One module for each format, imported when a file first needs it."""

from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from typing import Protocol, cast

from faceveil.media.formats import Format
from faceveil.media.picture import Picture

# Called with the pixel and frame counts before anything is decoded.
SizeCheck = Callable[[int, int], None]


class Codec(Protocol):
    def read(self, file: BytesIO, check: SizeCheck) -> Picture: ...

    def write(self, picture: Picture) -> bytes: ...


def codec_for(kind: Format) -> Codec:
    return cast(Codec, import_module(f"{__name__}.{kind.name.lower()}"))
