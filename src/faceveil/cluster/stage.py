"""Hiding as a step of the user's own Ray Data pipeline."""

from typing import Any

import numpy as np

from faceveil.api.transform import HideFaces
from faceveil.core.errors import PictureError
from faceveil.core.settings import Settings


class HideColumn:
    """For `Dataset.map`. The options are the fields of `Settings`.

    It replaces a column of arrays or of files' bytes, and adds the count `hidden_faces`.
    """

    def __init__(
        self, column: str = "image", settings: Settings | None = None, **options: Any
    ) -> None:
        self._column, self._hide = column, HideFaces(settings, **options)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(picture := row.get(self._column), np.ndarray | bytes):
            raise PictureError(
                f"The column {self._column!r} holds no array or bytes. Name one of: {list(row)}."
            )
        hidden, result = self._hide.with_result(picture)
        count = sum(face.is_hidden for face in result.faces)
        return row | {self._column: hidden, "hidden_faces": count}
