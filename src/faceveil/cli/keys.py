"""`faceveil key`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import faceveil
from faceveil.cli.arguments import add_command, add_family
from faceveil.cli.options import add_options, given
from faceveil.cli.terminal import say
from faceveil.core.errors import ExitCode
from faceveil.core.settings import Hiding, Recognising


def add_commands(top: Any) -> None:
    new = add_command(add_family(top, "key", "Manage keys."), "new", _new)
    new.add_argument("file", type=Path, metavar="FILE")
    new.add_argument(
        "--fit",
        nargs="+",
        metavar="PHOTOS",
        help="The faces that frem will hide. Give this for hundreds of people or more, whose "
        "outputs could otherwise be lined up with public photos.",
    )
    add_options(new, "with --fit", Hiding, {"aligned"})
    add_options(new, "network, with --fit", Recognising, {"model", "description"})


def _new(arguments: Namespace) -> ExitCode:
    """Make a key. An existing file is never replaced."""
    if arguments.fit:
        faceveil.fit_key(arguments.file, arguments.fit, **given(arguments, Hiding, Recognising))
    else:
        faceveil.new_key(arguments.file)
    say(f"Wrote {arguments.file}. Keep it secret, and keep a backup.")
    return ExitCode.OK
