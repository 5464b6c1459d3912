"""Converts between frames and the images of Pillow and OpenCV."""

from typing import Any

import cv2
import numpy as np
from PIL import Image

from faceveil.core.arrays import Pixels
from faceveil.core.errors import PictureError
from faceveil.media.exif import orientation_of, read_tags
from faceveil.media.palette import indexed
from faceveil.media.picture import Frame, Space, strips

_SPACES: dict[str, Space] = {"L": "grey", "LA": "grey", "RGB": "rgb", "RGBA": "rgb", "CMYK": "cmyk"}


def _samples(image: Image.Image, mode: str) -> Pixels:
    """Copied in strips, because np.array(image) briefly holds two more copies of the picture."""
    image.load()
    width, height = image.size
    if len(runs := strips(height, width)) == 1:
        return np.atleast_3d(np.array(image if image.mode == mode else image.convert(mode)))
    corner = _samples(image.crop((0, 0, 1, 1)), mode)
    samples = np.empty((height, width, corner.shape[2]), corner.dtype)
    for rows in runs:
        samples[rows] = _samples(image.crop((0, rows.start, width, rows.stop)), mode)
    return samples


def frame_from_image(
    image: Image.Image, deep: Pixels | None = None, tags: dict[int, Any] | None = None
) -> Frame:
    """`deep` stands in for the samples where Pillow would cut 16-bit colour to 8."""
    mode = image.mode
    if deep is not None:
        frame = Frame(deep, "grey" if deep.shape[2] < 3 else "cmyk" if mode == "CMYK" else "rgb")
    elif mode in ("I", "F") or mode.startswith("I;16"):
        frame = Frame(_deep_grey(image), "grey")
    else:
        if mode in ("1", "L", "LA", "La"):
            mode = "LA" if image.has_transparency_data else "L"
        elif mode != "CMYK":
            mode = "RGBA" if image.has_transparency_data else "RGB"
        frame = Frame(_samples(image, mode), _SPACES[mode], bilevel=image.mode == "1")
        frame.palette_size = 256 if image.mode == "P" else None
    frame.orientation = orientation_of(read_tags(image) if tags is None else tags)
    frame.profile = None if image.mode == "LAB" else image.info.get("icc_profile") or None
    frame.duration = image.info.get("duration", 0)
    frame.dpi = _sane_dpi(image.info.get("dpi"))
    return frame


def _deep_grey(image: Image.Image) -> Pixels:
    samples = _samples(image, image.mode)
    if image.mode == "F" or samples.min() < 0 or samples.max() > 65535:
        raise PictureError("has float, signed or 32-bit samples. Save it with 8 or 16 bits.")
    grey = samples.astype(np.uint16, copy=False)
    if (clear := image.info.get("transparency")) is None:
        return grey
    return np.dstack([grey, (grey != clear) * np.uint16(65535)])


def _sane_dpi(dpi: Any) -> tuple[float, float] | None:
    is_sane = dpi and all(1 < float(density) < 65535 for density in dpi)
    return (float(dpi[0]), float(dpi[1])) if is_sane else None


def image_from_frame(frame: Frame, samples: Pixels | None = None) -> Image.Image:
    """The upright frame, or other `samples` of it. Deep colour has no Pillow mode."""
    samples = frame.samples if samples is None else samples
    if frame.palette_size:
        return indexed(samples, frame.painted_mask(), frame.palette_size)
    if frame.space == "cmyk":
        return Image.frombytes("CMYK", samples.shape[1::-1], samples.tobytes())
    if frame.bilevel and frame.alpha is None:
        return Image.fromarray(samples[..., 0] > 127)
    return Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)


def swap_red_and_blue(samples: Pixels) -> Pixels:
    """To or from OpenCV's channel order. Grey with alpha, which OpenCV lacks, becomes colour."""
    samples = np.atleast_3d(samples)
    if samples.shape[2] == 2:
        return np.ascontiguousarray(samples[..., [0, 0, 0, 1]])
    if samples.shape[2] == 1:
        return samples
    return cv2.cvtColor(
        samples, cv2.COLOR_RGB2BGR if samples.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    )
