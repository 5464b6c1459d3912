"""One file under review, and how its faces are first found."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import cv2

from faceveil.core.arrays import Pixels
from faceveil.core.errors import PictureError
from faceveil.media.video.containers import is_video
from faceveil.media.video.seeking import VideoFrames
from faceveil.pipeline.disk import stamp
from faceveil.pipeline.finding import Finder, Listed, require_size
from faceveil.pipeline.inputs import Input
from faceveil.pipeline.listing import list_file, list_picture
from faceveil.pipeline.workers import PixelBudget, Progress
from faceveil.server.review.marks import Mark, as_listed, picture_marks, video_marks

# Why a file deserves a look, the most pressing first.
Concern = Literal["failed", "faceless", "doubtful", "none", "waiting"]
_THUMBNAIL_SIDE = 144


def as_jpeg(rgb: Pixels, side: int) -> bytes:
    """For the screen, no longer than `side`."""
    if (scale := side / max(rgb.shape[:2])) < 1:
        size = [max(round(length * scale), 1) for length in rgb.shape[1::-1]]
        rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


@dataclass(eq=False)
class Entry:
    source: Input
    is_dropped: bool = False
    saved: Listed | None = None  # From an earlier review.
    is_newer: bool = False  # Than that review.
    concern: Concern = "waiting"  # Set once, so that the list does not shift under the user.
    note: str | None = None
    marks: tuple[Mark, ...] = ()
    blank: Listed = field(default_factory=Listed)
    frames: int = 1
    rate: float | None = None  # None for stills and pages, whose frames are unrelated.
    thumbnail: bytes = b""
    stamp: list[object] = field(default_factory=list)
    is_checked: bool = False
    version: int = 0

    @property
    def is_ready(self) -> bool:
        return self.concern not in ("waiting", "failed")

    @property
    def is_video(self) -> bool:
        return self.blank.frames is not None

    @property
    def listed(self) -> Listed | None:
        if self.is_ready:
            return as_listed(self.marks, self.blank)
        # Saving the list would make it newer than the file, and so make these boxes look current.
        return None if self.is_newer else self.saved

    def shot_around(self, frame: int) -> tuple[int, int]:
        """The first and last frames that a box drawn on this one should cover."""
        if self.rate is None:
            return frame, frame
        starts = [0, *self.blank.cuts, self.frames]
        return max(s for s in starts if s <= frame), min(s for s in starts if s > frame) - 1

    def search(self, finder: Finder, budget: PixelBudget, progress: Progress) -> None:
        path = self.source.path
        self.stamp = stamp(path)
        if is_video(path):
            video = VideoFrames(path)
            self.frames, self.rate, size = len(video), video.rate, video.size
            self.thumbnail = as_jpeg(video[0], _THUMBNAIL_SIDE)
            found = self._current(size) or list_file(finder, path, progress)
            self.blank = Listed(size=size, frames=self.frames, cuts=found.cuts)
        else:
            with budget.opened(path) as picture:
                first, self.frames = picture.frames[0], len(picture.frames)
                self.rate = 1000 / (first.duration or 100) if picture.animated else None
                self.thumbnail = as_jpeg(first.rgb(), _THUMBNAIL_SIDE)
                self.blank = Listed(size=first.size)
                found = self._current(first.size) or list_picture(finder, picture)
        marks = self.marks_of(found)
        if self.saved and found is not self.saved:
            self.note = "has changed since the last review, so it was searched again."
            with suppress(PictureError):
                marks += [m for m in self.marks_of(self.saved) if m.hide and m.is_by_hand]
        self.marks = tuple(sorted(marks, key=lambda mark: (mark.first, mark.keys[0].box.x)))
        is_doubtful = self.note or any(mark.is_doubtful for mark in marks)
        self.concern = "faceless" if not marks else "doubtful" if is_doubtful else "none"

    def _current(self, size: tuple[int, int]) -> Listed | None:
        """The earlier review's faces, unless they may be another picture's."""
        saved = self.saved
        fits = saved and saved.size in (None, size) and saved.frames in (None, self.frames)
        return saved if fits and not self.is_newer else None

    def marks_of(self, listed: Listed) -> list[Mark]:
        assert self.blank.size
        if self.is_video:
            return video_marks(listed, self.blank.size, self.frames)
        require_size(listed, self.blank.size)
        return picture_marks(listed, self.frames)
