"""`faceveil completion`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from faceveil.cli.arguments import add_command
from faceveil.core.errors import ExitCode

_NOT_PATHS = ("N", "X")  # The placeholders of numbers.


def add_commands(top: Any) -> None:
    parser = add_command(top, "completion", _completion)
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def _offer_files(parser: ArgumentParser, files: object) -> None:
    for action in parser._actions:  # argparse has no public list of them.
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _offer_files(command, files)
        elif not action.choices and action.nargs != 0 and action.metavar not in _NOT_PATHS:
            action.complete = files  # type: ignore[attr-defined]


def _completion(arguments: Namespace) -> ExitCode:
    """Print the completion script for a shell, as in: eval "$(faceveil completion bash)"."""
    import shtab

    from faceveil.cli.parser import build_parser

    parser = build_parser()
    _offer_files(parser, shtab.FILE)
    print(shtab.complete(parser, arguments.shell))
    return ExitCode.OK
