"""What has changed in a video: since each part was last searched, and from shot to shot."""

import statistics
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Mask, Pixels

CELL = 4  # In pixels of the watched picture.
_NOTICEABLE = 12  # Grey levels, after the shadows are lifted.
_LIFT = (255 * np.linspace(0, 1, 256) ** 0.7).round().astype(np.uint8)
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_PAN_FROM = 0.25  # The changed share at which a camera movement is looked for.
_THUMBNAIL = 32
_CUT_DIFFERENCE, _CUT_SUDDENNESS, _CUT_LIKENESS = 10, 3, 0.6


@dataclass(frozen=True)
class Change:
    cells: Mask
    shift: tuple[int, int]  # How far the scene moved since the last frame, right and down.


class Memory:
    """One scale of the picture, each cell as it was when it last counted as changed.

    Comparing with that, and not with the last frame, lets no slow change slip through.
    """

    def __init__(self) -> None:
        self._seen: Pixels | None = None

    def compare(self, grey: Pixels) -> Change:
        height, width = grey.shape
        grey = cv2.copyMakeBorder(grey, 0, -height % CELL, 0, -width % CELL, cv2.BORDER_REPLICATE)
        grey = cv2.LUT(grey, _LIFT)
        if (seen := self._seen) is None:
            self._seen = grey
            return Change(np.ones(np.array(grey.shape) // CELL, bool), (0, 0))
        cells, shift = _changed(seen, grey), (0, 0)
        if cells.mean() > _PAN_FROM and (pan := _pan(seen, grey)) != shift:
            # What a pan brings into view is compared with its opposite, so it counts as changed.
            moved = cv2.warpAffine(
                seen,
                np.array([[1, 0, pan[0]], [0, 1, pan[1]]], float),
                seen.shape[::-1],
                np.bitwise_xor(grey, np.uint8(128)),
                cv2.INTER_NEAREST,
                cv2.BORDER_TRANSPARENT,
            )
            if (fewer := _changed(moved, grey)).sum() < 0.8 * cells.sum():
                seen, cells, shift = moved, fewer, pan
        mask = cv2.resize(cells.view(np.uint8), grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
        self._seen = cv2.copyTo(grey, mask, seen)
        return Change(cells, shift)


def _changed(old: Pixels, new: Pixels) -> Mask:
    """Cells with a value that is not within a pixel of its place in the other picture."""

    def excess(one: Pixels, other: Pixels) -> Pixels:
        above = cv2.subtract(one, cv2.dilate(other, _NEIGHBOURS))
        return cv2.max(above, cv2.subtract(cv2.erode(other, _NEIGHBOURS), one))

    largest = cv2.dilate(
        cv2.max(excess(old, new), excess(new, old)), np.ones((CELL, CELL), np.uint8), anchor=(0, 0)
    )
    # A dark or flat picture holds faces of little contrast.
    spread = float(cv2.meanStdDev(new)[1][0, 0])
    return np.asarray(largest[::CELL, ::CELL] > min(max(spread / 3, 4), _NOTICEABLE))


def _pan(old: Pixels, new: Pixels) -> tuple[int, int]:
    step = max(max(new.shape) // 256, 1)
    small = [picture[::step, ::step].astype(np.float32) for picture in (old, new)]
    (right, down), strength = cv2.phaseCorrelate(small[0], small[1])
    return (round(right * step), round(down * step)) if strength > 0.05 else (0, 0)


def likeness(one: Floats, other: Floats) -> float:
    """The correlation of two small pictures, which a change of lighting leaves alone."""
    one, other = one - cv2.mean(one)[0], other - cv2.mean(other)[0]
    return float(np.vdot(one, other) / (np.vdot(one, one) * np.vdot(other, other) + 1) ** 0.5)


def thumbnail(picture: Pixels, side: int = _THUMBNAIL) -> Floats:
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)


def is_same_shot(one: Floats, other: Floats) -> bool:
    """For thumbnails. However much moves in a shot, half of it or its layout stays."""
    is_near = np.median(np.abs(one - other)) < _CUT_DIFFERENCE
    return bool(is_near or likeness(one, other) > _CUT_LIKENESS)


class Cuts:
    """In doubt there is no cut: a missed one holds a cover too long, and a false one too short."""

    def __init__(self) -> None:
        self._last: Floats | None = None
        self._differences = deque([0.0], 3)

    def is_cut(self, view: Floats) -> bool:
        last, self._last = self._last, view
        if last is None:
            return False
        usual = statistics.median_low(self._differences)
        self._differences.append(float(np.abs(view - last).mean()))
        return self._differences[-1] > _CUT_SUDDENNESS * usual and not is_same_shot(last, view)
