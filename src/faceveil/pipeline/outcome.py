"""A picture on its way to an output file."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from faceveil.core.arrays import Pixels
from faceveil.core.report import FaceReport
from faceveil.media.formats import Format
from faceveil.media.picture import Frame, Picture
from faceveil.media.read import read_picture
from faceveil.media.write import encode_picture


@dataclass
class Outcome:
    picture: Picture
    format: Format
    faces: list[FaceReport] = field(default_factory=list)
    crops: dict[int, bytes] = field(default_factory=dict)  # PNG files, by the face's index.

    @cached_property
    def content(self) -> bytes:
        """The output file. Ask for it only once the painting is done."""
        return encode_picture(self.picture, self.format)

    def round_trip(self, piece: Frame) -> Pixels:
        """A piece of a frame, encoded as the output will be and decoded again."""
        encoding = self.picture.encoding if len(self.picture.frames) == 1 else {}
        alone = Picture([replace(piece, profile=None)], self.picture.format, encoding=encoding)
        return read_picture(encode_picture(alone, self.format)).frames[0].rgb()
