"""Builds the pipeline's parts from settings, each when it is first needed."""

import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from faceveil.core.arrays import Pixels
from faceveil.core.errors import PictureError, UsageError
from faceveil.core.method import Method
from faceveil.core.settings import Settings
from faceveil.faces.align import resized
from faceveil.faces.detector import Detector
from faceveil.faces.yunet import Scanner, open_scanner
from faceveil.keys import Key, new_key_path
from faceveil.media.read import read_picture
from faceveil.methods.cells import DEFAULT_CELLS
from faceveil.methods.decoy import Decoy
from faceveil.methods.plain import Blur, Mosaic, Solid
from faceveil.pipeline.finding import Finder
from faceveil.pipeline.painting import Painter
from faceveil.pipeline.photo import PhotoFlow
from faceveil.pipeline.readback import ReadBack

if TYPE_CHECKING:
    from faceveil.networks.recogniser import Recogniser


class Parts:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.own_key: Path | None = None  # Made for this run, where no key option was given.
        self.in_use: list[str] = []
        self._lock, self._flow_lock = threading.Lock(), threading.Lock()
        self._flow: PhotoFlow | None = None
        self._detector: Detector | None = None
        self._recogniser: Recogniser | None = None

    def detector(self) -> Detector:
        with self._lock:
            if self._detector is None:
                self._detector = Detector(open_scanner(), self.settings.sensitivity)
                self.in_use.append(self._detector.scanner.name)
            return self._detector

    def scanner(self) -> Scanner:
        return self.detector().scanner

    def recogniser(self) -> "Recogniser":
        from faceveil.networks.recogniser import Recogniser

        with self._lock:
            if self._recogniser is None:
                self._recogniser = Recogniser(self.settings)
            return self._recogniser

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.settings, self.detector, self.recogniser)

    def flow(self) -> PhotoFlow:
        with self._flow_lock:
            if self._flow is None:
                self._flow = self._built_flow()
            return self._flow

    def _built_flow(self) -> PhotoFlow:
        settings, finder, read_back = self.settings, self.finder, None
        cells = settings.cells or DEFAULT_CELLS
        decoy = Decoy(cells)
        plain: list[Method] = [decoy, Solid(), Mosaic(cells), Blur()]
        method = next((method for method in plain if method.name == settings.method), None)
        if method is None:
            read_back = ReadBack(self.recogniser(), None if settings.aligned else self.detector())
            method = self._frem()
        return PhotoFlow(
            settings, finder, Painter(settings, method, decoy), self.detector, read_back
        )

    def _frem(self) -> Method:
        from faceveil.methods.frem.method import Frem

        settings = self.settings
        key_file = settings.key or self.own_key
        needs_own_key = not (key_file or settings.no_key or settings.paper)
        key = Key.load(key_file) if key_file else Key() if needs_own_key else None
        frem = Frem(settings, self.recogniser(), self.scanner, self._mean_face(), key)
        self.in_use.append(f"{Path(self.recogniser().network.name).name} on {frem.device}")
        # Saved last, so that a refused run leaves no key, and before any output that needs it.
        if key and needs_own_key:
            self.own_key = new_key_path()
            key.save(self.own_key)
        return frem

    def _mean_face(self) -> Pixels:
        from faceveil.networks.samples import shipped_mean_face

        if self.settings.mean_face is None:
            return shipped_mean_face()
        try:
            return resized(read_picture(self.settings.mean_face).frames[0].rgb())
        except PictureError as error:
            raise UsageError(error.problem, error.file) from error
