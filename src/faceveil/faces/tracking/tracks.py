"""A face through a run of frames, kept as arrays so that a long video stays small."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import get_args

import numpy as np

from faceveil.core.arrays import Floats, Mask
from faceveil.core.face import Box, Face, Origin
from faceveil.core.report import FaceStatus
from faceveil.faces import sightings

ORIGINS: tuple[Origin, ...] = get_args(Origin)
DETECTED, INTERPOLATED = ORIGINS.index("detected"), ORIGINS.index("interpolated")
FARTHEST_STEP = 1.6  # From one frame to the next, in sizes of the face.


@dataclass(eq=False)
class Track:
    start: int
    rows: Floats  # A sighting for every frame. Landmarks that are not known are NaN.
    origins: Mask  # Indices into ORIGINS.
    status: FaceStatus = "hidden"
    number: int | None = None

    @property
    def stop(self) -> int:
        return self.start + len(self.rows)

    def face(self, frame: int) -> Face:
        row = self.rows[frame - self.start].astype(float).round(2)
        left, top, right, bottom, *points, score = row.tolist()
        box = Box(left, top, max(round(right - left, 2), 0.01), max(round(bottom - top, 2), 0.01))
        landmarks = None if np.isnan(row[4]) else tuple(zip(points[::2], points[1::2], strict=True))
        origin = ORIGINS[self.origins[frame - self.start]]
        return Face(box, landmarks, score, origin, frame, self.number)

    def split(self, labels: Mask) -> Iterator[tuple[int, "Track"]]:
        """The runs of frames with equal labels, each with its label."""
        for begin, end in runs(labels):
            rows, origins = self.rows[begin:end], self.origins[begin:end]
            yield labels[begin], replace(self, start=self.start + begin, rows=rows, origins=origins)


def runs(labels: Mask) -> Iterator[tuple[int, int]]:
    return pairwise([0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)])


def as_row(face: Face) -> list[float]:
    x, y, width, height = face.box
    points = [value for point in face.landmarks or [(np.nan, np.nan)] * 5 for value in point]
    return [x, y, x + width, y + height, *points, face.score]


def between(frames: Sequence[int] | Floats, rows: Floats) -> Floats:
    """A row for every frame from the first to the last, moving evenly between the given ones."""
    every = np.arange(frames[0], frames[-1] + 1)
    return np.column_stack([np.interp(every, frames, column) for column in rows.T])


def by_frame(tracks: Iterable[Track]) -> Iterator[list[Track]]:
    """The tracks that each frame has, from frame 0 and without end."""
    waiting = sorted(tracks, key=lambda track: -track.start)
    present: list[Track] = []
    for frame in count():
        present = [track for track in present if track.stop > frame]
        while waiting and waiting[-1].start <= frame:
            present.append(waiting.pop())
        yield present


def distances(these: Floats, those: Floats) -> Floats:
    """Between all pairs, in sizes of the larger face. Faces of unlike size are far apart."""
    (here, one), (there, other) = _places(these), _places(those)
    apart = np.abs(here[:, None] - there) / np.maximum(one[:, None], other)
    growth = np.abs(np.log(one)[:, None] - np.log(other))
    return np.where(growth < 0.7, apart + growth / 4, np.inf)


def _places(rows: Floats) -> tuple[Floats, Floats]:
    """Centres as complex numbers, which is several times faster in a crowd, and sizes."""
    left, top, right, bottom = rows[:, :4].T.astype(np.float32)
    return (left + right + 1j * (top + bottom)) / 2, np.maximum(right - left, bottom - top)


def paired(costs: Floats, limit: float) -> dict[int, int]:
    """Rows to columns, one to one, the cheapest first."""
    rows, columns = np.nonzero(costs < limit)
    pairs: dict[int, int] = {}
    taken = set()
    for index in np.argsort(costs[rows, columns], kind="stable"):
        if (row := int(rows[index])) not in pairs and (column := int(columns[index])) not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs


def chains(tracks: Sequence[Track], cuts: Collection[int]) -> list[list[Track]]:
    """Groups tracks that carry on where another ends. Most such groups are one person."""
    starting, ending = (
        defaultdict[int, list[Track]](list),
        defaultdict[int, list[list[Track]]](list),
    )
    for track in tracks:
        starting[track.start].append(track)
    found: list[list[Track]] = []
    cuts = set(cuts)
    for frame in sorted(starting):
        new, old = starting[frame], [] if frame in cuts else ending[frame]
        firsts = np.array([track.rows[0] for track in new])
        lasts = np.array([chain[-1].rows[-1] for chain in old]).reshape(-1, sightings.COLUMNS)
        pairs = paired(distances(firsts, lasts), 2 * FARTHEST_STEP)
        for index, track in enumerate(new):
            chain = old[pairs[index]] if index in pairs else []
            if not chain:
                found.append(chain)
            chain.append(track)
            ending[track.stop].append(chain)
    return found
