"""Every option, validated once and shared by all front ends."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from faceveil.core.errors import UsageError
from faceveil.core.options import Checked, flag, option
from faceveil.core.video_options import VideoOptions

MethodName = Literal["decoy", "solid", "frem", "mosaic", "blur"]
Shape = Literal["box", "ellipse"]
Degradation = Literal["area", "nearest", "chain"]
Device = Literal["auto", "cpu", "cuda", "mps"]


@dataclass(frozen=True, kw_only=True)
class Finding(Checked):
    """Which faces count."""

    sensitivity: float = option(
        0.5,
        "From 0 to 1. Higher finds more faces, and covers more things that are not faces.",
    )
    min_face: float | None = option(
        None,
        "Leave faces visible whose longer side is under this many pixels.",
    )
    max_face: float | None = option(
        None,
        "Leave faces visible whose longer side is over this many pixels.",
    )
    keep: tuple[Path, ...] = option(
        (),
        "Photos of people to leave visible, one person a photo. In doubt, a face is hidden.",
    )
    only: tuple[Path, ...] = option(
        (),
        "Photos of the only people to hide, one person a photo. In doubt, a face is hidden.",
    )

    def __post_init__(self) -> None:
        self._require_range("sensitivity", 0, 1)
        self._require_range("max_face", 1, 1_000_000)
        self._require_range("min_face", 0, self.max_face or 1_000_000)
        for name in ("keep", "only"):
            given = getattr(self, name)
            photos = [given] if isinstance(given, str | Path) else given
            object.__setattr__(self, name, tuple(map(Path, photos)))
        if self.keep and self.only:
            raise UsageError("--keep and --only contradict each other. Give one of them.")


@dataclass(frozen=True, kw_only=True)
class Covering(Checked):
    """How far a cover reaches."""

    margin: float = option(
        0.2,
        "Added on each side of the face, as a share of its width or height.",
    )
    head: bool = option(
        False,
        "Cover the whole head with its hair.",
    )
    shape: Shape = option(
        "box",
        "The outline of the cover.",
    )

    def __post_init__(self) -> None:
        self._require_range("margin", 0, 5)
        self._require_choice("shape", Shape)


@dataclass(frozen=True, kw_only=True)
class Recognising(Checked):
    """The network that reads faces."""

    model: Any = option(
        "builtin",
        "The recogniser: builtin, a name from `faceveil models list`, or an ONNX file.",
    )
    description: Path | None = option(
        None,
        "A TOML file that describes the network's input. Default: NAME.toml beside NAME.onnx.",
    )
    device: Device = option(
        "auto",
        "Where gradients are computed. The default is the best device present.",
    )

    def __post_init__(self) -> None:
        self._require_choice("device", Device)
        self._make_paths("description")


@dataclass(frozen=True, kw_only=True)
class FremOptions(Checked):
    """Options of the frem method."""

    key: Path | None = option(
        None,
        "A file from `faceveil key new`. Outputs under one key can be linked to each other. "
        "With neither key option, the run gets a new key in your configuration folder.",
    )
    no_key: bool = option(
        False,
        "Let anyone who has the network match the face and draw a look-alike from it.",
    )
    paper: bool = option(
        False,
        "Use the published layout, which keeps some of the source's detail and has no key "
        "unless --key is given.",
    )
    threshold: float | None = option(
        None,
        "The largest 1 - cosine that counts as readable. Default: 0.05 with --aligned, and "
        "0.4 in photos or with --paper.",
    )
    max_steps: int = option(
        50,
        "The most refinement steps for one face.",
    )
    block_size: int = option(
        8,
        "P, the side of a DCT block. It must divide 112.",
    )
    low_size: int | None = option(
        None,
        "P_L, the side of the low band in a block. Default: half of P.",
    )
    neutralise: bool = option(
        True,
        "Refine the low band. With --paper, switching it off keeps the source's low band.",
    )
    perturb: bool = option(
        True,
        "Refine the two middle bands.",
    )
    suppress: bool = option(
        True,
        "Refine the high band. With --paper, switching it off keeps the source's high band.",
    )
    energy_weight: float = option(
        0.01,
        "The weight of the coefficient energy loss.",
    )
    mean_face: Path | None = option(
        None,
        "The picture that every output starts from, made by `faceveil mean-face`.",
    )

    def __post_init__(self) -> None:
        self._make_paths("key", "mean_face")
        self._require_range("threshold", 0, 1)
        self._require_range("max_steps", 0, 10_000)
        self._require_range("energy_weight", 0, 100)
        if self.block_size < 2 or 112 % self.block_size:
            raise UsageError("--block-size must divide 112. Use 2, 4, 7, 8, 14, 16, 28, 56 or 112.")
        self._require_range("low_size", 1, self.block_size - 1)
        if self.key and self.no_key:
            raise UsageError("--key and --no-key contradict each other. Give one of them.")
        if not (self.neutralise or self.perturb or self.suppress):
            raise UsageError("Every band is switched off. Leave at least one on.")


@dataclass(frozen=True, kw_only=True)
class Hiding(Checked):
    """What is drawn, and what else the output keeps."""

    method: MethodName = option(
        "decoy",
        "decoy: looks like a mosaic, but reads nothing of the face. solid: one flat colour. "
        "frem: an average face from which a chosen network still reads the person. mosaic and "
        "blur: both can be undone, so use them for their look and not for privacy.",
    )
    cells: int | None = option(
        None,
        "Cells across the face, for decoy and mosaic. Default: 6.",
    )
    aligned: bool = option(
        False,
        "Each input is already one aligned face. The outputs are PNG.",
    )
    keep_metadata: bool = option(
        False,
        "Keep camera settings and dates. Places, names and thumbnails are always dropped.",
    )
    seed: int | None = option(
        None,
        "Repeat a run exactly. The default is fresh randomness. Keys never come from the seed.",
    )

    def __post_init__(self) -> None:
        self._require_choice("method", MethodName)
        self._require_range("cells", 1, 64)
        self._require_range("seed", 0, 2**128)
        if self.cells is not None and self.method not in ("decoy", "mosaic"):
            raise UsageError(f"{self.method} has no cells. Drop --cells, or use decoy or mosaic.")


@dataclass(frozen=True, kw_only=True)
class Settings(Hiding, Finding, Covering, Recognising, FremOptions, VideoOptions):
    """All the options that decide what a hidden picture looks like."""

    def __post_init__(self) -> None:
        for group in (Hiding, Finding, Covering, Recognising, FremOptions, VideoOptions):
            group.__post_init__(self)
        # An ignored --key would let users believe that their outputs can be matched later.
        for known in fields(FremOptions):
            if self.method != "frem" and getattr(self, known.name) != known.default:
                raise UsageError(f"{flag(known.name)} belongs to frem. Add --method frem.")

    @property
    def files(self) -> list[Path]:
        """The files that these options read."""
        model = Path(self.model) if isinstance(self.model, str | Path) else None
        named = [*self.keep, *self.only, self.key, self.mean_face, self.description, model]
        return [path for path in named if path and path.is_file()]


@dataclass(frozen=True, kw_only=True)
class Job(Checked):
    """How a set of files is worked through."""

    overwrite: bool = option(
        False,
        "Replace outputs that exist. An input is never replaced.",
    )
    resume: bool = option(
        False,
        "Finish an interrupted run of the same command, skipping the outputs that it completed.",
    )
    strict: bool = option(
        False,
        "Withhold pictures in which no face was found, and exit with 1.",
    )
    faces: Path | None = option(
        None,
        "Take the faces from a face list, COCO JSON or CSV. Pictures that it omits are searched.",
    )
    report: Path | None = option(
        None,
        "Write a JSON report with a status for every input.",
    )
    crops: Path | None = option(
        None,
        "With frem, also save each exact aligned output in this folder.",
    )
    rename: bool = option(
        False,
        "Give files and folders opaque names, and save the mapping outside OUT.",
    )
    mapping: Path | None = option(
        None,
        "Where --rename saves the mapping. Default: OUT.names.json beside OUT.",
    )
    workers: int | None = option(
        None,
        "Pictures handled at once. Default: one for each core.",
    )

    def __post_init__(self) -> None:
        self._make_paths("faces", "report", "crops", "mapping")
        self._require_range("workers", 1, 1024)
        if self.mapping and not self.rename:
            raise UsageError("--mapping belongs to --rename. Add --rename.")

    @property
    def files(self) -> list[Path]:
        return [self.faces] if self.faces else []
