"""CSV as spreadsheets and labelling tools save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from faceveil.core.errors import UsageError

Layout = tuple[tuple[str, ...], ...]  # For each wanted column, the headings that it may have.
Rows = Iterator[tuple[int, list[str]]]  # Each with its line number.
FILE_HEADINGS = ("file", "filename", "filepath", "path", "imagepath", "image", "imagename", "photo")
_TITLE_ROWS = 20


@dataclass(frozen=True)
class Sheet:
    path: Path
    delimiter: str
    headings: list[str]
    layout: Layout
    columns: list[int]  # Where the layout's columns are.
    _body: Rows

    @classmethod
    def find(cls, text: str, path: Path, layouts: Sequence[Layout], advice: str) -> Self:
        """The table under the first row that fits one of the layouts."""
        for delimiter in ",;\t|":
            rows = _rows(text, delimiter, path)
            for _, row in islice(rows, _TITLE_ROWS):
                headings = [_heading(cell) for cell in row]
                for layout in layouts:
                    if columns := _columns(headings, layout):
                        return cls(path, delimiter, headings, layout, columns, rows)
        raise UsageError(f"has no header row that names each column once. {advice}", path)

    def rows(self) -> Rows:
        """Each has a cell for every heading."""
        for line, row in self._body:
            if [_heading(cell) for cell in row] == self.headings:  # Files were joined.
                continue
            if any(row[len(self.headings) :]):
                problem = f"line {line} has more cells than the header."
                raise UsageError(f"{problem} Quote cells that hold commas.", self.path)
            yield line, row + [""] * (len(self.headings) - len(row))


def _heading(cell: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", unicodedata.normalize("NFKC", cell).casefold())


def _columns(headings: list[str], layout: Layout) -> list[int] | None:
    found = [next((name for name in names if name in headings), None) for names in layout]
    if all(name and headings.count(name) == 1 for name in found):
        return [headings.index(name) for name in found if name]
    return None


def _rows(text: str, delimiter: str, path: Path) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise UsageError(f"is not readable as CSV ({error}). Save it again.", path) from error
