"""Searches every frame of a video, sparing the parts that have not changed since their search."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Mask, Pixels
from faceveil.core.runtime import core_count
from faceveil.faces import sightings
from faceveil.faces.detector import Detector, brightened, merged
from faceveil.faces.evidence import SURE, believed
from faceveil.faces.sweep import STEP, halved, pyramid, shrunk, sweep
from faceveil.faces.tracking.change import CELL, Change, Cuts, Memory, thumbnail

Rectangle = tuple[int, int, int, int]
_FLOOR, _TURNED_FLOOR = 0.1, 0.4
_REACH = 32  # Around a change. Faces too large for that are seen at the next scale.
_ROOM = 0.3  # As a share of the face.
_BAND = 192  # Windows are cut to bands of this height, where that leaves less to scan.
_FRAMES_AHEAD, _PIXELS_AHEAD = 8, 18_000_000
_SMALL_PICTURE = 150_000


@dataclass
class Glance:
    """One frame, what changed in it, and what was found there."""

    number: int
    levels: dict[int, Pixels]
    view: Floats  # A thumbnail.
    is_cut: bool
    change: Change
    scale: int  # The frame's pixels in one of those that `change` counts in.
    faces: Floats = field(default_factory=lambda: sightings.NONE)
    # Every sighting, however weak. That is enough to follow a face that is already known.
    hints: Floats = field(default_factory=lambda: sightings.NONE)


def watch(detector: Detector, frames: Iterable[Pixels], rate: float) -> Iterator[Glance]:
    """In order. The result does not depend on the number of cores."""
    fine, coarse, cuts = Memory(), Memory(), Cuts()
    pending: deque[Future[Glance]] = deque()
    second = max(round(rate), 1)
    last_turned = dict.fromkeys((1, 2, 3), -np.inf)
    threads = ThreadPoolExecutor(min(core_count(), _FRAMES_AHEAD), "faceveil-frame")

    def finished() -> Glance:
        glance = pending.popleft().result()
        for way in ways_up(glance.faces[glance.faces[:, sightings.SCORE] >= SURE]):
            last_turned[way] = glance.number
        return glance

    try:
        for number, rgb in enumerate(frames):
            area = rgb.shape[0] * rgb.shape[1]
            levels = pyramid(brightened(rgb))
            scale = STEP if STEP in levels and area > _SMALL_PICTURE else 2
            small = levels[STEP] if scale == STEP else halved(levels[1])
            grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
            tiny = halved(halved(grey))
            view = thumbnail(tiny)
            glance = Glance(number, levels, view, cuts.is_cut(view), fine.compare(grey), scale)
            is_new = bool(coarse.compare(tiny).cells.any())
            # The regular search adds to the others: it gives doubtful faces another chance.
            if glance.is_cut or number % second == 0 or detector.is_thorough:
                pending.append(threads.submit(_search_whole, detector, glance))
            else:
                ways = {0} | {way for way, at in last_turned.items() if number - at < 2 * second}
                pending.append(threads.submit(_search_changes, detector, glance, ways, is_new))
            if len(pending) > min(max(_PIXELS_AHEAD // area, 2), _FRAMES_AHEAD):
                yield finished()
        while pending:
            yield finished()
    finally:
        threads.shutdown(cancel_futures=True)


def angles(found: Floats) -> Floats:
    """How far each face is turned, as `second_look` takes it."""
    right, down = (found[:, 10:12] + found[:, 12:14] - found[:, 4:6] - found[:, 6:8]).T
    turned: Floats = np.arctan2(-right, down)
    return turned


def ways_up(found: Floats) -> set[int]:
    return set((np.round(angles(found) / (np.pi / 2)).astype(int) % 4).tolist())


def _search_whole(detector: Detector, glance: Glance) -> Glance:
    return _weighed(detector, glance, *detector.search(glance.levels))


def _search_changes(detector: Detector, glance: Glance, ways: set[int], is_new: bool) -> Glance:
    """`ways` are the quarter turns that faces have had. Something large and new may have any."""
    if not (glance.change.cells.any() or is_new):
        return glance
    scanner, levels = detector.scanner, glance.levels
    height, width = levels[1].shape[:2]
    factor = detector.finest_factor(height * width)
    coarse = [(level, step) for step, level in levels.items() if step > 1]
    passes = [[sightings.NONE] for _ in range(4)]
    for way in range(4) if is_new else ways:
        floor = _FLOOR if way in ways else _TURNED_FLOOR
        passes[way] += [sweep(scanner, level, step, way, floor) for level, step in coarse]
    for left, top, right, bottom in windows(glance.change.cells, CELL * glance.scale):
        part = shrunk(levels[1][top:bottom, left:right], factor)
        for way in ways:
            found = sweep(scanner, part, factor, way, _FLOOR, has_border=False)
            found = sightings.mapped(found, np.array([[1, 0, left], [0, 1, top]]))
            # A face that the window cuts gets a confident box that is too small. Any so near the
            # edge has hardly changed, or is large enough for the next scale.
            room = _ROOM * sightings.sizes(found)[:, None]
            before = (found[:, :2] - room < (left, top)) & (left > 0, top > 0)
            after = (found[:, 2:4] + room > (right, bottom)) & (right < width, bottom < height)
            passes[way].append(found[~(before | after).any(1)])
    return _weighed(detector, glance, *merged([np.vstack(rows) for rows in passes]))


def _weighed(detector: Detector, glance: Glance, found: Floats, turns: Floats) -> Glance:
    if len(found):
        glance.hints = found
        glance.faces = believed(detector.scanner, glance.levels, found, turns, detector.sensitivity)
    return glance


def windows(cells: Mask, side: int) -> list[Rectangle]:
    """Rectangles that hold every changed cell of `side` pixels, with room around it."""
    reach, band = _REACH // side, _BAND // side
    whole = _around(cells, 0, reach)
    banded = [
        rectangle
        for top in range(0, len(cells), band)
        for rectangle in _around(cells[top : top + band], top, reach)
    ]
    height, width = cells.shape
    choices = (whole, banded, [(0, 0, width, height)])
    best = min(choices, key=lambda all_: sum((c - a + 2) * (d - b + 2) for a, b, c, d in all_))
    return [(max(a, 0) * side, max(b, 0) * side, c * side, d * side) for a, b, c, d in best]


def _around(cells: Mask, top: int, reach: int) -> list[Rectangle]:
    padded = np.pad(cells.view(np.uint8), reach)
    grown = cv2.dilate(padded, np.ones((2 * reach + 1,) * 2, np.uint8))
    boxes = cv2.connectedComponentsWithStats(grown)[2][1:, :4] + (-reach, top - reach, 0, 0)
    return [(x, y, x + width, y + height) for x, y, width, height in boxes.tolist()]
