"""How large a picture may be. Both limits are checked before the pixels are decoded."""

from faceveil.core.errors import PictureError

MAX_PIXELS = 250_000_000  # Over all frames.
MAX_FRAMES = 5000
MAX_FILE_BYTES = 2**31
MAX_VIDEO_PIXELS = 40_000_000  # In one frame. A video may be of any length.


def require_within_limits(pixels: int, frames: int = 1) -> None:
    if frames > MAX_FRAMES:
        raise PictureError(f"has {frames} frames, and the limit is {MAX_FRAMES}. Split it.")
    if pixels > MAX_PIXELS:
        raise PictureError(
            f"holds {pixels / 1e6:.0f} megapixels, and the limit is {MAX_PIXELS // 10**6} "
            "over all frames. Scale it down or split it."
        )
