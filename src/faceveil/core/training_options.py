"""The options of `faceveil train`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from faceveil.core.options import Checked, option
from faceveil.core.settings import Device

Family = Literal["convolutional", "codebook", "attention"]


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(Checked):
    steps: int | None = option(None, "Batches to train on. Default: as for the shipped network.")
    device: Device = option("auto", "Where to train. The default is the best device present.")
    overwrite: bool = option(False, "Replace the output if it exists.")

    def __post_init__(self) -> None:
        self._require_range("steps", 1, 10**8)
        self._require_choice("device", Device)


@dataclass(frozen=True, kw_only=True)
class RestorerOptions(Checked):
    family: Family = option("convolutional", "The architecture.")
    augment: bool = option(
        False, "Add noise before the degradation, which makes a better surrogate for domco."
    )
    start: Path | None = option(None, "Go on from this restorer, whose family then applies.")

    def __post_init__(self) -> None:
        self._require_choice("family", Family)
        self._make_paths("start")
