"""The grid of a mosaic. Cells are counted across the face, so a large face is no clearer."""

from dataclasses import dataclass

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.method import Region

DEFAULT_CELLS = 6


@dataclass(frozen=True)
class Grid:
    """Square cells over a region. `rows` and `columns` are their edges, first to last."""

    rows: Floats
    columns: Floats

    @classmethod
    def over(cls, region: Region, cells: int) -> "Grid":
        box = region.face.box
        side = max(min(box.width, box.height) / cells, 2)

        def edges(start: float, length: int) -> Floats:
            inner = np.arange(start % side, length - 0.5, side).round()
            return np.concatenate([[0], inner[inner > 0], [length]]).astype(int)

        height, width = region.cover.shape
        return cls(edges(box.y, height), edges(box.x, width))

    @property
    def centres(self) -> tuple[Floats, Floats]:
        return (self.rows[1:] + self.rows[:-1]) / 2, (self.columns[1:] + self.columns[:-1]) / 2

    def means(self, pixels: Pixels) -> Floats:
        """Each cell's average."""
        strips = [
            cv2.reduce(pixels[top:bottom], 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[0]
            for top, bottom in zip(self.rows[:-1], self.rows[1:], strict=True)
        ]
        sums = np.add.reduceat(np.stack(strips), self.columns[:-1], axis=1)
        means: Floats = sums / np.diff(self.columns)[:, None]
        return means

    def drawn(self, colours: Floats) -> Pixels:
        cells = (colours + 0.5).clip(0, 255).astype(np.uint8)
        return cells.repeat(np.diff(self.columns), axis=1).repeat(np.diff(self.rows), axis=0)
