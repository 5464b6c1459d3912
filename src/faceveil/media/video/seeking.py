"""Any frame of a video, by the number that face lists and reports know it by."""

import threading
from bisect import bisect_left
from collections.abc import Iterator
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from faceveil.core.arrays import Pixels
from faceveil.core.errors import PictureError
from faceveil.media.video.damage import damaged
from faceveil.media.video.reading import Video

_NEAR = 60  # Up to this many frames ahead, decoding on is likely to beat a seek.


class VideoFrames:
    """`frames[number]` is upright 8-bit RGB. Threads may share one."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._video = Video(Path(path))
        self.size, self.rate = self._video.size, float(self._video.rate)
        indexed = self._indexed_times()
        self._can_seek = indexed is not None
        self._times = indexed or [frame.pts for frame in self._video.frames()]
        self._lock = threading.Lock()
        self._walk: Iterator[tuple[int, Any]] = iter(())
        self._at: tuple[int, Any] | None = None

    def _indexed_times(self) -> list[int] | None:
        """The timestamps without decoding, where each packet is known to be one frame."""
        video = self._video
        if video.container.demuxer not in ("mov", "matroska") or video.codec == "vp8":
            return None
        with video.opened() as (source, stream):
            times = [p.pts for p in source.demux(stream) if p.size and not p.is_discard]
        if None in times or len(set(times)) < len(times) or video.first.pts not in times:
            return None
        return sorted(time for time in times if time >= video.first.pts)

    def close(self) -> None:
        """Lets go of the file until another frame is asked for."""
        with self._lock:
            self._walk, self._at = iter(()), None

    def __len__(self) -> int:
        return len(self._times)

    def seconds(self, number: int) -> float:
        """Since the first frame."""
        return float((self._times[number] - self._times[0]) * self._video.time_base)

    def __getitem__(self, number: int) -> Pixels:
        if not 0 <= number < len(self):
            raise IndexError(f"Frames count from 0 to {len(self) - 1}, so there is no {number}.")
        with self._lock:
            at, self._at = self._at, None
            if at is None or number < at[0] or (self._can_seek and number > at[0] + _NEAR):
                self._walk, at = self._walk_from(number), None
            while at is None or at[0] < number:
                if (at := next(self._walk, None)) is None or at[0] > number:
                    raise PictureError(
                        damaged(f"it lacks frame {number}").problem, self._video.path
                    )
            self._at = at
            return self._video.rgb(at[1])

    def _walk_from(self, number: int) -> Iterator[tuple[int, Any]]:
        if self._can_seek:
            # A key frame can be shown later than frames that are stored after it.
            for earlier in (number, max(number - _NEAR, 0)):
                with self._video.opened() as (source, stream):
                    source.seek(self._times[earlier], stream=stream)
                    walk = ((bisect_left(self._times, f.pts), f) for f in source.decode(stream))
                    if (first := next(walk, None)) and first[0] <= number:
                        yield first
                        yield from walk
                        return
        yield from zip(count(), self._video.frames())
