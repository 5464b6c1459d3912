"""One pass of YuNet over one picture, from its ONNX file or from its authors' wheel."""

from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.runtime import onnx_session
from faceveil.faces import sightings
from faceveil.store.cache import cached
from faceveil.store.catalogue import CATALOGUE
from faceveil.store.files import find, pull

_STRIDES = np.array([8, 16, 32])


class Scanner(Protocol):
    name: str

    def scan(self, rgb: Pixels, floor: float) -> Floats:
        """Sightings that score at least `floor`. It sees faces of about 10 to 300 px."""


def open_scanner() -> Scanner:
    entry = CATALOGUE["yunet"]
    if (path := find(entry)) is None and find_spec("yuface"):
        from faceveil.faces.yuface_scanner import YufaceScanner

        return YufaceScanner()
    return OnnxScanner(path or pull(entry))


def _prepared(path: Path) -> bytes:
    from faceveil.faces.yunet_graph import prepared

    return prepared(path)


class OnnxScanner:
    name = "YuNet (ONNX)"

    def __init__(self, path: Path) -> None:
        label = f"merged heads 1 {CATALOGUE['yunet'].sha256}"
        self._session = onnx_session(cached(label, lambda: _prepared(path)))

    def scan(self, rgb: Pixels, floor: float) -> Floats:
        height, width = rgb.shape[:2]
        bgr_planes = np.zeros((1, 3, height + -height % 32, width + -width % 32), np.float32)
        for plane, colour in zip(bgr_planes[0], cv2.split(rgb)[::-1], strict=True):
            plane[:height, :width] = colour
        (rows,) = self._session.run(None, {"input": bgr_planes})
        # The score is the geometric mean of two sigmoids.
        doubts = 1 + np.exp(-rows[:, :2].T.clip(-40))
        hits = np.flatnonzero(doubts[0] * doubts[1] * floor**2 <= 1)
        if len(hits) == 0:
            return sightings.NONE
        columns = bgr_planes.shape[3] // _STRIDES
        starts = np.cumsum([0, *(columns * (bgr_planes.shape[2] // _STRIDES))])
        level = np.searchsorted(starts, hits, "right") - 1
        cell = np.stack(np.divmod(hits - starts[level], columns[level])[::-1], axis=1)
        centre, half = cell + rows[hits, 2:4], np.exp(rows[hits, 4:6]) / 2
        places = np.hstack([centre - half, centre + half, rows[hits, 6:] + np.tile(cell, 5)])
        scores = doubts[:, hits].prod(0) ** -0.5
        return sightings.strongest(np.column_stack([places * _STRIDES[level, None], scores]))
