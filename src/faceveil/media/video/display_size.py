"""States the shape of the pixels in a Matroska file, which PyAV has no way to do.

The track is written with a placeholder for a name, and its bytes then go to the display size.
"""

import re
from fractions import Fraction
from pathlib import Path

PLACEHOLDER = "pixel shape"
_NAME = b"\x53\x6e" + bytes([0x80 | len(PLACEHOLDER)]) + PLACEHOLDER.encode()
# The Video element's id and length, and then its PixelWidth.
_VIDEO = re.compile(rb"\xe0([\x80-\xef])(?=\xb0[\x81\x82])")
_UNIT_UNKNOWN, _UNIT_PIXELS = b"\x54\xb2\x81\x04", b"\x54\xb2\x81\x00"
_HEAD_BYTES = 2048


def set_display_size(path: Path, size: tuple[int, int], aspect: Fraction) -> None:
    """For a file without checksums, whose first track is a video that is named PLACEHOLDER."""
    with path.open("r+b") as file:
        before, _, after = file.read(_HEAD_BYTES).partition(_NAME)
        video = _VIDEO.search(after)
        assert video
        width, height = round(size[0] * aspect).to_bytes(4), size[1].to_bytes(4)
        display = b"\x54\xb0\x84" + width + b"\x54\xba\x84" + height
        length = video[1][0] & 0x7F
        content = after[video.end() : video.end() + length].replace(_UNIT_UNKNOWN, _UNIT_PIXELS)
        file.seek(len(before))
        file.write(after[: video.start() + 1] + bytes([0x80 | length + len(display)]))
        file.write(content + display)
