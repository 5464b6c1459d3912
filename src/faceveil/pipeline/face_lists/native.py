"""The face list that `faceveil detect` writes and people edit."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from faceveil.core.documents import header, require_header, validated
from faceveil.core.errors import UsageError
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
    hide: bool | None = None
    frame: int = EVERY_FRAME
    track: int | None = None
    score: float = 1.0
    origin: Origin = "manual"
    landmarks: tuple[Point, Point, Point, Point, Point] | None = None


@dataclass
class _Track(_Strict):
    track: int
    hide: bool = True
    # These two only help a reader to find the track.
    first_frame: int | None = None
    last_frame: int | None = None


@dataclass
class _File(_Strict):
    file: str
    faces: list[_Face]
    width: int | None = None
    height: int | None = None
    frames: int | None = None
    cuts: list[int] = field(default_factory=list)
    tracks: list[_Track] = field(default_factory=list)


@dataclass
class _List:
    files: list[_File]


def read(document: Any, path: Path) -> Iterator[tuple[str, Listed]]:
    require_header(document, "faces", VERSION, path)
    for entry in validated(_List, document, path).files:
        sides: dict[bool, list[Face]] = {True: [], False: []}
        hidden = {track.track: track.hide for track in entry.tracks}
        if len(hidden) < len(entry.tracks):
            raise UsageError(f"{entry.file}: a track is listed twice. Remove one line.", path)
        for given in entry.faces:
            box = checked_box(given.box, entry.file, path)
            # Someone who moves a box leaves its landmarks behind.
            nose = given.landmarks[2] if given.landmarks else box.centre
            still_fit = all(abs(nose[i] - box.centre[i]) <= box.size for i in (0, 1))
            landmarks = given.landmarks if still_fit else None
            face = Face(box, landmarks, given.score, given.origin, given.frame, given.track)
            usual = given.track is None or hidden.get(given.track, True)
            sides[usual if given.hide is None else given.hide].append(face)
        size = (entry.width, entry.height) if entry.width and entry.height else None
        yield entry.file, Listed(sides[True], sides[False], size, True, entry.frames, entry.cuts)


def to_text(files: Mapping[str, Listed]) -> str:
    """JSON with one face a line, for editing by hand."""
    blocks = ",".join(_block(name, listed) for name, listed in files.items())
    return f'{json.dumps(header("faces", VERSION))[:-1]}, "files": [{blocks}\n]}}\n'


def _block(name: str, listed: Listed) -> str:
    width, height = listed.size or (None, None)
    head: dict[str, Any] = {"file": name, "width": width, "height": height}
    if listed.frames is not None:
        head |= {"frames": listed.frames, "cuts": list(listed.cuts)}
    judged = [(face, True) for face in listed.hide] + [(face, False) for face in listed.keep]
    tracks: dict[int, dict[str, Any]] = {}
    for face, hide in judged:
        if face.track is not None:
            track = tracks.setdefault(face.track, {"track": face.track, "hide": hide})
            track["first_frame"] = min(track.get("first_frame", face.frame), face.frame)
            track["last_frame"] = max(track.get("last_frame", face.frame), face.frame)

    def fields(face: Face, hide: bool) -> dict[str, Any]:
        own: dict[str, Any] = {"box": face.box}
        # A face that agrees with its track says nothing, so one edit changes the whole track.
        if face.track is None or tracks[face.track]["hide"] != hide:
            own["hide"] = hide
        own |= {"frame": face.frame} | ({} if face.track is None else {"track": face.track})
        return own | {"score": face.score, "origin": face.origin, "landmarks": face.landmarks}

    def lines(key: str, records: Iterable[dict[str, Any]]) -> str:
        return f', "{key}": [' + ",".join("\n    " + json.dumps(r) for r in records) + "\n  ]"

    table = lines("tracks", (tracks[number] for number in sorted(tracks))) if tracks else ""
    faces = lines("faces", (fields(*pair) for pair in judged))
    return f"\n  {json.dumps(head, ensure_ascii=False)[:-1]}{table}{faces}}}"
