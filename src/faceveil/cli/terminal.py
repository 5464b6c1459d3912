"""Messages and the progress bar, both on standard error."""

import logging
import sys
import threading
from typing import Self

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
        self._done, self._total = 0, 0
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._draw if sys.stderr.isatty() else self._log)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._finished.set()
        self._thread.join()

    def __call__(self, done: int, total: int) -> None:
        self._done, self._total = done, total

    def _log(self) -> None:
        while not self._finished.wait(_SECONDS_BETWEEN_LINES):
            if self._total:
                say(f"{self._label}: {self._done}/{self._total}")

    def _draw(self) -> None:
        if self._finished.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(
            *columns, console=Console(stderr=True), auto_refresh=False, transient=True
        ) as bar:
            task = bar.add_task(self._label, total=None)
            while not self._finished.wait(0.2):
                bar.update(task, completed=self._done, total=self._total or None, refresh=True)
