"""Builds palettes anew, since the source's palette lists the colours of the face."""

import cv2
import numpy as np
from PIL import Image

from faceveil.core.arrays import Mask, Pixels

_TO_RGBA = {1: [0, 0, 0], 2: [0, 0, 0, 1], 3: [0, 1, 2], 4: [0, 1, 2, 3]}


def as_rgba(samples: Pixels) -> Pixels:
    colours = np.ascontiguousarray(samples[..., _TO_RGBA[samples.shape[2]]])
    return colours if colours.shape[2] == 4 else cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)


def _channels(packed: Pixels) -> Pixels:
    return np.ascontiguousarray(packed).view(np.uint8).reshape(-1, 4)


def _reduced(packed: Pixels, count: int) -> Pixels:
    """At most `count` colours that stand for these."""
    if count == 0 or len(distinct := np.unique(packed)) <= count:
        return distinct if count else packed[:0]
    strip = Image.fromarray(_channels(packed)[None]).quantize(count, Image.Quantize.FASTOCTREE)
    return np.unique(np.array(strip.convert("RGBA")).view(np.uint32))


def indexed(samples: Pixels, painted: Mask, size: int) -> Image.Image:
    """A palette image. Unpainted pixels stay exact as long as `size` colours can hold them."""
    packed = as_rgba(samples).view(np.uint32)[..., 0]
    exact = _reduced(packed[~painted], size)
    palette = np.union1d(exact, _reduced(packed[painted], size - len(exact)))
    colours = np.unique(packed)
    entries = _channels(palette)
    wanted, offered = _channels(colours).astype(np.float32), entries.astype(np.float32)
    nearest = np.concatenate(
        [
            ((offered**2).sum(1) - 2 * part @ offered.T).argmin(1).astype(np.uint8)
            for part in np.array_split(wanted, len(wanted) // 2**16 + 1)
        ]
    )
    image = Image.fromarray(nearest[np.searchsorted(colours, packed)])
    image.putpalette(entries[:, :3].tobytes())
    if (entries[:, 3] < 255).any():
        image.info["transparency"] = entries[:, 3].tobytes()
    return image
