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

_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{kind}_{stride}" for stride in _STRIDES for kind in ("cls", "obj", "bbox", "kps")]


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


def _free_sized(path: Path) -> bytes:
    """The graph declares 640x640, which ONNX Runtime would enforce."""
    import onnx

    model = onnx.load(path)
    del model.graph.value_info[:]
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())


class OnnxScanner:
    name = "YuNet (ONNX)"

    def __init__(self, path: Path) -> None:
        label = f"any size 1 {CATALOGUE['yunet'].sha256}"
        self._session = onnx_session(cached(label, lambda: _free_sized(path)))

    def scan(self, rgb: Pixels, floor: float) -> Floats:
        height, width = rgb.shape[:2]
        padded = cv2.copyMakeBorder(rgb, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        bgr_planes = np.array([cv2.split(padded)[::-1]], np.float32)
        outputs = self._session.run(_OUTPUTS, {"input": bgr_planes})
        found = [sightings.NONE]
        for level, stride in enumerate(_STRIDES):
            face, thing, boxes, points = (part[0] for part in outputs[4 * level : 4 * level + 4])
            squared_scores = (face * thing)[:, 0]
            hits = np.flatnonzero(squared_scores >= floor**2)
            if len(hits) == 0:
                continue
            cell = np.stack(np.divmod(hits, padded.shape[1] // stride)[::-1], axis=1)
            centre, half = cell + boxes[hits, :2], np.exp(boxes[hits, 2:]) / 2
            places = np.hstack([centre - half, centre + half, points[hits] + np.tile(cell, 5)])
            found.append(np.column_stack([places * stride, np.sqrt(squared_scores[hits])]))
        return sightings.strongest(np.vstack(found))
