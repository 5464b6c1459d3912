"""JPEG, written again with the source's tables on the source's block grid, which loses least."""

from io import BytesIO

from PIL import JpegImagePlugin

from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import allowed_tags, read_frames, save_image
from faceveil.media.exif import build_exif
from faceveil.media.formats import JPEG
from faceveil.media.picture import Picture
from faceveil.media.pillow_frames import image_from_frame

FRESH = {"quality": 92, "subsampling": 0}


def read(file: BytesIO, check: SizeCheck) -> Picture:
    # This class sees the first picture alone, so second pictures and gain maps stay behind.
    image = JpegImagePlugin.JpegImageFile(file)
    picture = read_frames(image, JPEG, check)
    picture.encoding = {
        "qtables": [image.quantization[table] for *_, table in image.layer],
        "subsampling": max(JpegImagePlugin.get_sampling(image), 0),
        "progressive": "progressive" in image.info,
    }
    return picture


def write(picture: Picture) -> bytes:
    frame = picture.frames[0]
    tags = allowed_tags(picture)
    if encoding := picture.encoding_for(JPEG):
        # Turning the pixels upright would move them off the grid, so the tag stays instead.
        tags["exif"] = build_exif(picture.camera, frame.orientation)
        return save_image(image_from_frame(frame, frame.stored), JPEG, **tags, **encoding)
    return save_image(image_from_frame(frame), JPEG, **tags, **FRESH)
