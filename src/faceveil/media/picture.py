"""A decoded picture: its samples as stored, and the few facts that an output may inherit."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import cv2
import numpy as np

from faceveil.core.arrays import Mask, Pixels
from faceveil.media.formats import PNG, Format

Space = Literal["grey", "rgb", "cmyk"]
Window = tuple[slice, slice]
Rectangle = tuple[int, int, int, int]  # Left, top, right and bottom.
WHOLE: Window = (slice(None), slice(None))
COLOUR_CHANNELS = {"grey": 1, "rgb": 3, "cmyk": 4}
_STRIP_PIXELS = 2**22


def upright(stored: Pixels, orientation: int) -> Pixels:
    """A view that undoes an EXIF orientation. Writing to it changes the stored samples."""
    if orientation == 1:
        return stored
    turned = stored.swapaxes(0, 1) if orientation >= 5 else stored
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return turned[::rows, ::columns]


def _stored(samples: Pixels, orientation: int) -> Pixels:
    return upright(samples, {6: 8, 8: 6}.get(orientation, orientation))


def to_8_bits(samples: Pixels) -> Pixels:
    return samples if samples.dtype == np.uint8 else (samples >> 8).astype(np.uint8)


def as_rgb(colours: Pixels, space: Space) -> Pixels:
    """Contiguous 8-bit RGB, which is the argument itself where that already fits."""
    colours = np.ascontiguousarray(to_8_bits(colours))
    if space == "grey":
        return cv2.cvtColor(colours, cv2.COLOR_GRAY2RGB)
    if space == "cmyk":
        paper = cv2.cvtColor(~colours[..., 3], cv2.COLOR_GRAY2RGB)
        return cv2.multiply(~colours[..., :3], paper, scale=1 / 255)
    return colours


def strips(height: int, width: int) -> list[slice]:
    """Runs of rows, for work that would otherwise hold several copies of a large picture."""
    rows = max(_STRIP_PIXELS // max(width, 1), 1)
    return [slice(top, min(top + rows, height)) for top in range(0, height if width else 0, rows)]


def _copy_under(mask: Mask, source: Pixels, target: Pixels) -> None:
    # OpenCV's masked copy is many times faster than NumPy's, but cannot write to a turned view.
    target[...] = np.atleast_3d(cv2.copyTo(source, mask.view(np.uint8), target.copy()))


@dataclass
class Frame:
    """One frame or page. Methods take and give upright coordinates."""

    stored: Pixels  # Height x width x channels, 8 or 16 bits: the colours, then alpha if any.
    space: Space
    orientation: int = 1
    profile: bytes | None = None
    duration: float = 0  # Milliseconds.
    dpi: tuple[float, float] | None = None
    palette_size: int | None = None
    bilevel: bool = False
    # The painted windows. A rebuilt palette must keep every other pixel's colour exactly.
    painted: list[tuple[Window, Mask]] = field(default_factory=list)

    @property
    def samples(self) -> Pixels:
        return upright(self.stored, self.orientation)

    @property
    def colours(self) -> Pixels:
        return self.samples[..., : COLOUR_CHANNELS[self.space]]

    @property
    def alpha(self) -> Pixels | None:
        return self.samples[..., -1] if self.stored.shape[2] > COLOUR_CHANNELS[self.space] else None

    @property
    def is_deep(self) -> bool:
        return bool(self.stored.dtype == np.uint16)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.samples.shape[1], self.samples.shape[0]

    def rgb(self, window: Window = WHOLE) -> Pixels:
        """The colours as 8-bit RGB, whatever alpha says. This may be a view: do not write to it."""
        return as_rgb(self.colours[window], self.space)

    def views(self) -> list[Pixels]:
        """Every 8-bit RGB picture that someone could pull out of this frame."""
        colours = self.colours
        if self.is_deep:  # Sensors often fill only the low 10 or 12 bits.
            colours = (colours >> max(int(colours.max()).bit_length() - 8, 0)).astype(np.uint8)
        views = [as_rgb(colours, self.space)]
        if (alpha := self.alpha) is not None and alpha.min() < alpha.max():
            spread = cv2.normalize(to_8_bits(alpha), np.empty(0), 0, 255, cv2.NORM_MINMAX)
            views += [as_rgb(spread, "grey"), as_rgb(np.invert(spread), "grey")]
        return views

    def paint(self, window: Window, rgb: Pixels, mask: Mask) -> None:
        """Replaces every channel under `mask`, alpha included, since alpha can hold a face too."""
        part = self.samples[window]
        for rows in strips(*mask.shape):
            _copy_under(mask[rows], self._as_stored(rgb[rows]), part[rows])
        self.painted.append((window, mask))

    def _as_stored(self, rgb: Pixels) -> Pixels:
        if self.space == "grey":
            rgb = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
        if self.bilevel:
            rgb = (rgb >= 128) * np.uint8(255)
        if self.space == "cmyk":
            rgb = np.dstack([~rgb, np.zeros_like(rgb[..., 0])])
        if self.alpha is not None:
            rgb = np.dstack([rgb, np.full_like(rgb[..., 0], 255)])
        return rgb * np.uint16(257) if self.is_deep else rgb

    def erase(self, window: Window, mask: Mask) -> None:
        part = self.samples[window]
        for rows in strips(*mask.shape):
            _copy_under(mask[rows], np.zeros(part[rows].shape, part.dtype), part[rows])

    def painted_mask(self) -> Mask:
        painted = np.zeros(self.samples.shape[:2], bool)
        for window, mask in self.painted:
            painted[window] |= mask
        return painted

    def on_blocks(self, rectangle: Rectangle, block: int) -> Rectangle:
        """Grown to the grid of `block` pixels that starts at the first stored sample."""
        left, top, right, bottom = rectangle
        (width, height), (down, across) = self.size, self.samples.strides[:2]
        x, y = width * (across < 0), height * (down < 0)
        return (
            left - (left - x) % block,
            top - (top - y) % block,
            right + (x - right) % block,
            bottom + (y - bottom) % block,
        )

    def window(self, rectangle: Rectangle) -> Window:
        """The part of a rectangle that is inside the frame."""
        limits = zip(rectangle, self.size * 2, strict=True)
        left, top, right, bottom = (min(max(edge, 0), limit) for edge, limit in limits)
        return slice(top, bottom), slice(left, right)

    def excerpt(self, window: Window) -> "Frame":
        """A copy of part of the frame, stored the same way up."""
        part = _stored(self.samples[window], self.orientation)
        return replace(self, stored=part.copy(), painted=[])


@dataclass
class Picture:
    frames: list[Frame]
    format: Format = PNG
    animated: bool = False
    # Facts that only the source's own format can use, such as JPEG's quantisation tables.
    encoding: dict[str, Any] = field(default_factory=dict)
    loop: int | None = 0
    camera: dict[int, Any] = field(default_factory=dict)  # EXIF tags from the allowed list.

    def encoding_for(self, target: Format) -> dict[str, Any]:
        return self.encoding if target is self.format else {}
