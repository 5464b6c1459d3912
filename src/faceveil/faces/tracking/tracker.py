"""Joins each frame's sightings to the faces that are already known."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.faces import sightings
from faceveil.faces.evidence import SURE
from faceveil.faces.second_look import second_look
from faceveil.faces.sightings import COLUMNS, SCORE
from faceveil.faces.tracking.change import CELL, is_same_shot, likeness, thumbnail
from faceveil.faces.tracking.tracks import FARTHEST_STEP, Track, distances, paired
from faceveil.faces.tracking.trails import Trail
from faceveil.faces.tracking.watch import Glance, angles
from faceveil.faces.yunet import Scanner

LONGEST_GAP_SECONDS, _DOUBTFUL_GAP_SECONDS, _FLASH_SECONDS = 2.0, 0.3, 0.25
_NEAR, _VERY_NEAR = 0.7, 0.4  # In sizes of the face.
_FOLLOWING_SCORE, _DOUBTFUL_FOLLOWING_SCORE = 0.3, 0.5
_SAME_LOOK = 0.6
_LOOK_SIDE = 12


@dataclass(eq=False)
class _Followed:
    row: Floats
    frame: int
    look: Floats
    trail: Trail = field(default_factory=Trail)
    speed: Floats = field(default_factory=lambda: np.zeros(2))
    is_sure: bool = False
    is_crossing: bool = False


@dataclass
class _Shot:
    start: int
    stop: int
    view: Floats
    faces: list[_Followed] = field(default_factory=list)


@dataclass
class Tracked:
    tracks: list[Track]
    cuts: list[int]
    frames: int


def track(scanner: Scanner, glances: Iterable[Glance], rate: float) -> Tracked:
    tracker = _Tracker(scanner, rate)
    for glance in glances:
        tracker.see(glance)
    return tracker.finish()


def look_of(picture: Pixels, row: Floats) -> Floats:
    """A thumbnail of what is in a sighting's box."""
    left, top, right, bottom = np.clip(row[:4], 0, None).astype(int).tolist()
    step = max((right - left) // (4 * _LOOK_SIDE), 1)
    part = picture[top:bottom:step, left:right:step, 1]
    return thumbnail(part, _LOOK_SIDE) if part.size else np.zeros((_LOOK_SIDE,) * 2, np.float32)


def _moved(rows: Floats, shifts: Floats) -> Floats:
    moved: Floats = rows.copy()
    moved[..., :SCORE] += np.tile(shifts, SCORE // 2)
    return moved


def _rows(faces: list[_Followed]) -> Floats:
    return np.array([face.row for face in faces]).reshape(-1, COLUMNS)


class _Tracker:
    def __init__(self, scanner: Scanner, rate: float) -> None:
        self._scanner, self._rate = scanner, rate
        self._result = Tracked([], [], 0)
        self._shot = _Shot(0, 0, np.zeros(0))
        self._interrupted: list[_Shot] = []
        # For each cell, the frame of its last change.
        self._changed_at: Floats = np.zeros((0, 0), int)
        self._pans = array("i")  # Two numbers a frame.

    def see(self, glance: Glance) -> None:
        self._note_changes(glance)
        self._choose_shot(glance)
        known = self._shot.faces
        seen, unknown = self._recognised(known, glance)
        for face, (row, has_jumped) in seen.items():
            self._extend(face, glance, row, has_jumped)
        known += [self._begun(row, glance) for row in unknown]
        self._mark_crossings(known, glance.number)
        for face in list(known):
            patience = LONGEST_GAP_SECONDS if face.is_sure else _DOUBTFUL_GAP_SECONDS
            if glance.number - face.frame > max(patience * self._rate, 2):
                known.remove(face)
                self._close(self._shot, [face])

    def finish(self) -> Tracked:
        for shot in (*self._interrupted, self._shot):
            self._close(shot, shot.faces)
        return self._result

    def _close(self, shot: _Shot, faces: list[_Followed]) -> None:
        for face in faces:
            self._result.tracks += face.trail.tracks(shot.start, shot.stop, self._rate)

    def _choose_shot(self, glance: Glance) -> None:
        """A flash looks like two cuts, so a shot that soon comes back keeps its faces."""
        number, waiting = glance.number, self._interrupted
        while waiting and number - waiting[0].stop > max(_FLASH_SECONDS * self._rate, 1):
            self._close(waiting[0], waiting.pop(0).faces)
        back = next((shot for shot in waiting if is_same_shot(shot.view, glance.view)), None)
        if back or glance.is_cut:
            waiting[:] = [shot for shot in waiting if shot is not back] + [self._shot]
            self._shot = back or _Shot(number, number, glance.view)
            self._result.cuts.append(number)
        self._shot.stop = self._result.frames = number + 1
        self._shot.view = glance.view

    def _note_changes(self, glance: Glance) -> None:
        cells = glance.change.cells
        if glance.number == 0:
            self._changed_at = np.zeros(cells.shape, int)
        before = np.array(self._pans[-2:] or (0, 0))
        after = before + np.array(glance.change.shift) * glance.scale
        self._pans.extend(after.tolist())
        side = CELL * glance.scale
        if (steps := after // side - before // side).any():
            self._changed_at = np.roll(self._changed_at, tuple(steps), (1, 0))
        self._changed_at[cells] = glance.number

    def _still_since(self, row: Floats, glance: Glance) -> int:
        left, top, right, bottom = (row[:4].clip(0) // (CELL * glance.scale)).astype(int)
        cells = self._changed_at[top : bottom + 1, left : right + 1]
        return int(cells.max()) if cells.size else glance.number

    def _panned(self, row: Floats, since: int, until: int) -> Floats:
        was, now = (np.array(self._pans[2 * frame : 2 * frame + 2]) for frame in (since, until))
        return _moved(row, now - was)

    def _recognised(
        self, known: list[_Followed], glance: Glance
    ) -> tuple[dict[_Followed, tuple[Floats, bool]], Floats]:
        """Where known faces are now and whether they jumped there, and the sightings left over."""
        if not known:
            return {}, glance.faces
        last, gaps = _rows(known), np.array([glance.number - face.frame for face in known])
        travel = np.array([face.speed for face in known]) * gaps.clip(0, 5)[:, None]
        expected = _moved(last, travel)

        def costs(found: Floats) -> Floats:
            nearest = np.minimum(distances(expected, found), distances(last, found) + 0.05)
            return np.asarray(nearest + 0.1 * (gaps[:, None] > 1))

        apart = costs(glance.faces)
        pairs = paired(apart, _NEAR)
        seen = {i: glance.faces[j] for i, j in pairs.items()}
        jumped = {i for i, j in pairs.items() if apart[i, j] > _VERY_NEAR}

        def offer(index: int, row: Floats) -> None:
            floor = _FOLLOWING_SCORE if known[index].is_sure else _DOUBTFUL_FOLLOWING_SCORE
            taken = np.vstack([glance.faces, *seen.values()])
            if row[SCORE] >= floor and not (distances(row[None], taken) < _VERY_NEAR).any():
                seen[index] = row

        def missing() -> list[int]:
            return [index for index in range(len(known)) if index not in seen]

        for index in missing():
            face = known[index]
            carried = self._panned(face.row, face.frame, glance.number)
            if gaps[index] == 1 and self._still_since(carried, glance) < glance.number:
                if not (distances(carried[None], glance.faces) < _VERY_NEAR).any():
                    seen[index] = carried
            elif len(near := glance.hints[costs(glance.hints)[index] < _VERY_NEAR]):
                offer(index, near[0])
        lost = [i for i in missing() if self._still_since(expected[i], glance) == glance.number]
        again = second_look(
            self._scanner, glance.levels, expected[lost], angles(expected[lost]), cell=64
        )
        for index, row in zip(lost, again, strict=True):
            offer(index, row)
        # A face that is gone from its place, beside one that is new, has moved fast.
        apart[[*seen, *np.flatnonzero(gaps > 1)]] = np.inf
        apart[:, list(pairs.values())] = np.inf
        fast = paired(apart, FARTHEST_STEP)
        seen |= {i: glance.faces[j] for i, j in fast.items()}
        unknown = np.delete(glance.faces, [*pairs.values(), *fast.values()], axis=0)
        return {known[i]: (row, i in jumped or i in fast) for i, row in seen.items()}, unknown

    def _extend(self, face: _Followed, glance: Glance, row: Floats, has_jumped: bool) -> None:
        look = look_of(glance.levels[1], row)
        face.trail.add(glance.number, row, has_jumped or likeness(look, face.look) < _SAME_LOOK)
        step = np.diff(sightings.centres(np.array([face.row, row])), axis=0)[0]
        speed = step / max(glance.number - face.frame, 1)
        face.speed = speed if has_jumped else (face.speed + speed) / 2
        face.row, face.frame, face.look = row, glance.number, look
        face.is_sure |= bool(row[SCORE] >= SURE) or len(face.trail.frames) > self._rate / 2

    def _begun(self, row: Floats, glance: Glance) -> _Followed:
        """A face in a part that has not changed was there before, only unnoticed."""
        face = _Followed(row, glance.number, look_of(glance.levels[1], row))
        for frame in range(max(self._still_since(row, glance), self._shot.start), glance.number):
            face.trail.add(frame, self._panned(row, glance.number, frame), False)
        self._extend(face, glance, row, False)
        return face

    def _mark_crossings(self, known: list[_Followed], number: int) -> None:
        """Ends a stretch where two faces meet and where they part."""
        recent = [face for face in known if number - face.frame < self._rate / 2]
        rows = _rows(recent)
        apart = distances(rows, rows)
        np.fill_diagonal(apart, np.inf)
        for face, nearest in zip(recent, apart.min(1, initial=np.inf), strict=True):
            is_crossing = bool(nearest < (0.9 if face.is_crossing else _NEAR))
            if face.frame == number and is_crossing != face.is_crossing:
                face.is_crossing = is_crossing
                face.trail.stretches[-1] += 1
