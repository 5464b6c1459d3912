"""Works through pictures on every core, in bounded memory."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from faceveil.core.errors import FaceveilError
from faceveil.core.runtime import core_count
from faceveil.media.picture import Picture
from faceveil.media.read import Source, read_picture
from faceveil.media.video.containers import is_video

Item = TypeVar("Item")
Result = TypeVar("Result")
# Hears the number of files done and their total or, during a video, the same of its frames.
Progress = Callable[[int, int], None]
_PIXELS_AT_ONCE = 110_000_000


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None
) -> Iterator[tuple[Item, Result]]:
    """Yields results as they finish. If the caller stops, no more items start."""
    count = workers or core_count()
    threads = ThreadPoolExecutor(count, "faceveil-file")
    pending: dict[Future[Result], Item] = {}

    def drain(leave: int) -> Iterator[tuple[Item, Result]]:
        while len(pending) > leave:
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                yield pending.pop(future), future.result()

    try:
        for item in items:
            pending[threads.submit(work, item)] = item
            yield from drain(2 * count)
        yield from drain(0)
    finally:
        threads.shutdown(cancel_futures=True)


def photos_then_videos(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    path_of: Callable[[Item], Path],
    workers: int | None,
) -> Iterator[tuple[Item, Result]]:
    """A video uses every core by itself. On the caller's thread, Ctrl-C stops it at once."""
    videos = []

    def photos() -> Iterator[Item]:
        for item in items:
            if is_video(path_of(item)):
                videos.append(item)
            else:
                yield item

    yield from in_parallel(work, photos(), workers)
    yield from ((item, work(item)) for item in videos)


class PixelBudget:
    """Makes large pictures wait for one another, however many cores there are."""

    def __init__(self) -> None:
        self._in_use = 0
        self._change = threading.Condition()

    @contextmanager
    def opened(self, source: Source) -> Iterator[Picture]:
        held = 0

        def admit(pixels: int) -> None:
            nonlocal held
            with self._change:
                if not held:
                    self._change.wait_for(
                        lambda: self._in_use == 0 or self._in_use + pixels <= _PIXELS_AT_ONCE
                    )
                    held = pixels
                    self._in_use += pixels

        try:
            yield read_picture(source, admit)
        finally:
            with self._change:
                self._in_use -= held
                self._change.notify_all()


def problem_of(error: Exception) -> str:
    """Why one file failed, in words that do not name it."""
    if isinstance(error, FaceveilError):
        return error.problem
    if isinstance(error, OSError):
        return f"its output cannot be written ({error.strerror}). Fix that and add --resume."
    if isinstance(error, MemoryError):
        return "needs more memory than is free. Lower --workers, or scale it down."
    return f"met an internal error ({error!r}). Please report it."
