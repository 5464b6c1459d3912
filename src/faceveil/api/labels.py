"""Says who is in each picture."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from faceveil.core.documents import read_text
from faceveil.core.errors import UsageError
from faceveil.core.match_options import Labelling
from faceveil.matching.keying import clean_label
from faceveil.pipeline.face_lists.lookup import match_names, name_parts
from faceveil.pipeline.inputs import Input
from faceveil.pipeline.sheet import FILE_HEADINGS, Sheet

_LABEL_HEADINGS = ("label", "person", "identity", "subject", "name", "fullname", "personid", "id")


def labels_of(inputs: Sequence[Input], labelling: Labelling) -> dict[Path, str]:
    """Pictures that a CSV file gives no label are left out."""
    if labelling.labels:
        return _listed(labelling.labels, inputs)
    if labelling.label is not None:
        return dict.fromkeys((source.path for source in inputs), clean_label(labelling.label))
    name_of = _folder_name if labelling.label_by == "folder" else lambda source: source.path.stem
    labels = {}
    for source in inputs:
        try:
            labels[source.path] = clean_label(name_of(source))
        except UsageError as error:
            raise UsageError(error.problem, source.path) from None
    return labels


def _folder_name(source: Input) -> str:
    """Deeper folders keep their whole path, or alice/2020 and bob/2020 would be one person."""
    inner = source.name.parent.parts
    return "/".join(inner) or Path(os.path.abspath(source.path)).parent.name  # noqa: PTH100


def _listed(path: Path, inputs: Sequence[Input]) -> dict[Path, str]:
    layout = (FILE_HEADINGS, _LABEL_HEADINGS)
    sheet = Sheet.find(read_text(path), path, [layout], "Use file and label.")
    given: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for line, row in sheet.rows():
        name, label = (row[column] for column in sheet.columns)
        if label and not name_parts(name):
            raise UsageError(f"line {line} has a label but no file. Fill it in.", path)
        if label:
            try:
                given[name_parts(name)].add(clean_label(label))
            except UsageError as error:
                raise UsageError(f"line {line}: {error.problem}", path) from None
    matches, _ = match_names(given, inputs, path)
    if not matches:
        raise UsageError("labels none of the inputs. Check its file names.", path)
    labels = {}
    for source, names in matches.items():
        first, *others = sorted(set[str]().union(*(given[name] for name in names)))
        if others:
            problem = f"calls {PurePosixPath(*names[0])} both {first!r} and {others[0]!r}."
            raise UsageError(f"{problem} Keep one.", path)
        labels[source] = first
    return labels
