"""Many sets of options over one loaded copy of each network, and one key."""

import logging
import threading
from dataclasses import fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from faceveil.api.parts import Parts
from faceveil.core.settings import Covering, Finding, Recognising, Settings
from faceveil.core.video_options import VideoOptions
from faceveil.faces.detector import Detector

if TYPE_CHECKING:
    from faceveil.networks.recogniser import Recogniser

log = logging.getLogger(__name__)

_KEPT_VARIANTS = 16
_FOR_EVERY_METHOD = {"aligned", "keep_metadata", "seed"} | {
    known.name
    for group in (Finding, Covering, Recognising, VideoOptions)
    for known in fields(group)
}


class _Borrowing(Parts):
    def __init__(self, settings: Settings, lender: Parts) -> None:
        super().__init__(settings)
        self._lender = lender

    def detector(self) -> Detector:
        return Detector(self._lender.scanner(), self.settings.sensitivity)

    def recogniser(self) -> "Recogniser":
        return self._lender.recogniser()


class Variants:
    """Threads may share one. The networks are always those of the first settings."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lender = Parts(settings)
        self._lock = threading.Lock()
        self._cached = lru_cache(_KEPT_VARIANTS)(self._built)

    def parts(self, **changes: Any) -> Parts:
        """With another `method`, the options that belong to the first one are left behind."""
        options = dict(vars(self.settings))
        if changes.get("method", self.settings.method) != self.settings.method:
            options = {name: options[name] for name in _FOR_EVERY_METHOD}
        return self._cached(Settings(**options | changes))

    def _built(self, settings: Settings) -> Parts:
        parts = _Borrowing(settings, self._lender)
        with self._lock:  # Or two first requests would each make a key.
            if not (settings.no_key or settings.paper):
                parts.own_key = self._lender.own_key
            parts.flow()
            if parts.own_key and not self._lender.own_key:
                self._lender.own_key = parts.own_key
                log.info("New key, the only way to match these faces to people: %s", parts.own_key)
        return parts
