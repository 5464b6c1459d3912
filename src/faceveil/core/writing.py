"""Writes files so that a kill or a full disk never leaves half of one."""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def write_whole(
    path: Path, content: bytes | Iterable[bytes], *, overwrite: bool = False, private: bool = False
) -> None:
    """Creates `path` and its folders. A private file is for its owner alone, and is synced.

    Raises FileExistsError if the path is taken and `overwrite` is not set.
    """
    with _staged(path, overwrite, private) as (file, _):
        file.writelines([content] if isinstance(content, bytes) else content)


@contextmanager
def staged_path(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """For a writer that opens files itself. What it writes becomes `path` if nothing is raised."""
    with _staged(path, overwrite, private=False) as (_, name):
        yield name


@contextmanager
def _staged(path: Path, overwrite: bool, private: bool) -> Iterator[tuple[BinaryIO, Path]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{secrets.token_hex(8)}.partial")
    mode = 0o600 if private else 0o666
    nameless = None
    # Linux can write a file that has no name until it is complete, so even SIGKILL leaves nothing.
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            nameless = os.open(staged.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    target = staged if nameless is None else nameless
    name = staged if nameless is None else Path(f"/proc/self/fd/{nameless}")
    try:
        with open(target, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file, name
            file.flush()
            if private:
                os.fsync(file.fileno())
            if nameless is not None:
                # Any directory descriptor makes Python call linkat, which can follow this link.
                os.link(name, staged, src_dir_fd=nameless)
        if overwrite:
            staged.replace(path)
        else:
            _move_to_free_name(staged, path)
    finally:
        staged.unlink(missing_ok=True)


def _move_to_free_name(staged: Path, path: Path) -> None:
    try:
        os.link(staged, path)
    except OSError:
        # Memory cards have no hard links, so there the check and the move are two steps.
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path)) from None
        staged.rename(path)
