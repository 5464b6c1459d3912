"""What a network's outputs say about age, expression or attributes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from faceveil.core.arrays import Floats
from faceveil.core.errors import ModelError
from faceveil.core.method_options import Task
from faceveil.networks.description import Prediction
from faceveil.networks.network import DESCRIPTION_HINT, Network
from faceveil.networks.samples import portraits

_PLAUSIBLE_YEARS = (10, 110)  # For the two sample portraits, who are adults.


@dataclass(frozen=True)
class Readout:
    """One prediction, within a network's joined outputs."""

    span: slice
    kind: Literal["years", "classes", "flags"]
    are_logits: bool
    scale: float  # Years for each unit of a number, or for each class of a distribution.

    def answer(self, outputs: Floats) -> Floats:
        """Whole years, the winning class, or yes and no. Anything finer would help name a face."""
        values = outputs[self.span]
        if self.kind == "flags":
            return np.asarray(values > (0 if self.are_logits else 0.5), float)
        if self.kind == "classes":
            return np.array([float(values.argmax())])
        return np.round([self.years(values)])

    def years(self, values: Floats) -> float:
        if len(values) == 1:
            return float(self.scale * values[0])
        odds = np.exp(values - values.max()) if self.are_logits else values
        return float(self.scale * (odds @ np.arange(len(odds))) / odds.sum())


def readouts(network: Network, task: Task) -> list[Readout]:
    """As the description declares them. Without one, every output is taken for this task."""
    try:
        samples = [np.stack(rows) for rows in zip(*map(network.outputs, portraits()), strict=True)]
    except Exception as error:  # Whatever the user's network raises.
        problem = f"does not run on an aligned face ({error}). {DESCRIPTION_HINT}"
        raise ModelError(problem, network.name) from error
    if np.ptp(np.hstack(samples), axis=0).max() < 1e-6:
        problem = "gives two different faces the same answer, so its input is scaled wrongly."
        raise ModelError(f"{problem} {DESCRIPTION_HINT}", network.name)
    names = network.description.outputs or ("",)
    starts = np.cumsum([0, *(rows.shape[1] for rows in samples)]).tolist()
    found = []
    for given in network.description.predictions or [Prediction(task, name) for name in names]:
        if given.task == task:
            index = names.index(given.output) if given.output else 0
            first, last = given.columns or (0, samples[index].shape[1] - 1)
            if not 0 <= first <= last < samples[index].shape[1]:
                problem = f"has no columns {first} to {last}. Correct its description."
                raise ModelError(problem, network.name)
            span = slice(starts[index] + first, starts[index] + last + 1)
            found.append(_readout(given, span, samples[index][:, first : last + 1]))
    if task == "age":
        _require_years(found, np.hstack(samples), network.name)
    return found


def _readout(given: Prediction, span: slice, values: Floats) -> Readout:
    are_shares = bool(values.min() >= 0 and values.max() <= 1)
    several = values.shape[1] > 1
    sum_to_one = several and are_shares and np.allclose(values.sum(1), 1, atol=1e-3)
    kind = given.kind
    if kind is None and given.task == "age":
        # Age networks often have a second output, for gender.
        is_years = values.shape[1] > 2 or given.scale is not None or not (are_shares or several)
        kind = "years" if is_years else "classes" if several else "flags"
    elif kind is None:
        kind = "classes" if sum_to_one or (several and given.task == "expression") else "flags"
    return Readout(span, kind, not are_shares, given.scale or 1)


def _require_years(found: list[Readout], samples: Floats, name: str) -> None:
    ages = [one.years(row[one.span]) for one in found if one.kind == "years" for row in samples]
    if not ages or not all(_PLAUSIBLE_YEARS[0] < age < _PLAUSIBLE_YEARS[1] for age in ages):
        problem = f"gives two adults the ages {np.round(ages, 1).tolist()}."
        raise ModelError(f"{problem} Describe its output and scale (docs/models.md).", name)
