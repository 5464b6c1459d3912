"""JPEG, written again with the source's tables on the source's block grid, which loses least."""

from io import BytesIO

import cv2
import numpy as np
from PIL import JpegImagePlugin

from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import allowed_tags, read_frames, save_image
from faceveil.media.exif import build_exif
from faceveil.media.formats import JPEG
from faceveil.media.picture import Picture
from faceveil.media.pillow_frames import image_from_frame

_UNTRANSFORMED, _YCCK = 0, 2
_ADOBE = b"Adobe\0d\0\0\0\0"
FRESH = {"quality": 92, "subsampling": 0}


def read(file: BytesIO, check: SizeCheck) -> Picture:
    # This class sees the first picture alone, so second pictures and gain maps stay behind.
    image = JpegImagePlugin.JpegImageFile(file)
    picture = read_frames(image, JPEG, check)
    tables = [image.quantization[table] for *_, table in image.layer]
    sampling, transform = JpegImagePlugin.get_sampling(image), image.info.get("adobe_transform")
    # Pillow cannot write rare samplings. Colour at full size needs finer tables to stay as it is.
    if sampling < 0 and any(layer[1:3] != (1, 1) for layer in image.layer):
        tables[1:3] = [[max(step // 4, 1) for step in table] for table in tables[1:3]]
    picture.encoding = {
        "qtables": tables,
        "subsampling": max(sampling, 0),
        "progressive": "progressive" in image.info,
        "keep_rgb": image.mode == "RGB" and transform == _UNTRANSFORMED and sampling == 0,
        "optimize": image.mode == "CMYK",  # The standard codes suit its planes badly.
        "ycck": image.mode == "CMYK" and transform == _YCCK,
    }
    return picture


def write(picture: Picture) -> bytes:
    frame = picture.frames[0]
    tags = allowed_tags(picture)
    if encoding := picture.encoding_for(JPEG):
        # Turning the pixels upright would move them off the grid, so the tag stays instead.
        tags["exif"] = build_exif(picture.camera, frame.orientation)
        if not encoding["ycck"]:
            return save_image(image_from_frame(frame, frame.stored), JPEG, **tags, **encoding)
        # Photoshop's CMYK is YCCK, which Pillow cannot write: we convert, then correct the marker.
        luma_and_chroma = cv2.cvtColor(frame.stored[..., :3], cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]]
        planes = np.dstack([np.invert(luma_and_chroma), frame.stored[..., 3]])
        content = save_image(image_from_frame(frame, planes), JPEG, **tags, **encoding)
        return content.replace(_ADOBE + bytes([_UNTRANSFORMED]), _ADOBE + bytes([_YCCK]), 1)
    return save_image(image_from_frame(frame), JPEG, **tags, **FRESH)
