"""Reads a list of any kind and matches its entries to the inputs. A wrong match would be a leak."""

import logging
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from faceveil.core.documents import parsed, read_text
from faceveil.core.errors import UsageError
from faceveil.core.face import Face
from faceveil.pipeline.face_lists import coco, native, table
from faceveil.pipeline.finding import Listed
from faceveil.pipeline.inputs import Input, file_id

log = logging.getLogger(__name__)

Parts = tuple[str, ...]
MAX_FACES_PER_PICTURE = 20_000


def name_parts(name: str | os.PathLike[str]) -> Parts:
    text = unicodedata.normalize("NFC", os.fspath(name).strip())
    return PurePosixPath(text.replace("\\", "/")).parts


def _entries(path: Path) -> tuple[Iterable[tuple[str, Listed]], bool]:
    """The entries, and whether they are COCO's."""
    text = read_text(path)
    if not text.lstrip().startswith(("{", "[")) and path.suffix.lower() != ".json":
        return table.read(text, path), False
    document = parsed(text, path)
    is_coco = isinstance(document, dict) and "annotations" in document
    return (coco if is_coco else native).read(document, path), is_coco


def _joined(pieces: list[Listed], path: Path) -> Listed:
    hide: list[Face] = [face for piece in pieces for face in piece.hide]
    if max(Counter(face.frame for face in hide).values(), default=0) > MAX_FACES_PER_PICTURE:
        problem = f"lists over {MAX_FACES_PER_PICTURE} faces in one picture. Check its file names."
        raise UsageError(problem, path)
    keep = [face for piece in pieces for face in piece.keep]
    size = next((piece.size for piece in pieces if piece.size), None)
    return replace(pieces[0], hide=hide, keep=keep, size=size)


def listed_faces(path: Path, inputs: Sequence[Input]) -> dict[Path, Listed]:
    entries: dict[Parts, list[Listed]] = defaultdict(list)
    named, is_coco = _entries(path)
    for name, listed in named:
        if not name_parts(name):
            raise UsageError("has an entry with an empty file name. Fill it in.", path)
        entries[name_parts(name)].append(listed)
    matches, strays = match_names(entries, inputs, path)
    unlisted = [source.path for source in inputs if source.path not in matches]
    # A COCO file describes a whole data set, of which only a part may be at hand.
    if strays and not (is_coco and matches):
        _require_existing(strays, inputs, path)
    if unlisted:
        log.info("%d of the pictures are not in %s, so they are searched.", len(unlisted), path)
    return {
        source: _joined([piece for name in names for piece in entries[name]], path)
        for source, names in matches.items()
    }


def _require_existing(names: list[Parts], inputs: Sequence[Input], path: Path) -> None:
    """An entry for a picture outside this run is harmless, but a misspelt name loses a box."""
    homes = {path.parent, Path()}
    for source in inputs:
        homes.update([source.folder] if source.folder else source.path.absolute().parents)
    for name in names:
        if not any(file_id(home.joinpath(*name)) for home in homes):
            problem = f"names {PurePosixPath(*name)}, which is not among the inputs."
            raise UsageError(f"{problem} Correct the name, or remove the entry.", path)


def match_names(
    names: Iterable[Parts], inputs: Sequence[Input], path: Path
) -> tuple[dict[Path, list[Parts]], list[Parts]]:
    """The names that mean each input, and the names that mean none."""
    in_folder, by_id, by_ending = (defaultdict[object, set[Path]](set) for _ in range(3))
    for source in inputs:
        if source.folder:
            in_folder[name_parts(source.name)].add(source.path)
        by_id[file_id(source.path)].add(source.path)
        whole = tuple(part.casefold() for part in name_parts(os.path.abspath(source.path)))  # noqa: PTH100
        for start in range(len(whole)):
            by_ending[whole[start:]].add(source.path)

    matches: dict[Path, list[Parts]] = defaultdict(list)
    lone_files = {source.path for source in inputs if not source.folder}
    strays = []
    # Longest first: a file given on its own belongs to the entry that says most about its path.
    for name in sorted(names, key=len, reverse=True):
        identities = {file_id(home.joinpath(*name)) for home in (path.parent, Path())} - {None}
        found = in_folder.get(name) or {p for one in identities for p in by_id.get(one, ())}
        if not found:
            found = by_ending.get(tuple(part.casefold() for part in name), set())
            found = {p for p in found if not (p in lone_files and _outranked(name, matches.get(p)))}
        if len({file_id(one) or one for one in found}) > 1:
            first, second, *_ = sorted(found)
            problem = f"{PurePosixPath(*name)} could be {first} or {second}."
            raise UsageError(f"{problem} Give more of its path.", path)
        for source_path in found:
            matches[source_path].append(name)
        if not found:
            strays.append(name)
    return dict(matches), strays


def _outranked(name: Parts, earlier: list[Parts] | None) -> bool:
    return bool(earlier and len(earlier[0]) > len(name))
