"""The face list that `faceveil detect` writes and people edit."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from faceveil.core.documents import header, require_header, validated
from faceveil.core.face import EVERY_FRAME, Face, Origin, Point
from faceveil.pipeline.face_lists.boxes import checked_box
from faceveil.pipeline.finding import Listed

VERSION = 1


class _Strict:
    # A misspelt "frame" or "faces" must not pass as an omitted one.
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


@dataclass
class _Face(_Strict):
    box: tuple[float, float, float, float]
    hide: bool = True
    frame: int = EVERY_FRAME
    score: float = 1.0
    origin: Origin = "manual"
    landmarks: tuple[Point, Point, Point, Point, Point] | None = None


@dataclass
class _File(_Strict):
    file: str
    faces: list[_Face]
    width: int | None = None
    height: int | None = None


@dataclass
class _List:
    files: list[_File]


def read(document: Any, path: Path) -> Iterator[tuple[str, Listed]]:
    require_header(document, "faces", VERSION, path)
    for entry in validated(_List, document, path).files:
        sides: dict[bool, list[Face]] = {True: [], False: []}
        for given in entry.faces:
            box = checked_box(given.box, entry.file, path)
            # Someone who moves a box leaves its landmarks behind.
            nose = given.landmarks[2] if given.landmarks else box.centre
            still_fit = all(abs(nose[i] - box.centre[i]) <= box.size for i in (0, 1))
            landmarks = given.landmarks if still_fit else None
            sides[given.hide].append(Face(box, landmarks, given.score, given.origin, given.frame))
        size = (entry.width, entry.height) if entry.width and entry.height else None
        yield entry.file, Listed(sides[True], sides[False], size)


def to_text(files: Mapping[str, Listed]) -> str:
    """JSON with one face a line, for editing by hand."""

    def line(face: Face, hide: bool) -> str:
        fields = {"box": face.box, "hide": hide, "frame": face.frame, "score": face.score}
        return "\n    " + json.dumps(fields | {"origin": face.origin, "landmarks": face.landmarks})

    def block(name: str, listed: Listed) -> str:
        width, height = listed.size or (None, None)
        head = json.dumps({"file": name, "width": width, "height": height}, ensure_ascii=False)
        faces = [line(face, True) for face in listed.hide] + [line(f, False) for f in listed.keep]
        return f'\n  {head[:-1]}, "faces": [{",".join(faces)}\n  ]}}'

    blocks = ",".join(block(name, listed) for name, listed in files.items())
    return f'{json.dumps(header("faces", VERSION))[:-1]}, "files": [{blocks}\n]}}\n'
