"""Boxes from CSV, as spreadsheets and labelling tools save it."""

import re
import unicodedata
from pathlib import Path

from faceveil.core.errors import UsageError
from faceveil.core.face import EVERY_FRAME, Face
from faceveil.pipeline.face_lists.boxes import checked_box
from faceveil.pipeline.finding import Listed
from faceveil.pipeline.sheet import FILE_HEADINGS, Sheet

_FILE = (*FILE_HEADINGS, "name")
_LEFT, _TOP = ("x", "left", "xmin", "x1"), ("y", "top", "ymin", "y1")
# Corners come first: beside them, width and height are usually the picture's.
_CORNERS = (_LEFT, _TOP, ("xmax", "x2", "right"), ("ymax", "y2", "bottom"))
_SIZED = (_LEFT, _TOP, ("w", "width"), ("h", "height"))
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")


def read(text: str, path: Path) -> list[tuple[str, Listed]]:
    advice = "Use file, x, y, width, height, or file, xmin, ymin, xmax, ymax."
    sheet = Sheet.find(text, path, [(_FILE, *_CORNERS), (_FILE, *_SIZED)], advice)
    table = _Table(sheet, path)
    return [entry for line, row in sheet.rows() if (entry := table.entry(line, row))]


class _Table:
    def __init__(self, sheet: Sheet, path: Path) -> None:
        self._path, self._delimiter, self._headings = path, sheet.delimiter, sheet.headings
        self._columns, self._corners = sheet.columns, sheet.layout[1:] == _CORNERS

    def entry(self, line: int, row: list[str]) -> tuple[str, Listed] | None:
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
