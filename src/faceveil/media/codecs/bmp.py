"""BMP."""

from io import BytesIO

from PIL import BmpImagePlugin

from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import read_frames, save_frames, save_with_opencv
from faceveil.media.formats import BMP
from faceveil.media.picture import Picture


def read(file: BytesIO, check: SizeCheck) -> Picture:
    return read_frames(BmpImagePlugin.BmpImageFile(file), BMP, check)


def write(picture: Picture) -> bytes:
    frame = picture.frames[0]
    # Pillow would write the fourth channel without marking it as alpha.
    if frame.alpha is not None:
        return save_with_opencv(frame.samples, ".bmp")
    return save_frames(picture, BMP)
