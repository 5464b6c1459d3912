"""Refines one face at a time until each network reads its target from it."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from faceveil.core.arrays import Floats, Pixels, as_planes
from faceveil.core.method import Declined, Hidden, Promise, Reading, Region
from faceveil.core.settings import Settings
from faceveil.dct import BlockDct
from faceveil.faces.align import resized
from faceveil.faces.landmarks import aligned_views
from faceveil.faces.yunet import Scanner
from faceveil.methods.frem.adam import Adam
from faceveil.methods.frem.goals import AnswerGoal, Goal, Miss
from faceveil.methods.frem.layouts import Layout, Layouts
from faceveil.methods.frem.routes import AlignedRoute, PhotoRoute, Route
from faceveil.methods.frem.warm_start import WarmStart
from faceveil.methods.warps import as_pixels
from faceveil.networks.from_torch import as_tensor, faces_at_once, gradient_threads, pick_device
from faceveil.networks.recogniser import Recogniser
from faceveil.networks.samples import mean_face_aged

SMALLEST_FACE = 32
_ANSWER_MOMENTUM, _ANSWER_BOLDNESS = 0.3, 4


class Frem:
    name = "frem"
    reads_face = True

    def __init__(
        self,
        settings: Settings,
        goals: Sequence[Goal],
        recogniser: Recogniser | None,
        scanner: Callable[[], Scanner],
        mean_face: Pixels,
    ) -> None:
        """Where identity is kept, the first goal is that of `recogniser`."""
        self._settings, self._goals, self._scanner = settings, goals, scanner
        self._mean_face = mean_face
        self.device = pick_device(settings.device)
        networks = dict.fromkeys(goal.network for goal in goals)
        self._networks = {network: network.differentiable(self.device) for network in networks}
        self._layouts = Layouts(settings)
        self._dct = BlockDct(as_tensor(self._layouts.dct.matrix))
        # An answer is one exact value, which steps of a fixed size would jump over.
        self._has_answers = any(isinstance(goal, AnswerGoal) for goal in goals)
        self._warm_start: tuple[WarmStart, Floats] | None = None
        if recogniser and not settings.paper:
            start = WarmStart.of(recogniser, self._networks[recogniser.network], mean_face)
            self._warm_start = start, recogniser.space.axes

    def hide(self, regions: Sequence[Region]) -> list[Hidden | Declined]:
        return list(gradient_threads(faces_at_once(self.device)).map(self._hide, regions))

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
        targets = [goal.target(views) for goal in self._goals]
        if not all(np.isfinite(target).all() for target in targets):
            return Declined("The network gave no usable features for this face.")
        if self._settings.paper:
            layout = self._layouts.published(self._mean_face, views[0], region.rng)
        else:
            layout = self._layouts.sealed(*self._start(targets), route.strength, region.rng)
        if self._has_answers:
            boldness = 1 if self._warm_start else _ANSWER_BOLDNESS
            layout = replace(
                layout, momentum=_ANSWER_MOMENTUM, step_size=boldness * layout.step_size
            )
        return self._refined(layout, route, targets, region.aligned)

    def _start(self, targets: list[Floats]) -> tuple[Floats, Floats]:
        """The face to start from, and a first guess at what to add to it."""
        if self._warm_start:
            start, axes = self._warm_start
            return start.origin, start.towards(targets[0] @ axes)
        ages = [
            target[0]
            for goal, target in zip(self._goals, targets, strict=True)
            if isinstance(goal, AnswerGoal) and goal.readout.kind == "years"
        ]
        # A face that looks the age carries it to networks that the pattern was not made for.
        is_aged = ages and self._settings.mean_face is None
        origin = as_planes(mean_face_aged(float(np.mean(ages))) if is_aged else self._mean_face)
        return origin, np.zeros_like(origin)

    def _refined(
        self, layout: Layout, route: Route, targets: list[Floats], aligned: bool
    ) -> Hidden | Declined:
        def missed(outputs: dict[object, Tensor]) -> list[Miss]:
            pairs = zip(self._goals, targets, strict=True)
            return [goal.miss(outputs[goal.network], target, aligned) for goal, target in pairs]

        base, gain = as_tensor(layout.base), as_tensor(layout.gain)
        parameters = as_tensor(layout.start).requires_grad_()
        adam = Adam(parameters, layout.step_size, layout.momentum)
        recent = deque([[math.inf] * len(targets)] * route.readings, route.readings)
        for step in range(self._settings.max_steps + 1):
            coefficients = base + gain * parameters
            canvas = self._dct.inverse(coefficients).clamp(-1, 1)[None] / 2 + 0.5
            seen = route.seen(canvas).permute(0, 2, 3, 1)
            misses = missed({network: run(seen) for network, run in self._networks.items()})
            loss = sum((miss.loss for miss in misses[1:]), misses[0].loss)
            if not loss.isfinite():
                return Declined("The network gave no usable features during refinement.")
            recent.append([miss.excess for miss in misses])
            if np.mean(recent, axis=0).max() < 0 or step == self._settings.max_steps:
                break
            # A mean, not the paper's sum, which would swamp the other term.
            energy = (coefficients.abs().mean() - layout.energy).abs()
            gain_wanted = loss.item() if self._has_answers else None
            adam.descend(loss + self._settings.energy_weight * energy, gain_wanted)
        last_seen, last_reading = as_pixels(seen.permute(0, 3, 1, 2)), _reading(misses)

        def check(face: Pixels) -> Reading:
            # The networks are deterministic, so the very same pixels need no second pass.
            if np.array_equal(face, last_seen):
                return last_reading
            return _reading(missed({one: as_tensor(one.features(face)) for one in self._networks}))

        return Hidden(route.pasted(as_pixels(canvas)), Promise(step, check))


def _reading(misses: list[Miss]) -> Reading:
    return Reading(all(miss.is_met for miss in misses), misses[0].similarity)
