"""What planning and resuming ask about files, so that a cluster can answer for object stores."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from faceveil.core.report import FileReport
from faceveil.pipeline.inputs import Input, collect
from faceveil.pipeline.plan import place_key, write_output
from faceveil.store.files import sha256_of


def stamp(path: Path) -> list[object]:
    """Changes when the file does."""
    with suppress(OSError):
        status = path.stat()
        return [place_key(path), status.st_size, status.st_mtime_ns]
    return []


class Disk:
    def collect(
        self, paths: Sequence[Path], leave_out: Sequence[Path]
    ) -> tuple[list[Input], list[FileReport]]:
        return collect(paths, leave_out)

    def exists(self, path: Path) -> bool:
        return os.path.lexists(path)

    def stamp(self, path: Path) -> list[object]:
        return stamp(path)

    def sha256(self, path: Path) -> str | None:
        return sha256_of(path) if path.is_file() else None

    def write(self, path: Path, content: Iterable[bytes], overwrite: bool) -> None:
        write_output(path, content, overwrite)


LOCAL = Disk()
