"""AVIF. Pillow handles 8 bits and animation, and OpenCV handles 10 and 12 bits."""

import re
from io import BytesIO

import cv2
import numpy as np
from PIL import AvifImagePlugin

from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import allowed_tags, read_frames, save_frames
from faceveil.media.formats import AVIF
from faceveil.media.picture import Picture
from faceveil.media.pillow_frames import swap_red_and_blue

QUALITY, SPEED = 85, 8
# Neither library exposes these two boxes: the codec's depth flags, and primaries and transfer.
_DEPTH_FLAGS = re.compile(rb"av1C\x81.(.)", re.DOTALL)
_COLOUR_CODES = re.compile(rb"(?<=colrnclx)....", re.DOTALL)


def read(file: BytesIO, check: SizeCheck) -> Picture:
    header = file.getvalue().partition(b"mdat")[0]
    flags = found[1][0] if (found := _DEPTH_FLAGS.search(header)) else 0
    depth = 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    image = AvifImagePlugin.AvifImageFile(file)
    picture = read_frames(image, AVIF, check, deep=file if depth > 8 else None)
    if (frame := picture.frames[0]).is_deep:
        frame.stored = (frame.stored << 16 - depth) | (frame.stored >> 2 * depth - 16)
    codes = _COLOUR_CODES.search(header)
    picture.encoding = {"depth": depth, "colour_codes": codes and codes[0]}
    return picture


def write(picture: Picture) -> bytes:
    encoding = picture.encoding_for(AVIF)
    if picture.frames[0].is_deep:
        content = _write_deep(picture, encoding.get("depth", 12))
    else:
        content = save_frames(picture, AVIF, quality=QUALITY, speed=SPEED)
    if codes := encoding.get("colour_codes"):
        return _COLOUR_CODES.sub(lambda _: bytes(codes), content, count=1)
    return content


def _write_deep(picture: Picture, depth: int) -> bytes:
    tags = allowed_tags(picture)
    blocks = {
        cv2.IMAGE_METADATA_ICCP: tags["icc_profile"],
        cv2.IMAGE_METADATA_EXIF: tags["exif"].removeprefix(b"Exif\0\0"),
    }
    present = {kind: np.frombuffer(block, np.uint8) for kind, block in blocks.items() if block}
    options = {
        cv2.IMWRITE_AVIF_DEPTH: depth,
        cv2.IMWRITE_AVIF_QUALITY: QUALITY,
        cv2.IMWRITE_AVIF_SPEED: SPEED,
    }
    saved, content = cv2.imencodeWithMetadata(
        ".avif",
        swap_red_and_blue(picture.frames[0].samples >> 16 - depth),
        list(present),
        list(present.values()),
        [number for option in options.items() for number in option],
    )
    if not saved:
        raise ValueError("the encoder refused it")
    return content.tobytes()
