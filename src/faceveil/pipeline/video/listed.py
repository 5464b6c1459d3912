"""Converts between tracks and the faces of a face list."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from faceveil.core.errors import PictureError
from faceveil.core.face import EVERY_FRAME, Face
from faceveil.core.report import FaceStatus
from faceveil.faces.tracking.tracker import Tracked
from faceveil.faces.tracking.tracks import INTERPOLATED, ORIGINS, Track, as_row, between
from faceveil.pipeline.finding import Listed, require_inside, require_size


def as_listed(tracked: Tracked, size: tuple[int, int]) -> Listed:
    sides: dict[bool, list[Face]] = {True: [], False: []}
    for track in tracked.tracks:
        sides[track.status == "hidden"] += map(track.face, range(track.start, track.stop))
    return Listed(sides[True], sides[False], size, frames=tracked.frames, cuts=tracked.cuts)


def listed_tracks(listed: Listed, size: tuple[int, int], frames: int) -> list[Track]:
    """Frames that a track skips are filled in, and hidden unless both their ends are visible."""
    require_size(listed, size)
    if listed.frames not in (None, frames):
        raise PictureError(
            f"has {frames} frames, but the face list says {listed.frames}. List its faces again."
        )
    tracks = []
    numbered: dict[int, dict[int, tuple[Face, bool]]] = defaultdict(dict)
    for faces, hide in ((listed.hide, True), (listed.keep, False)):
        for face in faces:
            if face.frame != EVERY_FRAME and not 0 <= face.frame < frames:
                raise PictureError(f"has no frame {face.frame}. Frames count from 0.")
            if face.origin == "manual":  # A followed face can leave the picture.
                require_inside(face, size)
            if face.frame == EVERY_FRAME:
                ends = {end: (replace(face, frame=end), hide) for end in (0, frames - 1)}
                tracks += _tracks(ends, face.track, ORIGINS.index(face.origin))
            elif face.track is None or face.frame in numbered[face.track]:
                tracks += _tracks({face.frame: (face, hide)}, face.track)
            else:
                numbered[face.track][face.frame] = face, hide
    return tracks + [part for number, given in numbered.items() for part in _tracks(given, number)]


def _tracks(
    given: dict[int, tuple[Face, bool]], number: int | None, filler: int = INTERPOLATED
) -> list[Track]:
    frames = sorted(given)
    faces, hides = zip(*(given[frame] for frame in frames), strict=True)
    rows = between(frames, np.array([as_row(face) for face in faces]))
    origins = np.full(len(rows), filler, np.uint8)
    origins[np.array(frames) - frames[0]] = [ORIGINS.index(face.origin) for face in faces]
    hidden = between(frames, np.array(hides, float)[:, None])[:, 0] > 0
    whole = Track(frames[0], rows.astype(np.float32), origins, number=number)
    statuses: dict[int, FaceStatus] = {True: "hidden", False: "kept"}
    return [replace(part, status=statuses[hide]) for hide, part in whole.split(hidden)]
