"""A mosaic of a face that was never there, drawn from randomness and the visible surroundings."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from faceveil.core.arrays import Floats
from faceveil.core.method import Hidden, Region
from faceveil.methods.cells import DEFAULT_CELLS, Grid

_DARK_SKIN, _LIGHT_SKIN = np.array([112, 76, 56]), np.array([226, 182, 156])
_NEUTRAL = 118
_COARSE = 24


@dataclass(frozen=True)
class Decoy:
    cells: int = DEFAULT_CELLS
    name = "decoy"
    reads_face = False

    def hide(self, regions: Sequence[Region]) -> list[Hidden]:
        return [self._hide(region) for region in regions]

    def _hide(self, region: Region) -> Hidden:
        grid = Grid.over(region, self.cells)
        backdrop, light, colourfulness = _surroundings(region, grid)
        skin = _DARK_SKIN + region.rng.random() * (_LIGHT_SKIN - _DARK_SKIN)
        skin = skin.mean() + (skin - skin.mean()) * min(colourfulness / 6, 1)
        skin *= np.clip(light / _NEUTRAL, 0.1, 1.1) ** 0.7
        outline, shade = _face_pattern(region, grid)
        colours = backdrop + outline[..., None] * (skin * shade[..., None] - backdrop)
        grain = region.rng.normal(1, 0.06, (*outline.shape, 1))
        return Hidden(grid.drawn(colours * grain + region.rng.normal(0, 1.5, grain.shape)))


def _surroundings(region: Region, grid: Grid) -> tuple[Floats, Floats, float]:
    """Cell colours spread in from the visible pixels, their mean, and how vivid they are."""
    height, width = region.cover.shape
    step = max(height, width) // _COARSE + 1
    rows, columns = np.nonzero(~region.covered[::step, ::step])
    down, across = grid.centres
    if len(rows) == 0:
        return np.full((len(down), len(across), 3), _NEUTRAL), np.full(3, _NEUTRAL), 255
    visible = region.pixels[rows * step, columns * step].astype(np.float32)
    squared = ((down[:, None] - rows * step) ** 2).astype(np.float32)[:, None]
    squared = squared + ((across[:, None] - columns * step) ** 2).astype(np.float32)
    weights = cv2.pow(squared.reshape(-1, len(rows)) / step**2 + 1, -3)
    backdrop = weights @ visible / weights.sum(1, keepdims=True)
    vividness = float(np.abs(visible[:, :2] - visible[:, 1:]).mean())
    mean = visible.mean(0)
    return backdrop.reshape(len(down), len(across), 3), (mean + mean.mean()) / 2, vividness


def _face_pattern(region: Region, grid: Grid) -> tuple[Floats, Floats]:
    """How much of each cell is face, and its shading: dark at the hair, the eyes and the mouth."""
    box, (down_x, down_y) = region.face.box, region.face.down
    rows, columns = grid.centres
    x, y = (columns - box.centre[0]) / box.width, (rows[:, None] - box.centre[1]) / box.height
    down, aside = 2 * (x * down_x + y * down_y), 2 * np.abs(x * down_y - y * down_x)
    outline = ((1.35 - np.hypot(aside, down)) / 0.4).clip(0, 1)
    eyes = np.exp(-(((aside - 0.47) / 0.3) ** 2) - ((down + 0.18) / 0.17) ** 2)
    mouth = np.exp(-((aside / 0.45) ** 2) - ((down - 0.5) / 0.14) ** 2)
    hair = ((-down - 0.6) / 0.4).clip(0, 1) * region.rng.uniform(0.3, 0.7)
    return outline, 1 - 0.35 * eyes - 0.18 * mouth - hair - 0.15 * aside**2
