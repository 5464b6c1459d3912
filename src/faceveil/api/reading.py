"""Finding, comparing and averaging faces from Python."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from faceveil.api.hiding import PathName, as_paths
from faceveil.api.parts import Parts
from faceveil.core.arrays import ALIGNED_SIZE, Pixels, unit
from faceveil.core.errors import PictureError, UsageError
from faceveil.core.face import Face
from faceveil.core.settings import Settings
from faceveil.faces.align import resized
from faceveil.keys import Key
from faceveil.media.formats import format_for
from faceveil.media.read import Source, read_picture
from faceveil.media.write import encode_picture
from faceveil.pipeline.finding import main_face
from faceveil.pipeline.inputs import collect
from faceveil.pipeline.listing import Listing, list_file, list_files, list_picture
from faceveil.pipeline.plan import require_writable, write_output
from faceveil.pipeline.workers import Progress, in_parallel

FEWEST_IN_A_MEAN = 20


def detect(source: Source, **options: Any) -> list[Face]:
    """The faces that `hide` would cover. The options are the fields of `Settings`."""
    finder = Parts(Settings(**options)).finder
    if isinstance(source, str | os.PathLike):
        return list(list_file(finder, Path(source), lambda done, total: None).hide)
    return list(list_picture(finder, read_picture(source)).hide)


def detect_files(
    inputs: PathName | Iterable[PathName],
    output: PathName | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
    **options: Any,
) -> Listing:
    """What `faceveil detect` does. With `output`, the face list is saved there."""
    parts = Parts(Settings(**options))
    sources, others = collect(as_paths(inputs))
    if output is not None:
        protected = parts.settings.files + [source.path for source in sources]
        require_writable(Path(output), protected, overwrite)
    parts.detector()
    listing = list_files(parts.finder, sources, progress)
    listing.others.extend(others)
    if output is not None:
        write_output(Path(output), listing.content, overwrite)
    return listing


@dataclass(frozen=True)
class Comparison:
    similarity: float
    threshold: float

    @property
    def match(self) -> bool:
        return self.similarity >= self.threshold


def _aligned(parts: Parts, source: Source) -> list[Pixels]:
    frame = read_picture(source).frames[0]
    if parts.settings.aligned or frame.size == (ALIGNED_SIZE, ALIGNED_SIZE):
        return [resized(frame.rgb())]
    try:
        return main_face(parts.detector(), frame)
    except PictureError as error:
        name = source if isinstance(source, str | Path) else None
        raise PictureError(error.problem, name) from None


def verify(
    first: Source, second: Source, *, key: PathName | None = None, **options: Any
) -> Comparison:
    """Compares two pictures, either of which may be hidden. A 112x112 one is taken as aligned."""
    parts = Parts(Settings(**options))
    secret = None if key is None else Key.load(Path(key))
    recogniser = parts.recogniser()
    one, other = (recogniser.read(*_aligned(parts, source)) for source in (first, second))
    scores = [one @ other]
    if secret:
        # Nothing marks a picture as hidden, so each in turn is taken as the plain one.
        turn = recogniser.space.turn(secret)
        scores += [unit(one @ turn) @ other, one @ unit(other @ turn)]
    return Comparison(float(max(scores)), recogniser.match_threshold)


def new_key(path: PathName) -> Path:
    """Saves a new key that only its owner can read. It never replaces a file."""
    Key().save(Path(path))
    return Path(path)


def mean_face(
    inputs: PathName | Iterable[PathName],
    output: PathName | None = None,
    *,
    aligned: bool = False,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> Pixels:
    """The symmetric average of the pictures' main faces. Pictures without one are passed over."""
    parts = Parts(Settings(aligned=aligned))
    sources, _ = collect(as_paths(inputs))
    if output is not None:
        kind = format_for(Path(output))
        require_writable(Path(output), [source.path for source in sources], overwrite)

    def face_of(path: Path) -> Pixels | None:
        try:
            return _aligned(parts, path)[-1]
        except PictureError:
            return None

    total, count = np.zeros((ALIGNED_SIZE, ALIGNED_SIZE, 3)), 0
    for done, (_, face) in enumerate(in_parallel(face_of, (s.path for s in sources), None), 1):
        if face is not None:
            total, count = total + face + face[:, ::-1], count + 1
        progress(done, len(sources))
    # Every output shows the mean face, so it must not be anyone's portrait.
    if count < FEWEST_IN_A_MEAN:
        raise UsageError(
            f"Only {count} clear faces were found, and their mean would show who they are. "
            f"Give pictures of at least {FEWEST_IN_A_MEAN} people."
        )
    mean = (total / (2 * count)).round().astype(np.uint8)
    if output is not None:
        write_output(Path(output), encode_picture(read_picture(mean), kind), overwrite)
    return mean
