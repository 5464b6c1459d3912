"""Messages and the progress bar, both on standard error."""

import logging
import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    """File names can hold control characters, which must not reach the terminal as commands."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
    print(text, file=sys.stderr)


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


class ProgressBar:
    """Appears only once the work has taken a while. A log file gets a line now and then instead."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._bar: Progress | None = None
        self._since = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, done: int, total: int) -> None:
        waited = time.monotonic() - self._since
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done)
        elif sys.stderr.isatty() and waited > _QUIET_SECONDS and done < total:
            self._start(done, total)
        elif waited > _SECONDS_BETWEEN_LINES:
            self._since += waited
            say(f"{self._label}: {done}/{total}")

    def _start(self, done: int, total: int) -> None:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        self._bar = Progress(
            *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
        )
        self._bar.add_task(self._label, total=total, completed=done)
        self._bar.start()
