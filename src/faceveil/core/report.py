"""What happened to every input and face. It holds no key, seed, landmark or pixel."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from faceveil.core.documents import header
from faceveil.core.errors import ExitCode
from faceveil.core.face import Box, Origin

VERSION = 1
FaceStatus = Literal["hidden", "fallback", "kept", "out_of_range"]
FileStatus = Literal["written", "no_face", "withheld", "failed", "skipped"]


@dataclass(frozen=True, slots=True)
class FaceReport:
    frame: int
    box: Box
    score: float
    origin: Origin
    status: FaceStatus
    # For frem, measured on the saved bytes.
    similarity: float | None = None
    readable: bool | None = None
    steps: int | None = None
    crop_similarity: float | None = None
    note: str | None = None
    # In a video, one record stands for a whole track, and `box` is its place in `frame`.
    track: int | None = None
    last_frame: int | None = None

    @property
    def is_hidden(self) -> bool:
        return self.status in ("hidden", "fallback")


@dataclass(frozen=True, slots=True)
class FileReport:
    input: str
    status: FileStatus
    output: str | None = None
    faces: tuple[FaceReport, ...] = ()
    note: str | None = None

    def to_document(self) -> dict[str, Any]:
        faces = [
            {name: value for name in face.__slots__ if (value := getattr(face, name)) is not None}
            for face in self.faces
        ]
        return {name: getattr(self, name) for name in self.__slots__} | {"faces": faces}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        faces = [FaceReport(**face | {"box": Box(*face["box"])}) for face in document["faces"]]
        return replace(cls(**document), faces=tuple(faces))


@dataclass
class Report:
    method: str
    files: list[FileReport] = field(default_factory=list)
    # These three are for the person who ran the job, and are not saved with the report.
    key: Path | None = None
    mapping: Path | None = None
    tools: str = ""

    def counts(self) -> dict[str, int]:
        return dict(Counter(file.status for file in self.files))

    @property
    def exit_code(self) -> ExitCode:
        lacks_output = any(file.status in ("failed", "withheld") for file in self.files)
        return ExitCode.SOME_FAILED if lacks_output else ExitCode.OK

    def json_lines(self) -> Iterator[bytes]:
        """One JSON document in pieces, with a line for each file."""
        head = header("report", VERSION) | {"method": self.method, "counts": self.counts()}
        yield json.dumps(head)[:-1].encode() + b', "files": ['
        for index, file in enumerate(self.files):
            yield (",\n" if index else "\n").encode() + json.dumps(file.to_document()).encode()
        yield b"\n]}\n"
