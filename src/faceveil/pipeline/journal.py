"""A private record of finished outputs, so that --resume trusts only files that it wrote."""

import hashlib
import json
import logging
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from faceveil.core.documents import header
from faceveil.core.report import FileReport
from faceveil.pipeline.disk import Disk
from faceveil.pipeline.plan import Task, place_key

log = logging.getLogger(__name__)

VERSION = 1
KEPT_SECONDS = 30 * 24 * 3600


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


class Journal:
    """A line is added just before its output is written, and counts only if the hash matches."""

    def __init__(self, place: str, options: str, resume: bool, disk: Disk) -> None:
        self._disk = disk
        self._path = user_state_path("faceveil") / "jobs" / f"{_digest(place)}.jsonl"
        self._options = _digest(options)
        self._lock = threading.Lock()
        self._is_writable = True
        self._entries: dict[str, dict[str, Any]] = {}
        self.key: Path | None = None  # The key that the interrupted run made for itself.
        if resume and self._path.exists():
            self._read()

    def _read(self) -> None:
        with self._path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):  # A kill can cut a line short.
                    entry = json.loads(line)
                    if entry["version"] == VERSION and entry["options"] == self._options:
                        self._entries[entry["output"]] = entry
                        self.key = entry["key"] and Path(entry["key"])

    def wrote(self, task: Task) -> bool:
        """Whether the file at the task's output is this job's own."""
        entry = self._entries.get(place_key(task.output))
        if entry is None or entry["key"] != (self.key and str(self.key)):
            return False
        return bool(self._disk.sha256(task.output) == entry["sha256"])

    def finished(self, task: Task) -> FileReport | None:
        """For a task that it `wrote`: the report, unless the input has changed since."""
        entry = self._entries[place_key(task.output)]
        is_current = entry["input"] == self._disk.stamp(task.source.path)
        return FileReport.from_document(entry["report"]) if is_current else None

    def begin(self, key: Path | None) -> None:
        self.key = key
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            for old in self._path.parent.iterdir():
                if old != self._path and time.time() - old.stat().st_mtime > KEPT_SECONDS:
                    old.unlink()

    def record(self, task: Task, sha256: str, report: FileReport) -> None:
        entry = header("journal", VERSION) | {
            "options": self._options,
            "key": self.key and str(self.key),
            "input": self._disk.stamp(task.source.path),
            "output": place_key(task.output),
            "sha256": sha256,
            "report": report.to_document(),
        }
        with self._lock:
            try:
                with self._path.open("a") as file:
                    file.write("\n" + json.dumps(entry))
            except OSError as error:
                if self._is_writable:
                    log.warning("--resume will not work: %s: %s", self._path, error.strerror)
                self._is_writable = False
