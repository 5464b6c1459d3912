"""`faceveil train`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceveil.cli.arguments import add_command, add_family
from faceveil.cli.options import add_options, given
from faceveil.cli.terminal import ProgressBar, say
from faceveil.core.errors import ExitCode
from faceveil.core.training_options import RestorerOptions, TrainingOptions

if TYPE_CHECKING:
    from faceveil.training.recipes import Training


def add_commands(top: Any) -> None:
    train = add_family(top, "train", "Train a network. Repeat an interrupted command to resume it.")

    def recipe(name: str, run: Callable[[Namespace], ExitCode]) -> ArgumentParser:
        parser = add_command(train, name, run)
        parser.add_argument("folder", type=Path, metavar="FOLDER", help="One face in each picture.")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", required=True)
        add_options(parser, "training", TrainingOptions)
        return parser

    add_options(recipe("restorer", _restorer), "restorer", RestorerOptions)
    recipe("parser", _parser).add_argument("--masks", type=Path, metavar="DIR", required=True)
    recipe("age", _age).add_argument("--labels", type=Path, metavar="CSV", required=True)


def _trained(arguments: Namespace, recipe: Callable[["Training"], None]) -> ExitCode:
    from faceveil.training.recipes import Training

    options = TrainingOptions(**given(arguments, TrainingOptions))
    with ProgressBar("Training") as progress:
        recipe(Training(arguments.folder, arguments.output, options, progress))
    say(f"Wrote {arguments.output}")
    return ExitCode.OK


def _restorer(arguments: Namespace) -> ExitCode:
    """Train a blind face restorer, for --restorer. It is saved as safetensors."""
    options = RestorerOptions(**given(arguments, RestorerOptions))
    return _trained(arguments, lambda training: training.restorer(options))


def _parser(arguments: Namespace) -> ExitCode:
    """Train a face parser on CelebAMask-HQ's 19 classes."""
    return _trained(arguments, lambda training: training.parser(arguments.masks))


def _age(arguments: Namespace) -> ExitCode:
    """Train an age and gender network on FairFace. It is saved as ONNX."""
    return _trained(arguments, lambda training: training.age(arguments.labels))
