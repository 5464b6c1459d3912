"""Errors that users can act on, and the exit codes that go with them."""

from enum import IntEnum
from os import PathLike
from typing import ClassVar


class ExitCode(IntEnum):
    OK = 0
    SOME_FAILED = 1
    REFUSED = 2
    NO_MODEL = 3
    NO_MATCH = 4
    LEAK = 5
    INCONCLUSIVE = 6
    INTERRUPTED = 130


class FaceveilError(Exception):
    """`problem` gives the cause and the fix. It never names `file`, so reports can omit names."""

    exit_code: ClassVar[ExitCode] = ExitCode.SOME_FAILED

    def __init__(self, problem: str, file: str | PathLike[str] | None = None) -> None:
        super().__init__(problem if file is None else f"{file}: {problem}")
        self.problem = problem
        self.file = file


class UsageError(FaceveilError):
    """An option, or a file that an option names, is wrong. No picture was written."""

    exit_code = ExitCode.REFUSED


class PictureError(FaceveilError):
    """One picture cannot be read, hidden or written."""


class ModelError(FaceveilError):
    """A network is missing, damaged or unfit for the job."""

    exit_code = ExitCode.NO_MODEL
