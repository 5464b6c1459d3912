"""YuNet from yuface, its authors' wheel, which carries the weights and needs no download."""

import ctypes
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from faceveil.core.arrays import Floats, Pixels

_ROW = 16  # 16-bit numbers: the score in percent, x, y, width, height, five points and padding.
_BUFFER_BYTES = 0x9000


class YufaceScanner:
    """It reports no score under 0.2, and rounds positions to whole pixels."""

    name = "YuNet (yuface)"

    def __init__(self) -> None:
        # yuface's wrapper holds the interpreter lock, which would leave every other core idle.
        # On Linux the pinned wheel's library can be called directly, and ctypes lets the lock go.
        spec = find_spec("yuface")
        library = Path((spec and spec.origin) or "").with_name("libfacedetection.so")
        self._library = ctypes.CDLL(str(library)) if library.exists() else None
        # The first call loads the weights, and is not safe to make from two threads.
        self.scan(np.zeros((32, 32, 3), np.uint8), 1)

    def scan(self, rgb: Pixels, floor: float) -> Floats:
        height, width = rgb.shape[:2]
        padded = cv2.copyMakeBorder(rgb, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        rows = self._rows(cv2.cvtColor(padded, cv2.COLOR_RGB2BGR)).astype(float)
        rows = rows[(rows[:, 0] >= 100 * floor) & (rows[:, 3:5].min(1) > 0)]
        rows[:, 1:15] += 0.5  # It rounds down.
        corners = rows[:, 1:3], rows[:, 1:3] + rows[:, 3:5]
        return np.column_stack([*corners, rows[:, 5:15], rows[:, 0] / 100])

    def _rows(self, bgr: Pixels) -> Pixels:
        if self._library is None:
            from yuface.yuface import detect

            return np.asarray(detect(bgr)).reshape(-1, _ROW)
        height, width = bgr.shape[:2]
        buffer = np.zeros(_BUFFER_BYTES // 2, np.int16)
        self._library.omp_set_num_threads(1)
        self._library["_Z14facedetect_cnnPhS_iii"](
            buffer.ctypes, bgr.ctypes, width, height, 3 * width
        )
        count = int(buffer[:2].view(np.int32)[0])
        return buffer[2 : 2 + count * _ROW].reshape(count, _ROW)
