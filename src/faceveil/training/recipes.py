"""What `faceveil train` does: from folders to a file of weights."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.documents import read_text
from faceveil.core.errors import UsageError
from faceveil.core.training_options import RestorerOptions, TrainingOptions
from faceveil.faces.align import BORDER, TEMPLATE, align, alignment, resized
from faceveil.networks.built import weights
from faceveil.networks.built.restorers import FAMILIES, PARSER_CLASSES, SIDE
from faceveil.networks.from_torch import pick_device
from faceveil.pipeline.inputs import collect
from faceveil.pipeline.plan import require_writable, write_output
from faceveil.pipeline.sheet import FILE_HEADINGS, Sheet
from faceveil.pipeline.workers import Progress
from faceveil.training.export import as_onnx
from faceveil.training.loop import Run
from faceveil.training.portraits import from_portraits
from faceveil.training.predictors import train_age_gender
from faceveil.training.restoring import train_parser, train_restorer

_FINE_TUNING_PACE = 0.2
# FairFace's age groups. A spreadsheet turns the second and third into dates.
_GROUPS = ("0-2", "3-9", "10-19", "20-29", "30-39", "40-49", "50-59", "60-69", "more than 70")
_GROUPS_AS_DATES = {"03-Sep": "3-9", "3-Sep": "3-9", "9-Mar": "3-9", "Oct-19": "10-19"}


@dataclass(frozen=True)
class Training:
    """Each recipe checks its output first, and keeps a checkpoint beside it until it is done."""

    folder: Path
    output: Path
    options: TrainingOptions
    progress: Progress = lambda done, total: None

    def _paths(self, *also_read: Path) -> list[Path]:
        paths = [source.path for source in collect([self.folder])[0]]
        require_writable(self.output, [*paths, *also_read], self.options.overwrite)
        return paths

    def _finish(self, steps: int, train: Callable[[Run], bytes]) -> None:
        steps = self.options.steps or steps
        checkpoint = self.output.with_name(f"{self.output.name}.checkpoint")
        device = pick_device(self.options.device)
        content = train(Run(steps, checkpoint, device, lambda step, _: self.progress(step, steps)))
        write_output(self.output, content, self.options.overwrite)
        checkpoint.unlink()

    def restorer(self, options: RestorerOptions) -> None:
        paths = self._paths(*filter(None, [options.start]))
        torch.manual_seed(0)
        network = weights.load(options.start) if options.start else FAMILIES[options.family]()
        faces = _stacked(from_portraits(paths, lambda _, rgb, at: _bordered(rgb, at)).values())

        def train(run: Run) -> bytes:
            pace = {"pace": _FINE_TUNING_PACE} if options.start else {}
            train_restorer(network, faces, run, options.augment, **pace)
            return weights.to_bytes(network)

        self._finish(2800, train)

    def parser(self, masks: Path) -> None:
        """Each picture's mask is the PNG of its name, whose values are the classes."""

        def lesson(path: Path, rgb: Pixels, points: Floats) -> tuple[Pixels, Pixels]:
            with Image.open(place := masks / f"{path.stem}.png") as image:
                mask = np.array(image)
            if mask.shape != rgb.shape[:2] or mask.max() >= PARSER_CLASSES:
                raise UsageError("must have its picture's size, and one channel of 0 to 18.", place)
            matrix, edge = alignment(points, TEMPLATE + BORDER), cv2.BORDER_REPLICATE
            classes = cv2.warpAffine(mask, matrix, (SIDE, SIDE), None, cv2.INTER_NEAREST, edge)
            return _bordered(rgb, points), classes

        lessons = from_portraits(self._paths(), lesson).values()
        faces, classes = map(_stacked, zip(*lessons, strict=True))
        self._finish(900, lambda run: weights.to_bytes(train_parser(faces, classes, run)))

    def age(self, labels: Path) -> None:
        """`labels` is FairFace's CSV, with `file`, `age` and `gender`."""
        present, known = set(self._paths(labels)), {}
        layout = (FILE_HEADINGS, ("age",), ("gender",))
        sheet = Sheet.find(read_text(labels), labels, [layout], "Give file, age and gender.")
        for line, row in sheet.rows():
            file, age, gender = (row[column] for column in sheet.columns)
            try:
                group = _GROUPS.index(_GROUPS_AS_DATES.get(age, age))
                known[self.folder / file] = group, ("female", "male").index(gender.lower())
            except ValueError:
                problem = f"line {line} has no FairFace age group, or no gender. Correct it."
                raise UsageError(problem, labels) from None
        listed = [path for path in known if path in present]
        aligned = from_portraits(listed, lambda _, rgb, points: align(rgb, points))
        faces, (groups, is_male) = _stacked(aligned.values()), _stacked(map(known.get, aligned)).T
        self._finish(
            2600,
            lambda run: as_onnx(train_age_gender(faces, groups, is_male, run), "age", "gender"),
        )


def _stacked(rows: Iterable[object]) -> torch.Tensor:
    return torch.from_numpy(np.array(list(rows)))


def _bordered(rgb: Pixels, points: Floats) -> Pixels:
    """A large portrait is scaled down first, or sampling it would alias."""
    scale = min(2 * float(np.linalg.norm(alignment(points)[0, :2])), 1)
    height, width = (max(round(side * scale), 1) for side in rgb.shape[:2])
    return align(resized(rgb, width, height), (points + 0.5) * scale - 0.5, BORDER)
