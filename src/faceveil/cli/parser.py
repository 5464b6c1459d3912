"""The commands and their arguments."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from faceveil import __version__
from faceveil.cli import commands
from faceveil.cli.options import add_options
from faceveil.core.errors import ExitCode
from faceveil.core.settings import Covering, Finding, FremOptions, Hiding, Job, Recognising

_EXIT_CODES = (
    "Exit codes: 0, every input has a safe output; 1, some input has none; 2, refused before any "
    "work; 3, a network is missing or unfit; 4, verify found no match; 130, interrupted."
)


def _command(group: Any, name: str, run: Callable[[Namespace], ExitCode]) -> ArgumentParser:
    parser: ArgumentParser = group.add_parser(
        name, help=run.__doc__, description=run.__doc__, allow_abbrev=False
    )
    parser.set_defaults(command=run)
    return parser


def _family(group: Any, name: str, summary: str) -> Any:
    parser = group.add_parser(name, help=summary, description=summary)
    return parser.add_subparsers(required=True, metavar="COMMAND")


def _add_files(parser: ArgumentParser, output: str, required: bool = False) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="Pictures or folders.")
    parser.add_argument("-o", "--output", metavar="OUT", help=output, required=required)


def build_parser() -> ArgumentParser:
    root = ArgumentParser(
        "faceveil",
        description="Hide faces in photos so that they cannot be brought back.",
        epilog=_EXIT_CODES,
    )
    root.add_argument("--version", action="version", version=f"faceveil {__version__}")
    top = root.add_subparsers(required=True, metavar="COMMAND")

    hide = _command(top, "hide", commands.hide)
    hide.usage, hide.epilog = "faceveil hide INPUT... [-o OUT] [options]", _EXIT_CODES
    _add_files(
        hide,
        "A folder or, for one picture, a file whose suffix picks the format. "
        "Default: NAME.hidden.EXT beside a picture, and NAME.hidden beside a folder.",
    )
    add_options(hide, "method", Hiding)
    add_options(hide, "files", Job)
    add_options(hide, "faces", Finding)
    add_options(hide, "cover", Covering)
    add_options(hide, "network, for frem, --keep and --only", Recognising)
    add_options(hide, "frem", FremOptions)

    detect = _command(top, "detect", commands.detect)
    _add_files(detect, "The face list to write. Default: standard output.")
    add_options(detect, "files", Job, {"overwrite"})
    add_options(detect, "faces", Finding)
    add_options(detect, "network, for --keep and --only", Recognising, {"model", "description"})

    verify = _command(top, "verify", commands.verify)
    verify.add_argument("pictures", nargs=2, type=Path, metavar="PICTURE")
    verify.add_argument("--key", type=Path, metavar="PATH", help="The key that hid either one.")
    verify.add_argument("--aligned", action="store_true", help="Each is one aligned face.")
    verify.add_argument("--json", action="store_true", help="Print the result as JSON.")
    add_options(verify, "network", Recognising)

    mean = _command(top, "mean-face", commands.mean_face)
    _add_files(mean, "The picture to write.", required=True)
    mean.add_argument("--aligned", action="store_true", help="Each input is one aligned face.")
    add_options(mean, "files", Job, {"overwrite"})

    key = _family(top, "key", "Manage frem's keys.")
    _command(key, "new", commands.new_key).add_argument("file", type=Path, metavar="FILE")

    models = _family(top, "models", "List, download and locate networks.")
    _command(models, "list", commands.list_models)
    _command(models, "pull", commands.pull_models).add_argument("names", nargs="+", metavar="NAME")
    _command(models, "path", commands.model_path).add_argument("name", nargs="?", metavar="NAME")
    return root
