"""Many sets of options over one loaded copy of each network, and one key."""

import logging
import threading
from dataclasses import fields, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceveil.api.parts import Parts
from faceveil.core.settings import Covering, Finding, Recognising, Settings
from faceveil.core.video_options import VideoOptions
from faceveil.faces.detector import Detector
from faceveil.pipeline.photo import PhotoFlow

if TYPE_CHECKING:
    from faceveil.networks.recogniser import Recogniser

log = logging.getLogger(__name__)

_KEPT_METHODS, _KEPT_VARIANTS = 8, 32


def _names(*records: Any) -> set[str]:
    return {known.name for record in records for known in fields(record)}


_AROUND_THE_METHOD = {"keep_metadata", "seed"} | _names(Finding, Covering, VideoOptions)
_FOR_EVERY_METHOD = _AROUND_THE_METHOD | {"aligned"} | _names(Recognising)


class _Borrowing(Parts):
    def __init__(self, settings: Settings, lender: Parts) -> None:
        super().__init__(settings)
        self._lender = lender

    def detector(self) -> Detector:
        return Detector(self._lender.scanner(), self.settings.sensitivity)

    def recogniser(self) -> "Recogniser":
        return self._lender.recogniser()


class _WithLendersMethod(_Borrowing):
    def flow(self) -> PhotoFlow:
        flow, settings = self._lender.flow(), self.settings
        painter = replace(flow.painter, settings=settings)
        return replace(
            flow, settings=settings, finder=self.finder, painter=painter, detector=self.detector
        )


class Variants:
    """Threads may share one. The networks are always those of the first settings."""

    def __init__(self, settings: Settings, own_key: Path | None = None) -> None:
        self.settings = settings
        self._lender = Parts(settings)
        self._lender.own_key = own_key
        self._lock = threading.Lock()
        self._methods = lru_cache(_KEPT_METHODS)(self._method)
        self._variants = lru_cache(_KEPT_VARIANTS)(self._variant)

    def parts(self, **changes: Any) -> Parts:
        return self._variants(self.settings_with(**changes))

    def settings_with(self, **changes: Any) -> Settings:
        """With another `method`, the options that belong to the first one are left behind."""
        options: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value  # A cache needs a hash.
            for name, value in vars(self.settings).items()
        }
        if changes.get("method", self.settings.method) != self.settings.method:
            options = {name: options[name] for name in _FOR_EVERY_METHOD}
        return Settings(**options | changes)

    def _variant(self, settings: Settings) -> Parts:
        own = {
            name: value for name, value in vars(settings).items() if name not in _AROUND_THE_METHOD
        }
        with self._lock:  # Or two first requests would each load a network, and make a key.
            method = self._methods(Settings(**own))
        parts = _WithLendersMethod(settings, method)
        parts.own_key, parts.in_use = method.own_key, method.in_use
        parts.flow()  # Reads the photos of --keep and --only, so that a wrong one fails now.
        return parts

    def _method(self, settings: Settings) -> Parts:
        parts = _Borrowing(settings, self._lender)
        if settings.method == "frem" and not (settings.key or settings.no_key or settings.paper):
            parts.own_key = self._lender.own_key
        parts.flow()
        if parts.own_key and not self._lender.own_key:
            self._lender.own_key = parts.own_key
            log.info("New key, the only way to match these faces to people: %s", parts.own_key)
            log.warning("For hundreds of people, give --key one from `faceveil key new --fit`.")
        return parts
