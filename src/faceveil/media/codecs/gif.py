"""GIF, written frame by frame so that each has a palette of its own and none is merged."""

from io import BytesIO

import numpy as np
from PIL import GifImagePlugin

from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import read_frames
from faceveil.media.formats import GIF
from faceveil.media.palette import as_rgba, indexed
from faceveil.media.picture import Picture

_LEAVE_IN_PLACE, _CLEAR = 1, 2


def read(file: BytesIO, check: SizeCheck) -> Picture:
    return read_frames(GifImagePlugin.GifImageFile(file), GIF, check)


def write(picture: Picture) -> bytes:
    see_through = any(f.alpha is not None and f.alpha.min() < 128 for f in picture.frames)
    parts: list[bytes] = []
    previous = None
    for frame in picture.frames:
        shown, painted = as_rgba(frame.samples), frame.painted_mask()
        clear = shown[..., 3] < 128
        shown[..., 3] = 255
        # Frames drawn over one another can show more than 256 colours. Their changes cannot.
        many_colours = len(np.unique(shown.view(np.uint32)[~painted])) > 256
        if many_colours and previous is not None and previous.shape == shown.shape:
            clear |= (shown == previous).all(2) & ~painted
        previous = None if see_through else shown
        drawn = np.where(clear[..., None], np.uint8(0), shown)
        image = indexed(drawn, painted, 256)
        opacities = image.info.pop("transparency", b"")
        options = {"transparency": opacities.index(min(opacities))} if opacities else {}
        if not parts:
            image.info["version"] = b"89a"
            parts += GifImagePlugin.getheader(image.copy(), info={"loop": picture.loop})[0]
        disposal = _CLEAR if see_through else _LEAVE_IN_PLACE
        parts += GifImagePlugin.getdata(
            image, duration=frame.duration, disposal=disposal, include_color_table=True, **options
        )
    return b"".join([*parts, b";"])
