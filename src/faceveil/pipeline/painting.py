"""Covers the faces of one frame. The default cover goes on first, so a failure leaves it there."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from faceveil.core.arrays import Mask, Pixels
from faceveil.core.face import Face
from faceveil.core.method import Declined, Hidden, Method, Region
from faceveil.core.settings import Settings
from faceveil.faces.cover import Cover, cover_for
from faceveil.media.formats import JPEG
from faceveil.media.picture import WHOLE, Frame, Window
from faceveil.pipeline.outcome import Outcome

_CONTEXT = 0.12
_CROWDED = 0.1
Seed = list[int]


@dataclass(frozen=True)
class _Site:
    face: Face
    window: Window
    mask: Mask
    closeness: Pixels  # 255 at the cover's centre, 1 at its edge and 0 outside.


def _jpeg_block(frame: Frame, covers: list[Cover]) -> int:
    """A JPEG block that a cover's edge crosses is degraded on both sides, so edges avoid them.

    The larger blocks of colour matter only in a crowd, where edges are a large part of the picture.
    """
    edges = sum(cover.right - cover.left + cover.bottom - cover.top for cover in covers)
    return 16 if 16 * edges > _CROWDED * math.prod(frame.size) else 8


def _site(frame: Frame, face: Face, cover: Cover, block: int) -> _Site:
    left, top, right, bottom = frame.on_blocks(
        (cover.left, cover.top, cover.right, cover.bottom), block
    )
    cover = Cover(left, top, right, bottom, cover.is_ellipse)
    more = round(_CONTEXT * max(right - left, bottom - top)) + 2
    # Windows lie on JPEG's colour blocks, so that a piece compresses as it will in the whole.
    # Larger ones lie on the detector's grid too, so that it sees a piece as it sees the whole.
    grid = 32 if right - left > 64 else 16
    window = frame.window(
        frame.on_blocks((left - more, top - more, right + more, bottom + more), grid)
    )
    mask = cover.mask(*window)
    down, across = (
        (255 - 254 * reach.clip(0, 1)).astype(np.uint8) for reach in cover.reach(*window)
    )
    closeness = np.minimum.outer(down, across)
    closeness *= mask
    return _Site(face.moved(-window[1].start, -window[0].start), window, mask, closeness)


@dataclass(frozen=True)
class Painter:
    settings: Settings
    method: Method
    default_cover: Method

    def paint(
        self, frame: Frame, faces: list[Face], seeds: list[Seed], outcome: Outcome
    ) -> list[Hidden | Declined]:
        """Paints in place, for the format that `outcome` will be saved in."""
        covers = [self._cover(frame, face) for face in faces]
        block = _jpeg_block(frame, covers) if outcome.format is JPEG else 1
        sites = [_site(frame, *pair, block) for pair in zip(faces, covers, strict=True)]
        closest = np.zeros(frame.samples.shape[:2], np.uint8)
        for site in sites:
            np.maximum(closest[site.window], site.closeness, out=closest[site.window])
        sources = [
            frame.rgb(site.window).copy() if self.method.reads_face else None for site in sites
        ]
        # Once the faces are gone from the frame, no method can read one by mistake.
        for site in sites:
            frame.erase(site.window, site.mask)

        def region(site: _Site, seed: Seed, source: Pixels | None) -> Region:
            around = closest[site.window]
            # Where covers overlap, each pixel goes to the face whose centre is nearest.
            own = site.mask & (site.closeness == around)
            return Region(
                frame.rgb(site.window),
                own,
                around > 0,
                site.face,
                np.random.default_rng(seed),
                self.settings.aligned,
                source,
                partial(_as_saved, frame, site.window, own, outcome),
            )

        results: list[Hidden | Declined] = []
        for method in dict.fromkeys([self.default_cover, self.method]):
            regions = [
                region(site, seed, source if method.reads_face else None)
                for site, seed, source in zip(sites, seeds, sources, strict=True)
            ]
            results = list(method.hide(regions))
            for site, given, result in zip(sites, regions, results, strict=True):
                if isinstance(result, Hidden):
                    frame.paint(site.window, result.pixels, given.cover)
        return results

    def _cover(self, frame: Frame, face: Face) -> Cover:
        return Cover(0, 0, *frame.size) if self.settings.aligned else cover_for(face, self.settings)


def _as_saved(frame: Frame, window: Window, cover: Mask, outcome: Outcome, rgb: Pixels) -> Pixels:
    if rgb.shape[:2] == cover.shape:
        piece = frame.excerpt(window)
        piece.paint(WHOLE, rgb, cover)
        return outcome.round_trip(piece)
    # A scaled stand-in is off the block grid, so only the frame's colour space is applied.
    blank = np.zeros((*rgb.shape[:2], frame.stored.shape[2]), frame.stored.dtype)
    piece = replace(frame, stored=blank, orientation=1, painted=[])
    piece.paint(WHOLE, rgb, np.ones(rgb.shape[:2], bool))
    return piece.rgb()
