"""Gives every input its output, and refuses a job that could lose or mix up files."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from faceveil.core.errors import FaceveilError, UsageError
from faceveil.core.writing import write_whole
from faceveil.media.formats import BY_SUFFIX, PNG, Format, format_for
from faceveil.media.video import containers
from faceveil.pipeline.inputs import Input, file_id


@dataclass(frozen=True, slots=True)
class Task:
    source: Input
    output: Path
    name: PurePath  # The output's name within the output folder.
    format: Format | None = None  # None keeps the source's.


def beside(folder: Path) -> Path:
    """Where a folder's outputs go when the user names no place."""
    whole = folder if folder.name not in ("", "..") else folder.resolve()
    if not whole.name:
        raise UsageError("has nothing beside it. Name an output folder with -o.", folder)
    return whole.with_name(f"{whole.name}.hidden")


def names_one_file(paths: Sequence[Path], output: Path | None) -> bool:
    return output is not None and len(paths) == 1 and not (paths[0].is_dir() or output.is_dir())


def plan(
    inputs: Iterable[Input],
    output: Path | None,
    aligned: bool,
    rename: Callable[[PurePath], PurePath],
) -> list[Task]:
    """For outputs that go in a folder or beside their inputs."""
    if output and output.exists() and not output.is_dir():
        raise UsageError("is a file, but these inputs need a folder. Name a folder.", output)
    tasks = []
    for source in inputs:
        name = rename(source.name)
        name = name.with_suffix(".png") if aligned else name
        if output or source.folder:
            path = (output or beside(source.folder or Path())) / name
        else:
            path = source.path.with_name(f"{name.stem}.hidden{name.suffix}")
        tasks.append(Task(source, path, name))
    return tasks


def plan_one(source: Input, output: Path, aligned: bool) -> Task:
    # A damaged video is known only by its name, and must fail as a video.
    is_named_so = source.path.suffix.lower() in containers.BY_SUFFIX
    if containers.is_video(source.path) or (is_named_so and output.suffix.lower() not in BY_SUFFIX):
        containers.container_for(output)
        return Task(source, output, PurePath(output.name))
    kind = format_for(output)
    if aligned and kind is not PNG:
        raise UsageError("cannot hold an aligned face exactly. End the name in .png.", output)
    return Task(source, output, PurePath(output.name), kind)


def place_key(path: Path) -> str:
    """Equal for two paths that would be one file."""
    real = os.path.realpath(path)
    return real.casefold() if sys.platform in ("darwin", "win32") else real


def require_apart(outputs: Iterable[tuple[Path, object]], protected: Iterable[Path]) -> None:
    """`outputs` pairs each file to be written with what it is written for."""
    untouchable = {file_id(path) for path in protected} - {None}
    owners: dict[str, object] = {}
    folders: set[Path] = set()
    for path, owner in outputs:
        if file_id(path) in untouchable:
            raise UsageError(
                "is an input, and inputs are never replaced. Choose another output.", path
            )
        if (key := place_key(path)) in owners:
            problem = f"would be written for both {owners[key]} and {owner}."
            raise UsageError(f"{problem} Rename one, or run them separately.", path)
        if os.path.isdir(path):  # noqa: PTH112  Unlike Path's, it never raises.
            raise UsageError("is a folder, but a file must go there. Move it away.", path)
        owners[key] = owner
        folders.update(path.parents)
    for folder in folders:
        if place_key(folder) in owners or os.path.isfile(folder):  # noqa: PTH113
            raise UsageError("would be both a file and a folder. Choose another output.", folder)


def require_free(
    paths: Iterable[Path],
    advice: str = "Add --overwrite",
    exists: Callable[[Path], bool] = os.path.lexists,
) -> None:
    if taken := [path for path in paths if exists(path)]:
        more = f", as do {len(taken) - 1} more outputs" if len(taken) > 1 else ""
        raise UsageError(f"exists already{more}. {advice}, or choose another output.", taken[0])


def require_writable(path: Path, protected: Iterable[Path], overwrite: bool) -> None:
    require_apart([(path, "the output")], protected)
    require_free([] if overwrite else [path])


def write_output(path: Path, content: bytes | Iterable[bytes], overwrite: bool) -> None:
    try:
        write_whole(path, content, overwrite=overwrite)
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Fix that, or choose another output."
        raise FaceveilError(problem, path) from error
