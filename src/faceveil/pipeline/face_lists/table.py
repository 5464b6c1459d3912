"""Boxes from CSV, as spreadsheets and labelling tools save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from faceveil.core.errors import UsageError
from faceveil.core.face import EVERY_FRAME, Face
from faceveil.pipeline.face_lists.boxes import checked_box
from faceveil.pipeline.finding import Listed

_FILE = ("file", "filename", "filepath", "path", "imagepath", "image", "imagename", "photo", "name")
_LEFT, _TOP = ("x", "left", "xmin", "x1"), ("y", "top", "ymin", "y1")
# Corners come first: beside them, width and height are usually the picture's.
_CORNERS = (_LEFT, _TOP, ("xmax", "x2", "right"), ("ymax", "y2", "bottom"))
_SIZED = (_LEFT, _TOP, ("w", "width"), ("h", "height"))
_TITLE_ROWS = 20
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")


def _heading(cell: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", unicodedata.normalize("NFKC", cell).casefold())


def _columns(headings: list[str], wanted: tuple[tuple[str, ...], ...]) -> list[int] | None:
    found = [next((name for name in names if name in headings), None) for names in wanted]
    if all(name and headings.count(name) == 1 for name in found):
        return [headings.index(name) for name in found if name]
    return None


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != " ")
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def read(text: str, path: Path) -> list[tuple[str, Listed]]:
    try:
        for delimiter in ",;\t|":
            rows = _rows(text, delimiter)
            for _, row in islice(rows, _TITLE_ROWS):
                headings = [_heading(cell) for cell in row]
                for layout in (_CORNERS, _SIZED):
                    if columns := _columns(headings, (_FILE, *layout)):
                        table = _Table(path, delimiter, headings, columns, layout is _CORNERS)
                        return [
                            entry for line, cells in rows if (entry := table.entry(line, cells))
                        ]
    except csv.Error as error:
        raise UsageError(f"is not readable as CSV ({error}). Save it again.", path) from error
    raise UsageError(
        "has no header row that names each column once. "
        "Use file, x, y, width, height, or file, xmin, ymin, xmax, ymax.",
        path,
    )


class _Table:
    def __init__(
        self, path: Path, delimiter: str, headings: list[str], columns: list[int], corners: bool
    ) -> None:
        self._path, self._delimiter, self._headings = path, delimiter, headings
        self._columns, self._corners = columns, corners

    def entry(self, line: int, row: list[str]) -> tuple[str, Listed] | None:
        if [_heading(cell) for cell in row] == self._headings:  # Files were joined.
            return None
        if any(row[len(self._headings) :]):
            problem = f"line {line} has more cells than the header. Quote cells that hold commas."
            raise UsageError(problem, self._path)
        row = row + [""] * (len(self._headings) - len(row))
        name, *cells = (row[column] for column in self._columns)
        if not any(cells):  # Nothing is claimed of this picture, so it will be searched.
            return None
        if not name:
            raise UsageError(f"line {line} has a box but no file. Fill it in.", self._path)
        x, y, third, fourth = (self._number(cell, line) for cell in cells)
        numbers = (x, y, third - x, fourth - y) if self._corners else (x, y, third, fourth)
        frame = row[self._headings.index("frame")] if "frame" in self._headings else ""
        box = checked_box(numbers, f"line {line}", self._path)
        if frame and not self._number(frame, line).is_integer():
            raise UsageError(f"line {line}: the frame {frame!r} is no whole number.", self._path)
        face = Face(box, frame=int(self._number(frame, line)) if frame else EVERY_FRAME)
        return name, Listed([face], knows_frames=False)

    def _number(self, cell: str, line: int) -> float:
        text = re.sub(r"\s|^'|px$", "", unicodedata.normalize("NFKC", cell))
        text = text.replace("\N{MINUS SIGN}", "-")
        unclear = _THOUSANDS_OR_DECIMALS.fullmatch(text)
        if unclear and (unclear[1] == "," or self._delimiter == ";"):
            problem = f"line {line}: {cell!r} may mean thousands or decimals. Write whole pixels."
            raise UsageError(problem, self._path)
        try:
            return float(text.replace(",", "."))
        except ValueError:
            problem = f"line {line}: {cell!r} is not a number. Give it in pixels."
            raise UsageError(problem, self._path) from None
