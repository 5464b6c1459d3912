"""Refines one face at a time until the network reads its target from it."""

import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from torch.nn import functional

from faceveil.core.arrays import Floats, Pixels, unit
from faceveil.core.method import Declined, Hidden, Promise, Region
from faceveil.core.settings import Settings
from faceveil.dct import BlockDct
from faceveil.faces.align import resized
from faceveil.faces.landmarks import aligned_views
from faceveil.faces.yunet import Scanner
from faceveil.keys import Key
from faceveil.methods.frem.adam import Adam
from faceveil.methods.frem.layouts import Layout, Layouts
from faceveil.methods.frem.routes import AlignedRoute, PhotoRoute, Route, as_pixels
from faceveil.methods.frem.warm_start import WarmStart
from faceveil.networks.from_torch import as_tensor, gradient_threads, pick_device
from faceveil.networks.recogniser import Recogniser

SMALLEST_FACE = 32
PUBLISHED_THRESHOLD = 0.4
# Whitening makes the keyed features a little less accurate, so they are matched more closely.
KEYED_THRESHOLD, OPEN_THRESHOLD = 0.05, 0.08
# Another detector aligns a photo differently, so refinement aims well inside the threshold.
_PHOTO_HEADROOM = 1 / 3


class Frem:
    name = "frem"
    reads_face = True

    def __init__(
        self,
        settings: Settings,
        recogniser: Recogniser,
        scanner: Callable[[], Scanner],
        mean_face: Pixels,
        key: Key | None,
    ) -> None:
        self._settings, self._recogniser, self._scanner = settings, recogniser, scanner
        self._mean_face = mean_face
        self._turn = key and recogniser.space.turn(key)
        self.device = pick_device(settings.device)
        self._network = recogniser.network.differentiable(self.device)
        self._layouts = Layouts(settings)
        self._dct = BlockDct(as_tensor(self._layouts.dct.matrix))
        self._centre = as_tensor(recogniser.space.centre)
        self._warm_start = (
            None if settings.paper else WarmStart.of(recogniser, self._network, mean_face)
        )

    def hide(self, regions: Sequence[Region]) -> list[Hidden | Declined]:
        return list(gradient_threads().map(self._hide, regions))

    def _hide(self, region: Region) -> Hidden | Declined:
        assert region.source is not None
        route: Route
        if region.aligned:
            views, route = [resized(region.source)], AlignedRoute(region)
        elif region.face.box.size < SMALLEST_FACE:
            return Declined(f"The face is under {SMALLEST_FACE} px, too small for frem.")
        elif views := aligned_views(self._scanner(), region.source, region.face):
            route = PhotoRoute(region, self._scanner())
        else:
            return Declined("No eyes, nose and mouth were found in the box.")
        target = self._recogniser.read(*views)
        if self._turn is not None:
            target = unit(target @ self._turn)
        if not np.isfinite(target).all():
            return Declined("The network gave no usable features for this face.")
        if self._warm_start is None:
            layout = self._layouts.published(self._mean_face, views[0], region.rng)
        else:
            head_start = self._warm_start.towards(target @ self._recogniser.space.axes)
            layout = self._layouts.sealed(
                self._warm_start.origin, head_start, route.strength, region.rng
            )
        return self._refined(layout, route, target, region.aligned)

    def _threshold(self, aligned: bool) -> float:
        if self._settings.threshold is not None:
            return self._settings.threshold
        if self._settings.paper or not aligned:
            return PUBLISHED_THRESHOLD
        return OPEN_THRESHOLD if self._turn is None else KEYED_THRESHOLD

    def _refined(
        self, layout: Layout, route: Route, target: Floats, aligned: bool
    ) -> Hidden | Declined:
        threshold = self._threshold(aligned)
        goal = threshold * (1 if aligned else _PHOTO_HEADROOM)
        base, gain, aim = map(as_tensor, (layout.base, layout.gain, target))
        parameters = as_tensor(layout.start).requires_grad_()
        adam = Adam(parameters, layout.step_size, layout.momentum)
        recent: deque[float] = deque([math.inf] * route.readings, route.readings)
        for step in range(self._settings.max_steps + 1):
            coefficients = base + gain * parameters
            canvas = self._dct.inverse(coefficients).clamp(-1, 1)[None] / 2 + 0.5
            seen = route.seen(canvas)
            features = self._network(seen.permute(0, 2, 3, 1))
            features = functional.normalize(features / features.norm() - self._centre, dim=0)
            mismatch = 1 - features @ aim
            if not mismatch.isfinite():
                return Declined("The network gave no usable features during refinement.")
            recent.append(mismatch.item())
            if sum(recent) / len(recent) < goal or step == self._settings.max_steps:
                break
            # A mean, not the paper's sum, which would swamp the other term.
            energy = (coefficients.abs().mean() - layout.energy).abs()
            adam.descend(mismatch + self._settings.energy_weight * energy)
        promise = Promise(target, threshold, step, as_pixels(seen), features.detach().numpy())
        return Hidden(route.pasted(as_pixels(canvas)), promise)
