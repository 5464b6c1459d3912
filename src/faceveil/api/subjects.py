"""Finds the faces that pictures are of, and reads their white features."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from faceveil.api.parts import Parts
from faceveil.core.arrays import ALIGNED_SIZE, Floats, Pixels, unit
from faceveil.core.errors import ModelError, PictureError, UsageError
from faceveil.core.face import Box
from faceveil.core.match_options import GalleryOptions
from faceveil.core.settings import Settings
from faceveil.faces.align import resized
from faceveil.faces.landmarks import aligned_views
from faceveil.keys import Key
from faceveil.matching.frem_look import looks_like_frem
from faceveil.matching.keying import photo_hash
from faceveil.matching.readers import DctReader, ModelReader, Reader
from faceveil.media.picture import Frame
from faceveil.media.read import Source
from faceveil.pipeline.finding import clear_faces, subjects
from faceveil.pipeline.workers import PixelBudget, Progress, in_parallel, problem_of

log = logging.getLogger(__name__)

Wanted = Literal["one", "main", "all"]
_PICTURES_AT_ONCE = 64


@dataclass(frozen=True)
class Subject:
    box: Box | None  # None where the picture is one aligned face.
    photo: bytes
    # A FreM output does not show whether it is keyed, so it may have a second, less likely one.
    readings: list[Floats]


class Subjects:
    def __init__(self, options: GalleryOptions, kind: str) -> None:
        self._options, self._budget = options, PixelBudget()
        self._parts = Parts(Settings(model=options.model, description=options.description))
        self._opener: Floats | None = None
        self._balance: Floats | None = None
        self._has_told = False
        if kind == "dct" and (options.frem != "auto" or options.frem_key):
            raise UsageError("dct cannot read FreM outputs. Use a gallery of --features model.")
        if kind == "dct" and options.models != GalleryOptions().models:
            raise UsageError("dct uses no network. Drop --model.")
        self.reader: Reader = (
            DctReader() if kind == "dct" else ModelReader(self._parts.recogniser())
        )

    def use_key(self, gallery_key: Key | None) -> None:
        key = Key.load(self._options.frem_key) if self._options.frem_key else gallery_key
        if key is None and self._options.frem == "keyed":
            raise UsageError("--frem keyed needs the key that hid them. Add --frem-key FILE.")
        if isinstance(self.reader, ModelReader):
            self._opener = self.reader.frem_opener(key) if key else None
            self._balance = self.reader.balance(gallery_key)

    def aligned(self, source: Source, wanted: Wanted) -> list[tuple[Box | None, list[Pixels]]]:
        """Each face's box, and its aligned views."""
        with self._budget.opened(source) as picture:
            return self._faces(picture.frames[0], wanted)

    def balanced(self, white: Floats) -> Floats:
        return white if self._balance is None else unit(white @ self._balance)

    def in_picture(self, source: Source, wanted: Wanted) -> list[Subject]:
        return [
            Subject(box, photo_hash(views[0]), list(map(self.balanced, self._readings(views))))
            for box, views in self.aligned(source, wanted)
        ]

    def in_files(
        self, paths: Sequence[Path], wanted: Wanted, progress: Progress
    ) -> Iterator[dict[Path, list[Subject] | str]]:
        """Batches, in the order of `paths`. A file that fails has its problem."""

        def read(path: Path) -> list[Subject] | str:
            try:
                return self.in_picture(path, wanted)
            except ModelError:
                raise
            except Exception as error:
                return problem_of(error)

        for start in range(0, len(paths), _PICTURES_AT_ONCE):
            batch = paths[start : start + _PICTURES_AT_ONCE]
            done = dict(in_parallel(read, batch, None))
            yield {path: done[path] for path in batch}
            progress(start + len(batch), len(paths))

    def _faces(self, frame: Frame, wanted: Wanted) -> list[tuple[Box | None, list[Pixels]]]:
        if self._options.aligned or frame.size == (ALIGNED_SIZE, ALIGNED_SIZE):
            return [(None, [resized(frame.rgb())])]
        rgb, detector = frame.views()[0], self._parts.detector()
        faces = clear_faces(detector, rgb)
        faces = faces if wanted == "all" else subjects(faces)
        if wanted == "one" and len(faces) > 1:
            raise PictureError("shows several people. Crop it to one.")
        return [(face.box, aligned_views(detector.scanner, rgb, face)) for face in faces]

    def _readings(self, views: list[Pixels]) -> list[Floats]:
        reader, options = self.reader, self._options
        is_guess = options.frem == "auto" and looks_like_frem(*views)
        if not isinstance(reader, ModelReader):
            if is_guess:
                raise PictureError("is a FreM output, which dct cannot read. Give the original.")
            return [reader.read(*views)]
        features = reader.recogniser.read(*views)
        plain = reader.whitened(features)
        if self._opener is None or not (is_guess or options.frem == "keyed"):
            return [plain]
        keyed = unit(features @ self._opener)
        if not is_guess:
            return [keyed]
        is_keyed = bool(options.key or options.frem_key)
        self._tell(is_keyed)
        return [keyed, plain] if is_keyed else [plain, keyed]

    def _tell(self, is_keyed: bool) -> None:
        if not self._has_told:
            self._has_told = True
            log.info(
                "FreM outputs are taken as made with this key. Otherwise add --frem-key FILE or "
                "--frem unkeyed."
                if is_keyed
                else "FreM outputs are taken as made with --no-key. Otherwise add --frem-key FILE."
            )
