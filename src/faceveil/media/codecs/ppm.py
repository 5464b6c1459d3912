"""PGM, with its colour and one-bit relatives PPM and PBM."""

from io import BytesIO

import numpy as np
from PIL import PpmImagePlugin

from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import read_frames, save_frames, save_with_opencv
from faceveil.media.formats import PNM
from faceveil.media.picture import Picture


def read(file: BytesIO, check: SizeCheck) -> Picture:
    image = PpmImagePlugin.PpmImageFile(file)
    # The header's largest value reaches us only as the decoder's last argument.
    arguments = image.tile[0].args
    largest = arguments[-1] if isinstance(arguments, tuple) and image.mode == "RGB" else 255
    picture = read_frames(image, PNM, check, deep=file if largest > 255 else None)
    if 255 < largest < 65535:
        frame = picture.frames[0]
        frame.stored = (frame.stored * np.float32(65535 / largest)).round().astype(np.uint16)
    return picture


def write(picture: Picture) -> bytes:
    frame = picture.frames[0]
    if frame.is_deep and frame.space == "rgb":
        return save_with_opencv(frame.samples, ".ppm")
    return save_frames(picture, PNM)
