"""One picture, from decoded frames to checked bytes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from faceveil.core.arrays import Pixels
from faceveil.core.face import Box, Face
from faceveil.core.method import Declined, Promise
from faceveil.core.report import FaceReport, FaceStatus
from faceveil.core.settings import Settings
from faceveil.faces.detector import Detector
from faceveil.faces.landmarks import aligned_views
from faceveil.media.formats import JPEG, PNG, Format
from faceveil.media.picture import Frame, Picture
from faceveil.media.read import read_picture
from faceveil.media.write import encode_picture
from faceveil.pipeline.finding import Finder, Listed
from faceveil.pipeline.painting import Painter
from faceveil.pipeline.readback import ReadBack


@dataclass
class Outcome:
    picture: Picture
    format: Format
    faces: list[FaceReport] = field(default_factory=list)
    crops: dict[int, bytes] = field(default_factory=dict)  # PNG files, by the face's index.

    @cached_property
    def content(self) -> bytes:
        return encode_picture(self.picture, self.format)


@dataclass(frozen=True)
class PhotoFlow:
    settings: Settings
    finder: Finder
    painter: Painter
    detector: Callable[[], Detector]
    read_back: ReadBack | None = None

    def hide(
        self,
        picture: Picture,
        target: Format | None = None,
        listed: Listed | None = None,
        crops: bool = False,
    ) -> Outcome:
        """Paints over `picture`. The default `target` is its own format."""
        if not self.settings.keep_metadata:
            picture.camera = {}
        if self.settings.aligned:
            picture, listed = _as_aligned(picture)
        outcome = Outcome(picture, target or picture.format)
        promises: dict[int, tuple[Face, Promise]] = {}
        for frame, judged in zip(picture.frames, self.finder.faces(picture, listed), strict=True):
            hidden = [face for face, status in judged if status == "hidden"]
            originals = self._aligned_originals(frame, hidden) if crops else {}
            results = self.painter.paint(
                frame, hidden, lambda piece: _round_trip(piece, outcome), outcome.format is JPEG
            )
            for face, result in zip(hidden, results, strict=True):
                report = _report(face, "hidden")
                if isinstance(result, Declined):
                    report = replace(report, status="fallback", note=result.reason)
                elif result.promise:
                    promises[len(outcome.faces)] = face, result.promise
                if face in originals:
                    crop = self._aligned_flow.hide(read_picture(originals[face]))
                    outcome.crops[len(outcome.faces)] = crop.content
                    report = replace(report, crop_similarity=crop.faces[0].similarity)
                outcome.faces.append(report)
            outcome.faces += [
                _report(face, status) for face, status in judged if status != "hidden"
            ]
        self._check(outcome, promises)
        if crops and self.settings.aligned and promises:
            outcome.crops[0] = outcome.content
        return outcome

    def _aligned_originals(self, frame: Frame, faces: list[Face]) -> dict[Face, Pixels]:
        if self.settings.aligned:
            return {}
        rgb = frame.rgb()
        views = {face: aligned_views(self.detector().scanner, rgb, face) for face in faces}
        return {face: found[0] for face, found in views.items() if found}

    @cached_property
    def _aligned_flow(self) -> "PhotoFlow":
        """A crop is refined on its own, so that it owes nothing to the photo around the face."""
        settings = replace(
            self.settings, aligned=True, keep=(), only=(), min_face=None, max_face=None
        )
        return replace(
            self,
            settings=settings,
            finder=self.finder.with_settings(settings),
            painter=replace(self.painter, settings=settings),
            read_back=self.read_back and replace(self.read_back, detector=None),
        )

    def _check(self, outcome: Outcome, promises: dict[int, tuple[Face, Promise]]) -> None:
        if not promises or self.read_back is None:
            return
        saved = read_picture(outcome.content).frames
        by_frame: dict[int, list[int]] = {}
        for index, (face, _) in promises.items():
            by_frame.setdefault(face.frame, []).append(index)
        for frame, indices in by_frame.items():
            # An encoder may merge frames that are the same.
            rgb = saved[min(frame, len(saved) - 1)].rgb()
            promised = [promises[index] for index in indices]
            for index, similarity in zip(
                indices, self.read_back.similarities(rgb, promised), strict=True
            ):
                promise = promises[index][1]
                outcome.faces[index] = replace(
                    outcome.faces[index],
                    similarity=round(similarity, 4),
                    readable=1 - similarity <= promise.threshold,
                    steps=promise.steps,
                )


def _as_aligned(picture: Picture) -> tuple[Picture, Listed]:
    """Every pixel will be replaced, so nothing of the source's encoding is worth keeping."""
    frames = [Frame(f.rgb(), "rgb", duration=f.duration) for f in picture.frames]
    faces = [Face(Box(0, 0, *frame.size), frame=index) for index, frame in enumerate(frames)]
    return replace(picture, frames=frames, format=PNG, encoding={}), Listed(faces)


def _round_trip(piece: Frame, outcome: Outcome) -> Pixels:
    encoding = outcome.picture.encoding if len(outcome.picture.frames) == 1 else {}
    alone = Picture([replace(piece, profile=None)], outcome.picture.format, encoding=encoding)
    return read_picture(encode_picture(alone, outcome.format)).frames[0].rgb()


def _report(face: Face, status: FaceStatus) -> FaceReport:
    return FaceReport(face.frame, face.box, face.score, face.origin, status)
