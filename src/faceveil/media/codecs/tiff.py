"""TIFF, page by page. Pillow and OpenCV both turn a page upright as they read it."""

from io import BytesIO
from itertools import count

import cv2
import numpy as np
from PIL import TiffImagePlugin
from PIL.ExifTags import Base

from faceveil.core.arrays import Pixels
from faceveil.core.errors import PictureError
from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import save_image
from faceveil.media.exif import build_exif, camera_tags
from faceveil.media.formats import TIFF
from faceveil.media.limits import require_within_limits
from faceveil.media.picture import Frame, Picture
from faceveil.media.pillow_frames import frame_from_image, image_from_frame, swap_red_and_blue

_THUMBNAIL_OR_MASK = 0b101
_PHOTOMETRIC = {"grey": "minisblack", "rgb": "rgb", "cmyk": "separated"}


def read(file: BytesIO, check: SizeCheck) -> Picture:
    image = TiffImagePlugin.TiffImageFile(file)
    camera = camera_tags(image.getexif())
    pages = _full_pages(image)
    if not pages or Base.DNGVersion in image.tag_v2:
        raise PictureError("is a camera raw file or a bare thumbnail. Export it as JPEG or TIFF.")
    check(sum(pages.values()), len(pages))
    frames = []
    for page in pages:
        image.seek(page)
        bits = max(image.tag_v2.get(Base.BitsPerSample, (1,)))
        deep = _deep_page(file, page, image.mode) if bits > 8 and image.mode[0] in "RC" else None
        frame = frame_from_image(image, deep)
        frame.orientation = 1
        frames.append(frame)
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


def _deep_page(file: BytesIO, page: int, mode: str) -> Pixels:
    if mode == "CMYK":
        raise PictureError("is 16-bit CMYK, which cannot be read in full. Save it as 16-bit RGB.")
    content = np.frombuffer(file.getvalue(), np.uint8)
    decoded, pages = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
    if not decoded:
        raise ValueError("its pixel data does not decode")
    return swap_red_and_blue(pages[0])


def write(picture: Picture) -> bytes:
    pages = [_page(frame, build_exif(picture.camera)) for frame in picture.frames]
    if len(pages) == 1:
        return pages[0]
    file = BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for page in pages:
            writer.write(page)
            writer.newFrame()
    return file.getvalue()


def _page(frame: Frame, exif: bytes) -> bytes:
    if frame.is_deep and frame.stored.shape[2] > 1:
        return _deep_colour_page(frame)
    if frame.alpha is not None:
        frame.palette_size = None  # A TIFF palette has no alpha.
    return save_image(
        image_from_frame(frame),
        TIFF,
        compression="group4" if frame.bilevel and frame.alpha is None else "tiff_adobe_deflate",
        icc_profile=frame.profile,
        dpi=frame.dpi,
        exif=exif or None,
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
