"""Turns the paths that a user gave into a list of files."""

import mimetypes
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from faceveil.core.errors import UsageError
from faceveil.core.report import FileReport
from faceveil.media import formats
from faceveil.media.video import containers

MAX_DEPTH = 100
FileId = tuple[int, int]
_OTHER_MEDIA_SUFFIXES = {
    ".arw",
    ".cr2",
    ".cr3",
    ".dng",
    ".jxl",
    ".m4v",
    ".mkv",
    ".mts",
    ".nef",
    ".raf",
}


@dataclass(frozen=True, slots=True)
class Input:
    path: Path
    folder: Path | None = None  # The folder that the user named, if the file was found in one.

    @property
    def name(self) -> PurePath:
        return self.path.relative_to(self.folder) if self.folder else PurePath(self.path.name)


def file_id(path: Path) -> FileId | None:
    """The same for every name of one file, through links and spellings."""
    try:
        status = path.stat()
    except (OSError, ValueError):  # A name from a face list can hold anything.
        return None
    return status.st_dev, status.st_ino


def collect(
    paths: Sequence[Path], leave_out: Sequence[Path] = ()
) -> tuple[list[Input], list[FileReport]]:
    """The media files, and a report on everything else. Folders in `leave_out` are not entered."""
    inputs: list[Input] = []
    others: list[FileReport] = []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise UsageError("does not exist. Check the path.", path)
        if not path.is_dir():
            inputs.append(Input(path))
            continue
        for found in _walk(path, {file_id(folder) for folder in [path, *leave_out]}):
            if isinstance(found, FileReport):
                others.append(found)
            else:
                inputs.append(Input(found, path))
    return inputs, others


def _walk(root: Path, seen: set[FileId | None]) -> Iterator[Path | FileReport]:
    """Each folder is entered once, and under its real name where the tree has that."""
    real, linked = [root], list[Path]()
    while real or linked:
        folder = (real or linked).pop()
        if folder != root:
            if (identity := file_id(folder)) in seen:
                if folder.is_symlink():
                    yield FileReport(str(folder), "skipped", note="links to a folder already seen.")
                continue
            seen.add(identity)
        if len(folder.parts) - len(root.parts) > MAX_DEPTH:
            raise UsageError(f"nests folders over {MAX_DEPTH} deep. Flatten it.", root)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            note = f"cannot be listed ({error.strerror}). Check its permissions."
            yield FileReport(str(folder), "failed", note=note)
            continue
        for entry in entries:
            path = Path(entry.path)
            if os.path.isdir(path):  # noqa: PTH112  Unlike Path's, it never raises.
                (linked if entry.is_symlink() else real).append(path)
            elif _is_media(path):
                yield path
            else:
                yield FileReport(str(path), "skipped", note="is not a picture or a video.")


def is_media(name: PurePath, start: Callable[[], bytes]) -> bool:
    """By name, so that a damaged file is reported and not passed over, or else by its `start`."""
    suffix = name.suffix.lower()
    kind = mimetypes.types_map.get(suffix, "")
    by_name = suffix in formats.BY_SUFFIX or suffix in _OTHER_MEDIA_SUFFIXES
    by_name |= kind.startswith(("image/", "video/")) and suffix not in (".svg", ".ico", ".ts")
    if by_name and not name.name.startswith("._"):  # macOS keeps attributes in such a twin.
        return True
    content = start()
    return bool(formats.sniff(content) or containers.sniff(content))


def _is_media(path: Path) -> bool:
    def start() -> bytes:
        with suppress(OSError), path.open("rb") as file:
            return file.read(containers.SNIFF_BYTES)
        return b""

    with suppress(OSError):
        if not stat.S_ISREG(path.stat().st_mode):
            return False
    return is_media(path, start)
