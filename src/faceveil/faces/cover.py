"""The outline of what is hidden around a face."""

import math
from dataclasses import dataclass

import numpy as np

from faceveil.core.arrays import Mask
from faceveil.core.face import Face
from faceveil.core.settings import Covering

_HAIR_BESIDE, _HAIR_ABOVE, _HAIR_BELOW = 0.25, 0.3, 0.1
_EAR_PER_TURN = 0.7


@dataclass(frozen=True)
class Cover:
    """A box, or the ellipse inside it. It may reach past the picture's edges."""

    left: int
    top: int
    right: int
    bottom: int
    is_ellipse: bool = False

    def reach(self, rows: slice, columns: slice) -> tuple[Mask, Mask]:
        """How far each row and column is from the centre, where 1 is the outline."""
        down, across = (
            np.abs(2 * np.arange(span.start, span.stop, dtype=np.float32) + 1 - low - high)
            / (high - low)
            for span, low, high in ((rows, self.top, self.bottom), (columns, self.left, self.right))
        )
        return down, across

    def mask(self, rows: slice, columns: slice) -> Mask:
        down, across = self.reach(rows, columns)
        if self.is_ellipse:
            return np.asarray(down[:, None] ** 2 <= 1 - across**2)
        return np.logical_and.outer(down < 1, across < 1)


def cover_for(face: Face, covering: Covering) -> Cover:
    x, y, width, height = face.box
    # What is added before and after the box on each axis, as shares of the box.
    extra = [[covering.margin] * 2, [covering.margin] * 2]
    along = int(abs(face.down[1]) >= abs(face.down[0]))
    across, chin = 1 - along, int(face.down[along] > 0)
    if face.landmarks:
        # A turned head shows an ear well behind the box, on the side away from the nose.
        turn = (face.landmarks[2][across] - face.box.centre[across]) / face.box[2 + across]
        ear = _EAR_PER_TURN * min(abs(turn), 0.5) * min(covering.margin / Covering.margin, 1)
        extra[across][turn < 0] += ear
    if covering.head:
        extra[across] = [share + _HAIR_BESIDE for share in extra[across]]
        extra[along][1 - chin] += _HAIR_ABOVE
        extra[along][chin] += _HAIR_BELOW
    if is_ellipse := covering.shape == "ellipse":
        # The ellipse grows until the corners of the face's box are inside it.
        corner = math.hypot(*((1 + abs(a - b)) / (1 + a + b) for a, b in extra))
        growth = max(corner - 1, 0) / 2
        extra = [[share + growth * (1 + sum(axis)) for share in axis] for axis in extra]
    return Cover(
        math.floor(x - extra[0][0] * width),
        math.floor(y - extra[1][0] * height),
        math.ceil(x + (1 + extra[0][1]) * width),
        math.ceil(y + (1 + extra[1][1]) * height),
        is_ellipse,
    )
