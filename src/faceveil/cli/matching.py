"""The commands for matching."""

from typing import Any


def add_commands(top: Any) -> None:
    pass
