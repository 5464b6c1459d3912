"""Decides which tracks --keep and --only leave visible. In doubt, a face is hidden."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.faces.tracking.change import likeness
from faceveil.faces.tracking.tracker import Tracked, look_of
from faceveil.faces.tracking.tracks import Track, by_frame, chains, runs
from faceveil.pipeline.finding import Finder

_SAME_LOOK = 0.97  # Below this likeness to its last reading, a face is read again.


@dataclass
class _Readings:
    """For each frame of a track."""

    scores: Floats  # With the best-fitting reference photo, or NaN where the face is unclear.
    is_clear: Floats  # Whether this frame alone would leave the face visible.
    runs: Floats  # Equal for as long as each reading surely shows the person of the one before.
    look: Floats | None = None
    features: Floats | None = field(default=None, repr=False)
    run: int = 0


def choose(finder: Finder, frames: Iterable[Pixels], tracked: Tracked) -> list[Track]:
    """The tracks again, cut up wherever a person stops being clearly one to leave visible."""
    doubted = [track for track in tracked.tracks if track.status == "hidden"]
    readings = {
        track: _Readings(
            np.full(len(track.rows), np.nan, np.float32),
            np.zeros(len(track.rows), bool),
            np.zeros(len(track.rows), np.int32),
        )
        for track in doubted
    }
    for number, (rgb, present) in enumerate(zip(frames, by_frame(doubted), strict=False)):
        _read_frame(finder, rgb, number, {track: readings[track] for track in present})
    chosen = [track for track in tracked.tracks if track.status != "hidden"]
    threshold = finder.recogniser().match_threshold
    for chain in chains(doubted, tracked.cuts):
        # Someone to hide stays hidden when they turn away and no longer look like their photo.
        if finder.settings.only and any((readings[t].scores >= threshold).any() for t in chain):
            chosen += chain
            continue
        for track in chain:
            visible = _visible(finder, readings[track])
            chosen += [
                replace(part, status="kept" if is_visible else "hidden")
                for is_visible, part in track.split(visible)
            ]
    return chosen


def _read_frame(finder: Finder, rgb: Pixels, number: int, present: dict[Track, _Readings]) -> None:
    faces = {track: track.face(number) for track in present}
    features: dict[int, Floats] = {}
    for index, (track, seen) in enumerate(present.items()):
        face, look = faces[track], look_of(rgb, track.rows[number - track.start])
        is_crossing = sum(face.box.overlap(other.box) > 0 for other in faces.values()) > 1
        is_stale = is_crossing or seen.look is None or likeness(look, seen.look) < _SAME_LOOK
        if is_stale or seen.features is None or not finder.can_recognise(face):
            before, seen.look = seen.features, look
            seen.features = finder.features(rgb, face)
            is_linked = (
                before is not None
                and seen.features is not None
                and before @ seen.features >= finder.recogniser().surely_same
            )
            seen.run += not is_linked
        seen.runs[number - track.start] = seen.run
        if seen.features is not None:
            features[index] = seen.features
            seen.scores[number - track.start] = finder.scores(seen.features).max()
    visible = finder.visible(features)
    for index, (track, seen) in enumerate(present.items()):
        seen.is_clear[number - track.start] = index in visible


def _visible(finder: Finder, seen: _Readings) -> Floats:
    """From the first clear frame of a run to its last, unless the run as a whole is doubtful."""
    recogniser, visible = finder.recogniser(), np.zeros(len(seen.runs), bool)
    for begin, end in runs(seen.runs):
        if not len(clear := begin + np.flatnonzero(seen.is_clear[begin:end])):
            continue
        span, usual = slice(clear[0], clear[-1] + 1), np.median(seen.scores[begin:end])
        if finder.settings.only:
            visible[span] = usual < recogniser.surely_other
        elif usual >= recogniser.match_threshold:
            # A sure match that was not left visible lost to a better one in the same frame.
            has_lost = (seen.scores[span] >= recogniser.surely_same) & ~seen.is_clear[span]
            visible[span] = (seen.scores[span] >= recogniser.match_threshold) & ~has_lost
    return visible
