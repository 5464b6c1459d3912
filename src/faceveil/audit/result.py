"""What an audit found, as data. The page is a view of it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from faceveil.core.arrays import Pixels
from faceveil.core.documents import header
from faceveil.core.errors import ExitCode

VERSION = 1
Verdict = Literal["leaks", "no leak found", "inconclusive"]
_EXIT_CODES = {
    "leaks": ExitCode.LEAK,
    "no leak found": ExitCode.OK,
    "inconclusive": ExitCode.INCONCLUSIVE,
}


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float | None]]


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["line", "dashed", "points"] = "line"


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Audit:
    verdict: Verdict
    reasons: Sequence[str]  # The verdict in plain words.
    subject: str  # What was audited.
    figures: dict[str, Any]  # For programs. The sections say the same to people.
    sections: Sequence[Section]
    # Named rows of faces. They are empty unless the user asked to see faces, and never in the JSON.
    faces: dict[str, Sequence[Pixels]] = field(default_factory=dict, repr=False)

    @property
    def exit_code(self) -> ExitCode:
        return _EXIT_CODES[self.verdict]

    def to_json(self) -> bytes:
        head = {"verdict": self.verdict, "reasons": self.reasons, "subject": self.subject}
        sections = {"sections": [asdict(section) for section in self.sections]}
        document = header("audit", VERSION) | head | self.figures | sections
        return json.dumps(document, allow_nan=False).encode() + b"\n"
