"""Turns the chosen networks and tasks into goals."""

from collections.abc import Sequence

import numpy as np

from faceveil.core.arrays import unit
from faceveil.core.method_options import FremOptions, Task
from faceveil.keys import Key
from faceveil.methods.frem.goals import AnswerGoal, FeatureGoal, Goal
from faceveil.networks.network import Network
from faceveil.networks.predictions import readouts
from faceveil.networks.recogniser import Recogniser
from faceveil.networks.samples import blends

PUBLISHED_THRESHOLD = 0.4
# Whitening makes the keyed features a little less accurate, so they are matched more closely.
KEYED_THRESHOLD, OPEN_THRESHOLD = 0.05, 0.08
_CENTRING_FACES = 64


def identity_goal(options: FremOptions, recogniser: Recogniser, key: Key | None) -> FeatureGoal:
    aligned = PUBLISHED_THRESHOLD if options.paper else KEYED_THRESHOLD if key else OPEN_THRESHOLD
    space = recogniser.space
    turn = space.turn(key) if key else None
    return FeatureGoal(
        recogniser.network, space.centre, turn, options.threshold, aligned, PUBLISHED_THRESHOLD
    )


def task_goals(options: FremOptions, network: Network, task: Task) -> Sequence[Goal]:
    """The paper keeps a task's inner features, which also hold identity. We keep its answers."""
    answers = [AnswerGoal(network, readout) for readout in readouts(network, task)]
    if not options.paper:
        return answers
    layer = network.task_layer()
    # Features behind a ReLU are all positive, so uncentred, any two faces would pass.
    centre = unit(np.stack([layer.features(face) for face in blends()[:_CENTRING_FACES]])).mean(0)
    published = (PUBLISHED_THRESHOLD, PUBLISHED_THRESHOLD)
    return [FeatureGoal(layer, centre, None, options.threshold, *published)]
