"""WebP, lossy or lossless as the source was."""

import re
from io import BytesIO

from PIL import WebPImagePlugin

from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import read_frames, save_frames
from faceveil.media.formats import AVIF, HEIF, JPEG, WEBP
from faceveil.media.picture import Picture


def read(file: BytesIO, check: SizeCheck) -> Picture:
    picture = read_frames(WebPImagePlugin.WebPImageFile(file), WEBP, check)
    # A lossless chunk's name and length are followed by the signature byte "/".
    picture.encoding = {"lossless": bool(re.search(rb"VP8L..../", file.getvalue(), re.DOTALL))}
    return picture


def write(picture: Picture) -> bytes:
    lossless = picture.encoding_for(WEBP).get("lossless", picture.format not in (JPEG, HEIF, AVIF))
    # For lossless files, quality is the effort spent.
    return save_frames(picture, WEBP, lossless=lossless, quality=30 if lossless else 90, exact=True)
