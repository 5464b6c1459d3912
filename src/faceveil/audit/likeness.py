"""How alike two pictures are, pixel by pixel."""

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels

_SCALE_WEIGHTS = np.array([0.0448, 0.2856, 0.3001, 0.2363, 0.1333])  # Wang, Simoncelli and Bovik.
_WINDOW = 11


def psnr(first: Pixels, second: Pixels) -> float:
    return float(min(cv2.PSNR(first, second), 100))


def _terms(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """SSIM's two maps: brightness, and contrast with structure."""

    def local(values: Floats) -> Floats:
        edge = _WINDOW // 2
        return cv2.GaussianBlur(values, (_WINDOW, _WINDOW), 1.5)[edge:-edge, edge:-edge]

    one, other = local(first), local(second)
    shared = local(first * second) - one * other
    spread = local(first**2 + second**2) - one**2 - other**2
    brightness = (2 * one * other + 2.55**2) / (one**2 + other**2 + 2.55**2)
    return brightness, (2 * shared + 7.65**2) / (spread + 7.65**2)


def ssim(first: Pixels, second: Pixels) -> float:
    brightness, structure = _terms(first.astype(np.float32), second.astype(np.float32))
    return float((brightness * structure).mean())


def ms_ssim(first: Pixels, second: Pixels) -> float:
    """Over as many of the five scales as fit, which is four for an aligned face."""
    pair: list[Floats] = [picture.astype(np.float32) for picture in (first, second)]
    terms: list[float] = []
    while len(terms) < len(_SCALE_WEIGHTS) and min(pair[0].shape[:2]) >= _WINDOW:
        brightness, structure = _terms(*pair)
        terms.append(structure.mean())
        pair = [cv2.resize(one, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for one in pair]
    terms[-1] = (brightness * structure).mean()
    weights = _SCALE_WEIGHTS[: len(terms)]
    return float(np.prod(np.clip(terms, 0, 1) ** (weights / weights.sum())))
