"""The thesis's matcher as it is written: 64 vectors of quantised coefficients, and three scores."""

from collections.abc import Sequence

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.dct import BlockDct, dct_matrix, zigzag
from faceveil.faces.align import resized

SIDE, BLOCK = 256, 8
COEFFICIENTS, BLOCKS = BLOCK**2, (SIDE // BLOCK) ** 2
MEASURES = ("cosine", "correlation", "Manhattan")

_DCT: BlockDct[Floats] = BlockDct(dct_matrix(SIDE, BLOCK))
_JPEG_LUMINANCE = np.array(
    [
        [16, 11, 10, 16, 24, 40, 51, 61],
        [12, 12, 14, 19, 26, 58, 60, 55],
        [14, 13, 16, 24, 40, 57, 69, 56],
        [14, 17, 22, 29, 51, 87, 80, 62],
        [18, 22, 37, 56, 68, 109, 103, 77],
        [24, 35, 55, 64, 81, 104, 113, 92],
        [49, 64, 78, 87, 103, 121, 120, 101],
        [72, 92, 95, 98, 112, 100, 103, 99],
    ]
)
_COS, _SIN = np.cos(np.pi / 6), np.sin(np.pi / 6)
_WARPS = {
    "translate": [[1, 0, 100], [0, 1, 0]],
    "rotate": [[_COS, -_SIN, 0], [_SIN, _COS, 0]],
    "shear": [[1, 0.5, 0], [0.5, 1, 0]],
    "scale": [[5, 0, 0], [0, 5, 0]],
}
VARIANTS = (*_WARPS, "puzzle")


def prepared(rgb: Pixels) -> Pixels:
    return resized(cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY), SIDE, SIDE)


def quantisation_table(quality: int) -> Floats:
    """By libjpeg's rule. The thesis's equation 3.6 has the two branches swapped."""
    percent = 5000 // quality if quality < 50 else 200 - 2 * quality
    table: Floats = ((_JPEG_LUMINANCE * percent + 50) // 100).clip(1, 255)
    return table


def _as_blocks(picture: Floats) -> Floats:
    across = SIDE // BLOCK
    return picture.reshape(across, BLOCK, across, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK, BLOCK)


def _as_picture(blocks: Floats) -> Floats:
    across = SIDE // BLOCK
    return blocks.reshape(across, across, BLOCK, BLOCK).swapaxes(1, 2).reshape(SIDE, SIDE)


def transformed(grey: Pixels) -> Floats:
    """The DCT of each block, as 1,024 x 8 x 8."""
    return _as_blocks(_DCT.forward(grey.astype(np.float32) - 128))


def coefficient_vectors(grey: Pixels, quality: int = 50) -> Floats:
    """64 x 1,024: each coefficient, in zig-zag order, over all blocks."""
    ratios = transformed(grey) / quantisation_table(quality)
    # Halves are common. They go away from zero, whichever way the DCT's last bit fell.
    levels = np.trunc(ratios + np.copysign(0.5001, ratios))
    return np.ascontiguousarray(levels[:, *zigzag(BLOCK)].T, np.int16)


def inverted(vectors: Floats, quality: int = 50) -> Pixels:
    """The picture again: the template is a JPEG that lacks only the entropy coding."""
    blocks = np.zeros((BLOCKS, BLOCK, BLOCK))
    blocks[:, *zigzag(BLOCK)] = vectors.T
    grey = _DCT.inverse(_as_picture(blocks * quantisation_table(quality))) + 128
    return grey.round().clip(0, 255).astype(np.uint8)


def variants(grey: Pixels, rng: np.random.Generator) -> dict[str, Pixels]:
    """Warped about the top left corner, on a black canvas of the same size."""
    warped: dict[str, Pixels] = {
        name: cv2.warpAffine(grey, np.array(matrix, float), (SIDE, SIDE))
        for name, matrix in _WARPS.items()
    }
    return warped | {"puzzle": _as_picture(rng.permutation(_as_blocks(grey)))}


def _sums(vectors: Floats) -> Floats:
    """Of each vector's values, magnitudes and squares."""
    wide = vectors.astype(np.int64)
    return np.stack([wide.sum(1), np.abs(wide).sum(1), np.square(wide).sum(1)]).astype(float)


class Scorer:
    """Scores one probe against many templates.

    Quantisation leaves most of a probe zero, and there no score depends on the pair. So the
    templates are stored place by place, and only the probe's other places are read.
    """

    def __init__(self, templates: Sequence[Floats]) -> None:
        self._values = np.stack(templates, axis=-1)
        self._sums = np.stack([_sums(template) for template in templates], axis=-1)

    def scores(self, probe: Floats) -> Floats:
        """`MEASURES` x 64 x templates. A cosine or correlation that is undefined is NaN."""
        products, shared = np.zeros((2, *self._sums.shape[1:]))
        for number in np.flatnonzero(probe.any(1)):
            places = np.flatnonzero(probe[number])
            mine, theirs = probe[number, places, None], self._values[number, places]
            products[number] = mine[:, 0].astype(np.float32) @ theirs.astype(np.float32)
            # |a - b| is |a| + |b|, less twice the stretch from zero that both of them cover.
            np.minimum(theirs, mine.clip(min=0), out=theirs)
            np.maximum(theirs, mine.clip(max=0), out=theirs)
            shared[number] = np.abs(theirs, out=theirs).sum(0, dtype=np.int32)
        own_total, own_size, own_square = _sums(probe)[..., None]
        total, size, square = self._sums
        variances = (own_square - own_total**2 / BLOCKS) * (square - total**2 / BLOCKS)
        cosine = _ratio(products, own_square * square)
        correlation = _ratio(products - own_total * total / BLOCKS, variances)
        return np.stack([cosine, correlation, own_size + size - 2 * shared])


def _ratio(products: Floats, squares: Floats) -> Floats:
    undefined = np.full(products.shape, np.nan)
    return np.asarray(np.divide(products, np.sqrt(squares), out=undefined, where=squares > 0))
