"""TIFF, page by page. tifffile handles 16-bit colour, which Pillow would cut to 8 bits."""

from dataclasses import replace
from io import BytesIO
from itertools import count
from typing import Any

import numpy as np
from PIL import TiffImagePlugin
from PIL.ExifTags import Base

from faceveil.core.arrays import Pixels
from faceveil.core.errors import PictureError
from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import save_image
from faceveil.media.exif import camera_tags, read_tags
from faceveil.media.formats import TIFF
from faceveil.media.limits import require_within_limits
from faceveil.media.picture import Frame, Picture
from faceveil.media.pillow_frames import frame_from_image, image_from_frame

_THUMBNAIL_OR_MASK = 0b101
_DIFFERENCES = 2
_PHOTOMETRIC = {"grey": "minisblack", "rgb": "rgb", "cmyk": "separated"}


def read(file: BytesIO, check: SizeCheck) -> Picture:
    image = TiffImagePlugin.TiffImageFile(file)
    camera = camera_tags(read_tags(image))
    pages = _full_pages(image)
    if not pages or Base.DNGVersion in image.tag_v2:
        raise PictureError("is a camera raw file or a bare thumbnail. Export it as JPEG or TIFF.")
    check(sum(pages.values()), len(pages))
    frames = []
    for page in pages:
        image.seek(page)
        bits = max(image.tag_v2.get(Base.BitsPerSample, (1,)))
        if bits > 8 and image.mode in ("RGB", "RGBA", "CMYK"):
            deep = _deep_page(file.getvalue(), page)[..., : len(image.mode)]
            frames.append(frame_from_image(image, deep))
        else:  # Pillow turns a page upright as it loads it.
            frames.append(replace(frame_from_image(image), orientation=1))
    return Picture(frames, TIFF, camera=camera)


def _full_pages(image: TiffImagePlugin.TiffImageFile) -> dict[int, int]:
    """The pixel count of each page that is not a reduced copy or a mask."""
    pages = {}
    for page in count():
        require_within_limits(0, page)
        try:
            image.seek(page)
        except EOFError:
            break
        if not image.tag_v2.get(Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK:
            pages[page] = image.width * image.height
    image.seek(0)
    return pages


def _deep_page(content: bytes, page: int) -> Pixels:
    import tifffile

    with tifffile.TiffFile(BytesIO(content)) as file:
        stored = file.pages[page]
        return np.moveaxis(stored.asarray(), stored.axes.index("S"), 2).astype(np.uint16, order="C")


def write(picture: Picture) -> bytes:
    pages = [_page(frame, picture.camera) for frame in picture.frames]
    if len(pages) == 1:
        return pages[0]
    file = BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for page in pages:
            writer.write(page)
            writer.newFrame()
    return file.getvalue()


def _page(frame: Frame, camera: dict[int, Any]) -> bytes:
    if frame.is_deep and frame.stored.shape[2] > 1:
        return _deep_colour_page(frame)
    if frame.alpha is not None:
        frame.palette_size = None  # A TIFF palette has no alpha.
    image = image_from_frame(frame)
    # libtiff cannot write an EXIF directory here, and TIFF/EP allows its tags in the main one.
    info = dict(camera)
    if image.mode not in ("1", "P"):
        info[Base.Predictor] = _DIFFERENCES
    compression = "group4" if image.mode == "1" else "tiff_adobe_deflate"
    return save_image(
        image,
        TIFF,
        compression=compression,
        icc_profile=frame.profile,
        dpi=frame.dpi,
        tiffinfo=info,
    )


def _deep_colour_page(frame: Frame) -> bytes:
    import tifffile

    file = BytesIO()
    tifffile.imwrite(
        file,
        frame.samples,
        photometric=_PHOTOMETRIC[frame.space],
        extrasamples=None if frame.alpha is None else ["unassalpha"],
        compression="zlib",
        predictor=True,
        iccprofile=frame.profile,
        resolution=frame.dpi,
        metadata=None,
        software=False,
    )
    return file.getvalue()
