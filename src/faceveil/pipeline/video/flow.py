"""One video, from its file to a checked output."""

import secrets
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from faceveil.core.errors import PictureError
from faceveil.core.method import Declined, Hidden
from faceveil.core.report import FaceReport
from faceveil.faces import sightings
from faceveil.faces.tracking.tracker import Tracked
from faceveil.faces.tracking.tracks import INTERPOLATED, Track
from faceveil.media.formats import BMP
from faceveil.media.read import read_picture
from faceveil.media.video.containers import Container
from faceveil.media.video.reading import Video
from faceveil.media.video.seeking import VideoFrames
from faceveil.media.video.writing import Planes, VideoWriter
from faceveil.pipeline.finding import Listed
from faceveil.pipeline.outcome import Outcome
from faceveil.pipeline.photo import PhotoFlow
from faceveil.pipeline.video.finding import Passes, find_tracks
from faceveil.pipeline.video.painting import VideoPainter
from faceveil.pipeline.workers import Progress


class VideoJob:
    """Making one finds the tracks, and `write` hides them."""

    def __init__(
        self,
        flow: PhotoFlow,
        path: Path,
        target: Container | None,
        listed: Listed | None,
        progress: Progress,
    ) -> None:
        if flow.settings.aligned:
            raise PictureError("is a video, and --aligned takes only pictures. Drop --aligned.")
        self._flow, self._video = flow, Video(path)
        self._writer = VideoWriter(self._video, target or self._video.container, flow.settings)
        self._passes = Passes(self._video, flow.finder, progress, writes=True)
        self.tracked: Tracked = find_tracks(flow.finder, self._video, listed, self._passes)

    @property
    def note(self) -> str | None:
        dropped = self._writer.dropped
        return f"dropped {', '.join(dropped)}." if dropped else None

    def write(self, output: Path) -> list[FaceReport]:
        """A report for each track. After an error, `output` holds part of a video."""
        seed = self._flow.settings.seed
        entropy = secrets.randbits(128) if seed is None else seed
        painter = VideoPainter(self._flow.painter, self._video, self._writer, self.tracked, entropy)

        def paint(number: int, source: Any, planes: Planes) -> None:
            if number >= self.tracked.frames:
                raise _changed()
            painter.paint(number, source, planes)
            self._passes.step()

        with closing(painter):
            written = self._writer.write(output, paint)
        if written != self.tracked.frames or self._video.has_changed:
            raise _changed()
        reports = {one: _report(one, painter.results.get(one)) for one in self.tracked.tracks}
        return list((reports | dict(self._read_back(output, painter, reports))).values())

    def _read_back(
        self, output: Path, painter: VideoPainter, reports: dict[Track, FaceReport]
    ) -> Iterator[tuple[Track, FaceReport]]:
        """What a network reads from the saved video, at the middle sighting of each track."""
        checks = [
            (track.start + int(seen[len(seen) // 2]), track, result.promise)
            for track, result in painter.results.items()
            if isinstance(result, Hidden) and result.promise
            if len(seen := np.flatnonzero(track.origins != INTERPOLATED))
        ]
        if not (checks and self._flow.read_back):
            return
        with closing(VideoFrames(output)) as saved:
            for frame, track, promise in sorted(checks, key=lambda check: check[0]):
                outcome = Outcome(read_picture(saved[frame]), BMP, [reports[track]])
                face = replace(track.face(frame), frame=0)
                self._flow.read_back.check(outcome, {0: (face, promise)})
                yield track, outcome.faces[0]


def _changed() -> PictureError:
    return PictureError("changed while it was being read. Wait until it is complete.")


def _report(track: Track, result: Hidden | Declined | None) -> FaceReport:
    first = track.face(track.start)
    best = track.face(
        track.start
        + int((track.rows[:, sightings.SCORE] + (track.origins != INTERPOLATED)).argmax())
    )
    report = FaceReport(track.start, first.box, best.score, best.origin, track.status)
    if isinstance(result, Declined):
        report = replace(report, status="fallback", note=result.reason)
    return replace(report, track=track.number, last_frame=track.stop - 1)
