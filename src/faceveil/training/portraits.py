"""Turns files that each show one person into aligned faces."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.errors import UsageError
from faceveil.faces.landmarks import portrait_landmarks
from faceveil.faces.yunet import open_scanner
from faceveil.media.read import read_picture
from faceveil.pipeline.workers import in_parallel

Lesson = TypeVar("Lesson")


def from_portraits(
    paths: Sequence[Path], make: Callable[[Path, Pixels, Floats], Lesson]
) -> dict[Path, Lesson]:
    """`make` gets each file with its pixels and landmarks. Files of no one are passed over."""
    scanner = open_scanner()

    def lesson(path: Path) -> Lesson | None:
        rgb = read_picture(path).frames[0].rgb()
        points = portrait_landmarks(scanner, rgb)
        return None if points is None else make(path, rgb, points)

    done = dict(in_parallel(lesson, paths, None))
    lessons = {path: made for path in paths if (made := done[path]) is not None}
    if len(lessons) < 2:
        raise UsageError(f"Only {len(lessons)} pictures show a face. Give a folder of portraits.")
    return lessons
