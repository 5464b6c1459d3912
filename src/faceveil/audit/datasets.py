"""Reads the ways in which faces come with identities: folders, LFW pairs, CFP and .bin sets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from faceveil.audit.bin_sets import read_bin
from faceveil.core.documents import read_text
from faceveil.core.errors import UsageError
from faceveil.pipeline.inputs import collect

Pair = tuple[int, int]  # Indices of two items.


@dataclass(frozen=True)
class Item:
    name: PurePath  # Within the set. Another tool's output is looked for under this name.
    source: Path | bytes
    person: str | None = None


@dataclass(frozen=True)
class Dataset:
    items: Sequence[Item]
    pairs: Sequence[Pair] = ()  # A protocol's own, in the order of its ten folds.
    aligned: bool = False  # Whether the format says so.


def open_dataset(path: Path, pairs: Path | None = None, leave_out: Sequence[Path] = ()) -> Dataset:
    if not path.exists():
        raise UsageError("does not exist. Check the path.", path)
    if pairs:
        return _lfw(path, pairs)
    if path.suffix.lower() == ".txt" and path.is_file():
        return _lfw(path.parent, path)
    if path.suffix.lower() == ".bin" and path.is_file():
        pictures, people, listed = read_bin(path)
        names = [PurePath(f"{index}.jpg") for index in range(len(pictures))]
        return Dataset(list(map(Item, names, pictures, map(str, people))), listed, aligned=True)
    if (path / "Protocol/Pair_list_F.txt").is_file():
        return _cfp(path)
    inputs, _ = collect([path], leave_out)
    if not inputs:
        raise UsageError("holds no pictures. Check the path.", path)
    in_folders = all(len(source.name.parts) > 1 for source in inputs)
    return Dataset(
        [Item(s.name, s.path, str(s.name.parent) if in_folders else None) for s in inputs]
    )


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and fields, whichever separator and quotes it was saved with."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if words := re.findall(r'[^\s,;"]+', line):
            yield number, words


def _listed(named: list[tuple[Item, Item]], path: Path) -> Dataset:
    if not named:
        raise UsageError("lists no pairs. Check the path.", path)
    items = list(dict.fromkeys(item for pair in named for item in pair))
    index = {item: number for number, item in enumerate(items)}
    return Dataset(items, [(index[first], index[second]) for first, second in named])


def _lfw(folder: Path, path: Path) -> Dataset:
    present = {
        (source.path.parent.name, source.path.stem): source for source in collect([folder])[0]
    }

    def item(person: str, photo: str, line: int) -> Item:
        stem = f"{person}_{int(photo):04d}"
        if (source := present.get((person, stem))) is None:
            problem = f"line {line} names {person}/{stem}, which is not in {folder}."
            raise UsageError(f"{problem} Give the folder that holds the people.", path)
        return Item(source.name, source.path, person)

    named: list[tuple[Item, Item]] = []
    for line, words in _rows(path):
        if not named and len(words) <= 2 and all(word.isdecimal() for word in words):
            continue  # The counts of folds and pairs.
        words = [*words[:2], words[0], words[2]] if len(words) == 3 else words
        if len(words) != 4 or not all(re.fullmatch(r"\d{1,9}", word) for word in words[1::2]):
            problem = f"line {line} is neither NAME N N nor NAME N NAME N. Correct or remove it."
            raise UsageError(problem, path)
        named.append((item(words[0], words[1], line), item(words[2], words[3], line)))
    return _listed(named, path)


def _cfp(root: Path) -> Dataset:
    """Frontal against profile, which is CFP-FP."""
    protocol = root / "Protocol"

    def two_fields(path: Path) -> Iterator[list[str]]:
        for line, words in _rows(path):
            if len(words) != 2:
                raise UsageError(f"line {line} needs two fields. Unpack the set again.", path)
            yield words

    def listing(view: str) -> dict[str, Item]:
        items = {}
        for number, place in two_fields(protocol / f"Pair_list_{view}.txt"):
            name = PurePath(*PurePath(place).parts[-3:])  # PERSON/VIEW/PHOTO
            items[number] = Item(name, root / "Data/Images" / name, name.parts[0])
        return items

    frontal, profile, named = listing("F"), listing("P"), []
    for split in sorted(protocol.glob("Split/FP/*/*.txt")):
        for first, second in two_fields(split):
            if first not in frontal or second not in profile:
                raise UsageError(
                    f"names the unlisted pair {first},{second}. Unpack it again.", split
                )
            named.append((frontal[first], profile[second]))
    return _listed(named, protocol)
