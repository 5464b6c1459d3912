"""Decides which network serves which task."""

from collections.abc import Sequence
from typing import Any

from faceveil.core.errors import UsageError
from faceveil.core.method_options import Task
from faceveil.core.settings import Recognising
from faceveil.networks.network import Network, open_model

Assignment = tuple[Network, Task]
_DEFAULTS: dict[Task, str] = {
    "identity": "builtin",
    "age": "builtin-age",
    "expression": "expression",
    "attributes": "builtin-age",
}


def _declared(network: Network) -> list[Task]:
    return list(dict.fromkeys(prediction.task for prediction in network.description.predictions))


def assign(settings: Recognising, tasks: Sequence[Task]) -> list[Assignment]:
    """Without `tasks`, each network keeps what it declares, or else identity."""
    given: list[Any] = [] if tasks and settings.model == "builtin" else list(settings.models)
    networks = [open_model(*pair) for pair in zip(given, settings.descriptions, strict=False)]
    if not tasks:
        return [(one, task) for one in networks for task in _declared(one) or ["identity"]]
    assigned, bare = [], []
    for network in networks:
        declared = _declared(network) or (["identity"] if network.is_recogniser else [])
        if not declared:
            bare.append(network)
        elif not set(declared) & set(tasks):
            problem = f"is for {' and '.join(declared)}, which no --task asks for."
            raise UsageError(f"{problem} Add that task, or drop this --model.", network.name)
        assigned += [(network, task) for task in declared if task in tasks]
    left = [task for task in tasks if task not in {task for _, task in assigned}]
    if len(bare) > len(left):  # Then a network of its own replaces another's second task.
        firsts = dict(reversed(assigned)).values()
        left = [task for task in tasks if task not in firsts]
        assigned = [(one, task) for one, task in assigned if task not in left]
    if bare and len(tasks) == 1:
        assigned += [(network, tasks[0]) for network in bare]
    elif len(bare) == len(left):
        assigned += zip(bare, left, strict=True)
    elif bare:
        problem = "does not say which task it is for. Give one --model for each --task, in order, "
        raise UsageError(f"{problem}or declare its predictions (docs/models.md).", bare[0].name)
    else:
        assigned += [(open_model(_DEFAULTS[task], None), task) for task in left]
    return assigned


def identity_network(settings: Recognising, tasks: Sequence[Task] = ()) -> Network:
    """The first that compares faces. Where `tasks` use up every network, it is the built-in one."""
    if tasks and "identity" not in tasks:
        return open_model("builtin", None)
    assigned = assign(settings, tasks)
    if found := [network for network, task in assigned if task == "identity"]:
        return found[0]
    network, task = assigned[0]
    raise UsageError(f"reads {task}, not identity. Give a recogniser with --model.", network.name)
