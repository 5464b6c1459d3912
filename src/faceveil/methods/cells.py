"""The grid of a mosaic. Cells are counted across the face, so a large face is no clearer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.method import Region

DEFAULT_CELLS = 6


@dataclass(frozen=True)
class Grid:
    """Square cells over a region. `rows` and `columns` are their edges, first to last."""

    side: float
    rows: list[int]
    columns: list[int]

    @classmethod
    def over(cls, region: Region, cells: int) -> "Grid":
        box = region.face.box
        side = max(min(box.width, box.height) / cells, 2)
        return cls.spaced(side, (box.x, box.y), *region.cover.shape)

    @classmethod
    def spaced(cls, side: float, corner: Sequence[float], height: int, width: int) -> "Grid":
        """`corner` is the x and y of any one cell's corner."""

        def edges(start: float, length: int) -> list[int]:
            inner = (round(start % side + side * cell) for cell in range(int(length / side) + 1))
            return [0, *(edge for edge in inner if 0 < edge < length), length]

        return cls(side, edges(corner[1], height), edges(corner[0], width))

    def means(self, pixels: Pixels) -> Floats:
        """Each cell's average."""
        strips = [
            cv2.reduce(pixels[top:bottom], 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[0]
            for top, bottom in pairwise(self.rows)
        ]
        sums = np.add.reduceat(np.stack(strips), self.columns[:-1], axis=1)
        means: Floats = sums / np.diff(self.columns)[:, None]
        return means

    def drawn(self, colours: Floats) -> Pixels:
        heights, widths = ([b - a for a, b in pairwise(e)] for e in (self.rows, self.columns))
        return cv2.convertScaleAbs(colours).repeat(widths, axis=1).repeat(heights, axis=0)
