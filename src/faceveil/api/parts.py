"""Builds the pipeline's parts from settings, each when it is first needed."""

import logging
import threading
from collections.abc import Sequence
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

if TYPE_CHECKING:
    from faceveil.networks.recogniser import Recogniser

log = logging.getLogger(__name__)


class Parts:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.own_key: Path | None = None  # Made for this run, where no key option was given.
        self.population: Sequence[Path | bytes] = ()  # What that key is fitted to.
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
        from faceveil.networks.assignment import identity_network
        from faceveil.networks.recogniser import Recogniser

        with self._lock:
            if self._recogniser is None:
                self._recogniser = Recogniser(identity_network(self.settings, self.settings.task))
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
        settings, finder = self.settings, self.finder
        cells = settings.cells or DEFAULT_CELLS
        decoy = Decoy(cells)
        plain: list[Method] = [decoy, Solid(), Mosaic(cells), Blur()]
        method = next((method for method in plain if method.name == settings.method), None)
        if method is None:
            method = self._frem() if settings.method == "frem" else self._domco()
        return PhotoFlow(settings, finder, Painter(settings, method, decoy), self.detector)

    def _domco(self) -> Method:
        from faceveil.methods.domco.assembly import open_domco

        domco = open_domco(self.settings, self.recogniser(), self.scanner)
        self.in_use.append(" and ".join(surrogate.name for surrogate in domco.surrogates))
        return domco

    def _frem(self) -> Method:
        from faceveil.methods.frem.aims import identity_goal, task_goals
        from faceveil.methods.frem.goals import Goal
        from faceveil.methods.frem.method import Frem
        from faceveil.networks.assignment import assign
        from faceveil.networks.recogniser import Recogniser

        settings = self.settings
        assigned = assign(settings, settings.task)
        recognisers = [Recogniser(network) for network, task in assigned if task == "identity"]
        if settings.key and not recognisers:
            raise UsageError("A key locks identity, which is not kept. Drop --key or add its task.")
        key_file = settings.key or self.own_key
        needs_own_key = bool(recognisers) and not (key_file or settings.no_key or settings.paper)
        key = self._key(key_file, recognisers) if key_file or needs_own_key else None
        goals: list[Goal] = [identity_goal(settings, one, key) for one in recognisers]
        for network, task in assigned:
            goals += [] if task == "identity" else task_goals(settings, network, task)
        frem = Frem(settings, goals, next(iter(recognisers), None), self.scanner, self._mean_face())
        names = dict.fromkeys(Path(network.name).name for network, _ in assigned)
        self.in_use.append(f"{' and '.join(names)} on {frem.device}")
        # Saved last, so that a refused run leaves no key, and before any output that needs it.
        if key and needs_own_key:
            self.own_key = new_key_path()
            key.save(self.own_key)
        return frem

    def _key(self, file: Path | None, recognisers: Sequence["Recogniser"]) -> Key:
        from faceveil.api.fitting import fitted_key, is_worth_fitting

        if file is None:
            detector = None if self.settings.aligned else self.detector
            return fitted_key(self.population, recognisers, detector)
        key = Key.load(file)
        is_large = any(is_worth_fitting(self.population, one, True) for one in recognisers)
        if is_large and self.settings.key and not key.fits:
            log.warning(
                "%s is not fitted to these faces. If they are of hundreds of people, the outputs "
                "can be partly matched without it. Make a key with `faceveil key new --fit`.",
                file,
            )
        return key

    def _mean_face(self) -> Pixels:
        from faceveil.networks.samples import shipped_mean_face

        if self.settings.mean_face is None:
            return shipped_mean_face()
        try:
            return resized(read_picture(self.settings.mean_face).frames[0].rgb())
        except PictureError as error:
            raise UsageError(error.problem, error.file) from error
