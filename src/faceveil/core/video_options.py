"""The options that only video has."""

from dataclasses import dataclass

from faceveil.core.options import Checked


@dataclass(frozen=True, kw_only=True)
class VideoOptions(Checked):
    def __post_init__(self) -> None:
        pass
