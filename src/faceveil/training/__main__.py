"""Trains the built-in recogniser. Run it again after an interruption and it goes on."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch
from rich.progress import Progress

from faceveil.networks.from_torch import pick_device
from faceveil.training.distil import Lessons, distil
from faceveil.training.export import export
from faceveil.training.lessons import gather
from faceveil.training.loop import Run, save_whole

_STATISTICS_SAMPLE = 10_000


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m faceveil.training", description=__doc__)
    parser.add_argument("teacher", type=Path, help="A MobileFaceNet in ONNX.")
    parser.add_argument("folder", type=Path, help="For the cache, the checkpoint and the results.")
    parser.add_argument("--labelled", type=Path, nargs="*", default=[], help="Such as CelebA.")
    parser.add_argument("--unlabelled", type=Path, nargs="*", default=[], help="Such as FairFace.")
    parser.add_argument("--steps", type=int, default=9000)
    parser.add_argument("--small", action="store_true", help="The size of builtin-judge.")
    arguments = parser.parse_args(words)
    if not arguments.labelled and not arguments.unlabelled:
        parser.error("give photos with --labelled or --unlabelled")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    cache = arguments.folder / "lessons.pt"
    if not cache.exists():
        gathered = gather(arguments.labelled, arguments.unlabelled, arguments.teacher)
        save_whole(vars(gathered), cache)
    lessons = Lessons(**torch.load(cache, weights_only=True, mmap=True))
    with Progress() as bar:
        task = bar.add_task("", total=arguments.steps)
        student = distil(
            lessons,
            Run(
                arguments.steps,
                arguments.folder / "checkpoint.pt",
                pick_device("auto"),
                lambda step, loss: bar.update(task, completed=step, description=f"{loss:.2f}"),
            ),
            arguments.small,
        )
    sample = lessons.faces[:: max(len(lessons.faces) // _STATISTICS_SAMPLE, 1)]
    export(student, sample, arguments.folder, "builtin")


if __name__ == "__main__":
    main()
