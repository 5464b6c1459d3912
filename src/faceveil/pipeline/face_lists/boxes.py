"""The checks that every supplied box must pass."""

import math
from collections.abc import Sequence
from pathlib import Path

from faceveil.core.errors import UsageError
from faceveil.core.face import Box

_LARGEST = 1e6


def checked_box(numbers: Sequence[float], place: str, path: Path | None) -> Box:
    box = Box(*numbers)
    if not all(math.isfinite(number) and abs(number) <= _LARGEST for number in box):
        fault = "is not within any picture"
    elif min(box.width, box.height) <= 0:
        fault = "has no area"
    elif box.size <= 1:
        fault = "seems to be in fractions of the picture"
    else:
        return box
    problem = f"{place}: the box {list(box)} {fault}. Give x, y, width and height in pixels."
    raise UsageError(problem, path)
