"""Undoes a secret rotation from the shape of a population, with no known pair.

Principal axes give a start. Whitening leaves them vague, but it does not touch third moments,
so the rotation is then refined until those agree with a public set's.
"""

from collections.abc import Iterator

import numpy as np

from faceveil.audit.key_recovery import AXIS_COUNTS, principal_axes
from faceveil.core.arrays import Floats
from faceveil.matching.keying import nearest_rotation

_MOST_AXES, _FACES_AN_AXIS = 128, 4
_STARTS, _STEPS = 40, 12


class Shape:
    """A population's leading axes, and its third moments along them."""

    def __init__(self, rows: Floats, count: int) -> None:
        rows = np.asarray(rows - rows.mean(0), np.float32)
        self.axes = principal_axes(rows)[:, :count]
        self.spreads = (rows @ self.axes).std(0) + 1e-9
        white = rows @ self.axes / self.spreads
        self.moments = np.stack([(white * one[:, None]).T @ white for one in white.T]) / len(white)


def axes_for(rows: Floats) -> int:
    return max(min(_MOST_AXES, rows.shape[1], len(rows) // _FACES_AN_AXIS), 1)


def _climbed(own: Floats, theirs: Floats, turn: Floats, steps: int) -> tuple[float, Floats]:
    """How well the moments agree in the end, and the rotation. A small `turn` is extended."""
    length = len(own)
    turn = np.pad(turn, (0, length - len(turn))).astype(np.float32)
    for _ in range(steps):
        pull = (turn.T @ own @ turn).reshape(length, -1) @ theirs.reshape(length, -1).T
        turn = nearest_rotation(pull)
    return float((pull * turn).sum()), turn


def unrotations(seen: Shape, public: Shape) -> Iterator[Floats]:
    """Guesses at the map from `seen` to `public`: along a few axes, and last along all."""
    rng, length, whole = np.random.default_rng(0), min(len(seen.spreads), len(public.spreads)), []

    def moments(count: int) -> list[Floats]:
        return [np.ascontiguousarray(s.moments[:count, :count, :count]) for s in (seen, public)]

    def as_map(turn: Floats) -> Floats:
        first, second = (seen.axes / seen.spreads, public.axes * public.spreads)
        return np.asarray(first[:, : len(turn)] @ turn @ second[:, : len(turn)].T)

    for count in sorted({min(count, length) for count in (*AXIS_COUNTS, 16)}):
        own, theirs = moments(count)
        signs = np.vstack([np.ones(count), rng.choice([-1, 1], (_STARTS, count))])
        tries = (_climbed(own, theirs, np.diag(start), _STEPS) for start in signs)
        _, turn = max(tries, key=lambda one: one[0])
        yield as_map(turn)
        for wider in (min(2 * count, length), length):
            own, theirs = moments(wider)
            merit, turn = _climbed(own, theirs, turn, _STEPS)
        whole.append((merit, turn))
    yield as_map(max(whole, key=lambda one: one[0])[1])
