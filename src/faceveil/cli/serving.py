"""The commands for serving."""

from typing import Any


def add_commands(top: Any) -> None:
    pass
