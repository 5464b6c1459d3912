"""The command line. It parses, calls the API and prints."""

import atexit
import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from faceveil.cli.parser import build_parser
from faceveil.cli.terminal import Notices, say
from faceveil.core.errors import ExitCode, FaceveilError


def main() -> int:
    """Sets the process up, which a library must not do, and runs the command."""
    # Each core already has a picture of its own, so the libraries' threads only get in the way.
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    # The collector would otherwise walk PyTorch's modules again and again, and once more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    warnings.filterwarnings("ignore", module="PIL")  # About metadata, which is dropped anyway.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return run(sys.argv[1:])


def run(words: Sequence[str]) -> int:
    arguments = build_parser().parse_args(words)
    log = logging.getLogger("faceveil")
    log.handlers, log.level = [Notices()], logging.INFO
    try:
        return int(arguments.command(arguments))
    except FaceveilError as error:
        say(f"faceveil: {error}")
        return error.exit_code
    except OSError as error:
        say(f"faceveil: {error.filename}: {error.strerror}. Check that path and its disk.")
        return ExitCode.SOME_FAILED
    except KeyboardInterrupt:
        say("faceveil: interrupted. Finished files are whole, and `hide --resume` does the rest.")
        return ExitCode.INTERRUPTED
