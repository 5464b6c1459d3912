"""A face as the page edits it: one box, or a track of them. Each edit makes a new mark."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Self

from faceveil.core.face import EVERY_FRAME, Box, Face
from faceveil.faces.evidence import SURE
from faceveil.pipeline.finding import Listed
from faceveil.pipeline.video.listed import listed_tracks

Size = tuple[int, int]


def is_inside(box: Box, size: Size) -> bool:
    return box.overlap(Box(0, 0, *size)) > 0


@dataclass(frozen=True)
class Mark:
    """Between its keys the box moves evenly. Beyond them it rests, as far as `first` and `last`."""

    keys: tuple[Face, ...]
    first: int
    last: int
    hide: bool = True
    id: int = field(default_factory=count(1).__next__)

    @property
    def best(self) -> Face:
        return max(self.keys, key=lambda key: (key.origin != "interpolated", key.score))

    @property
    def is_by_hand(self) -> bool:
        return any(key.origin == "manual" for key in self.keys)

    @property
    def is_doubtful(self) -> bool:
        return self.best.origin == "detected" and self.best.score < SURE

    def at(self, frame: int) -> Face:
        index = bisect_left(self.keys, frame, key=lambda key: key.frame)
        before, after = self.keys[max(index - 1, 0)], self.keys[min(index, len(self.keys) - 1)]
        if after.frame == frame:
            return after
        share = (frame - before.frame) / max(after.frame - before.frame, 1)
        box = Box(*(a + (b - a) * share for a, b in zip(before.box, after.box, strict=True)))
        return replace(before, box=box, frame=frame, origin="interpolated")

    def placed(self, frame: int, box: Box) -> Self:
        """With `box` as a key at this frame."""
        keys = [key for key in self.keys if key.frame != frame] + [Face(box, frame=frame)]
        return replace(self, keys=tuple(sorted(keys, key=lambda key: key.frame)))

    def shifted(self, frame: int, box: Box, size: Size) -> Self:
        """With every box moved and stretched as the one at this frame is to become `box`."""
        old = self.at(frame).box

        def follow(key: Face) -> Face:
            x, y, width, height = key.box
            across, down = width / old.width, height / old.height
            new = Box(
                x + (box.x - old.x) * across,
                y + (box.y - old.y) * down,
                max(box.width * across, 2),
                max(box.height * down, 2),
            )
            # A face list refuses a hand-made box that lies outside the picture.
            origin = key.origin if is_inside(new, size) else "interpolated"
            return replace(key, box=new, landmarks=None, origin=origin)

        return replace(self, keys=tuple(map(follow, self.keys))).placed(frame, box)

    def spanning(self, first: int, last: int) -> Self:
        """Keys that fall outside are cut off, and the boxes that remain do not move."""
        keys = {key.frame: key for key in self.keys if first <= key.frame <= last}
        keys |= {first: self.at(first)} if self.keys[0].frame < first else {}
        keys |= {last: self.at(last)} if self.keys[-1].frame > last else {}
        return replace(self, keys=tuple(keys[f] for f in sorted(keys)), first=first, last=last)

    def faces(self, in_video: bool) -> Iterator[Face]:
        """For a face list, which fills in a video's tracks but not a picture's frames."""
        if not in_video:
            return map(self.at, range(self.first, self.last + 1))
        frames = sorted({self.first, self.last, *(key.frame for key in self.keys)})
        return (replace(self.at(frame), track=self.id) for frame in frames)


def as_listed(marks: Sequence[Mark], blank: Listed) -> Listed:
    """`blank` gives the file's size and, for a video, its length and cuts."""
    hide, keep = (
        [f for mark in marks if mark.hide == side for f in mark.faces(blank.frames is not None)]
        for side in (True, False)
    )
    return replace(blank, hide=hide, keep=keep)


def picture_marks(listed: Listed, frames: int) -> list[Mark]:
    return [
        Mark((replace(face, frame=0),), 0, frames - 1, hide)
        if face.frame == EVERY_FRAME
        else Mark((face,), face.frame, face.frame, hide)
        for faces, hide in ((listed.hide, True), (listed.keep, False))
        for face in faces
    ]


def video_marks(listed: Listed, size: Size, frames: int) -> list[Mark]:
    """The tracks as hiding understands them, with the listed boxes as their keys."""
    given = {(face.track, face.frame) for face in (*listed.hide, *listed.keep)}
    marks = []
    for track in listed_tracks(listed, size, frames):
        first, last = track.start, track.stop - 1
        keys = [
            replace(track.face(frame), track=None)
            for frame in range(first, last + 1)
            if frame in (first, last) or (track.number, frame) in given
        ]
        # An end that only repeats its neighbour goes on following that neighbour.
        for end, neighbour in ((0, 1), (-1, -2)):
            is_repeat = len(keys) > 1 and keys[end].box == keys[neighbour].box
            if is_repeat and keys[end].origin == "interpolated":
                del keys[end]
        marks.append(Mark(tuple(keys), first, last, track.status == "hidden"))
    return marks
