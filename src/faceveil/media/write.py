"""Encodes a picture, first giving up whatever the target format cannot hold."""

from dataclasses import replace

import numpy as np

from faceveil.core.errors import PictureError
from faceveil.media.codecs import codec_for
from faceveil.media.formats import Format
from faceveil.media.picture import Frame, Picture, to_8_bits


def encode_picture(picture: Picture, target: Format) -> bytes:
    frames = len(picture.frames)
    if frames > 1 and not (target.pages or (target.animation and picture.animated)):
        raise PictureError(
            f"has {frames} frames, which {target.name} cannot hold. "
            f"Name an output that ends in {picture.format.suffixes[0]}."
        )
    fitted = replace(picture, frames=[_fitted(frame, target, frames) for frame in picture.frames])
    try:
        return codec_for(target).write(fitted)
    except (OSError, ValueError, RuntimeError) as error:
        problem = f"cannot be saved as {target.name} ({error}). Name an output that ends in .png."
        raise PictureError(problem) from error


def _fitted(frame: Frame, target: Format, frames: int) -> Frame:
    # The frames of an animation share one mode, so none has a palette or a depth of its own.
    plain = frames > 1 and not target.pages
    if frame.is_deep and (plain or not target.deep):
        frame = replace(frame, stored=to_8_bits(frame.stored))
    if frame.space == "cmyk" and not target.cmyk:
        frame = replace(frame, stored=frame.rgb(), space="rgb", orientation=1, profile=None)
    if frame.alpha is not None and not target.alpha:
        white = np.iinfo(frame.stored.dtype).max
        opacity = frame.stored[..., -1:] / np.float32(white)
        flat = frame.stored[..., :-1] * opacity + white * (1 - opacity)
        frame = replace(frame, stored=flat.round().astype(frame.stored.dtype))
    return replace(
        frame,
        palette_size=frame.palette_size if target.palette and not plain else None,
        bilevel=frame.bilevel and target.bilevel and not plain,
    )
