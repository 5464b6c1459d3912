"""`faceveil hide`."""

from argparse import Namespace
from typing import Any

import faceveil
from faceveil.cli.arguments import EXIT_CODES, add_command, add_files
from faceveil.cli.options import add_options, add_settings, given
from faceveil.cli.summary import summarise
from faceveil.cli.terminal import ProgressBar, say
from faceveil.core.errors import ExitCode
from faceveil.core.settings import Job, Settings


def add_commands(top: Any) -> None:
    hide = add_command(top, "hide", _hide)
    hide.usage, hide.epilog = "faceveil hide INPUT... [-o OUT] [options]", EXIT_CODES
    add_files(
        hide,
        "A folder or, for one picture, a file whose suffix picks the format. "
        "Default: NAME.hidden.EXT beside a picture, and NAME.hidden beside a folder.",
    )
    add_options(hide, "files", Job)
    add_settings(hide)


def _hide(arguments: Namespace) -> ExitCode:
    """Hide the faces in pictures and folders."""
    job = Job(**given(arguments, Job))
    hider = faceveil.Hider(**given(arguments, Settings))
    try:
        with ProgressBar("Hiding") as progress:
            report = hider.hide_files(arguments.inputs, arguments.output, job, progress)
        summarise(report)
    finally:
        if hider.key and not hider.settings.key:
            say(f"New key, the only way to match these faces to people: {hider.key}")
    return report.exit_code
