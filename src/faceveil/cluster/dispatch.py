"""Spreads a job's orders over the cluster, and gathers what became of them."""

import logging
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from faceveil.cluster.desk import Desk
from faceveil.cluster.worker import Ticket, Worker
from faceveil.core.errors import FaceveilError, UsageError
from faceveil.core.report import FileReport
from faceveil.core.settings import Device
from faceveil.pipeline.file_hider import Order, Record

# A share is large enough to dwarf Ray's cost for a task, and small enough to end evenly.
_SHARES_FOR_A_WORKER = 4
_MOST_FILES, _MOST_BYTES = 64, 64 * 2**20


@dataclass(frozen=True)
class Sizing:
    """What one worker takes, and how many fit."""

    cpus: int
    gpus: int
    count: int

    @classmethod
    def of(cls, nodes: list[dict[str, float]], device: Device) -> Self:
        """A worker has one core, or one GPU with the cores that feed it."""
        with_gpus = [node for node in nodes if node.get("GPU", 0) >= 1 and node.get("CPU")]
        if with_gpus and device in ("auto", "cuda"):
            cpus = max(int(min(node["CPU"] // node["GPU"] for node in with_gpus)), 1)
            return cls(cpus, 1, int(sum(node["GPU"] for node in with_gpus)))
        if device == "cuda":
            raise UsageError("The cluster has no GPU. Add one, or use --device cpu.")
        return cls(1, 0, max(int(sum(node.get("CPU", 0) for node in nodes)), 1))


def cluster_sizing(device: Device) -> Sizing:
    import ray

    nodes = ray.nodes()  # type: ignore[no-untyped-call, unused-ignore]
    return Sizing.of([node["Resources"] for node in nodes if node["Alive"]], device)


def shares(tickets: list[Ticket], workers: int) -> Iterator[list[Ticket]]:
    most = min(max(len(tickets) // (workers * _SHARES_FOR_A_WORKER), 1), _MOST_FILES)
    share: list[Ticket] = []
    for ticket in tickets:
        if share and (len(share) == most or sum(t.size for t in share) + ticket.size > _MOST_BYTES):
            yield share
            share = []
        share.append(ticket)
    yield from [share] if share else []


@contextmanager
def open_desk(orders: list[Order], record: Record) -> Iterator[Any]:
    """A desk on this machine, whose entries are passed to `record`."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    desk: Any = (
        ray.remote(Desk)
        .options(num_cpus=0, scheduling_strategy=here, max_concurrency=100_000)
        .remote()
    )

    def keep_journal() -> None:
        try:
            with suppress(ray.exceptions.RayActorError):
                while True:
                    for number, digest, report in ray.get(desk.exchange.remote()):
                        record(orders[number].task, digest, report)
        finally:
            ray.kill(desk)  # Or the workers would wait for it for ever.

    clerk = threading.Thread(target=keep_journal, daemon=True)
    clerk.start()
    try:
        yield desk
    finally:
        ray.kill(desk)
        clerk.join()


def dispatch(
    worker: Worker, tickets: list[Ticket], sizing: Sizing, most: int | None
) -> Iterator[tuple[int, FileReport]]:
    """Each ticket's number and report, as its share is finished. `most` limits the workers."""
    import ray.data

    if not tickets:
        return
    rows = [{"tickets": pickle.dumps(share)} for share in shares(tickets, most or sizing.count)]
    dataset: Any = ray.data.from_items(rows, override_num_blocks=len(rows))
    dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
    dataset = dataset.map_batches(
        worker,
        batch_size=1,
        compute=ray.data.TaskPoolStrategy(size=most),
        num_cpus=sizing.cpus,
        num_gpus=sizing.gpus,
        max_calls=0,  # Ray would otherwise end a GPU's process, and its networks, after each task.
    )
    with _quiet(logging.getLogger("ray.data")):
        try:
            for done in dataset.iter_batches(batch_size=None, prefetch_batches=0):
                for reports in map(pickle.loads, done["reports"]):
                    if isinstance(reports, FaceveilError):
                        raise reports
                    yield from reports.items()
        except ray.exceptions.RayError as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise FaceveilError(
                f"Ray gave up: {cause}. Check that every machine has this release of faceveil, "
                "then add --resume."
            ) from error


@contextmanager
def _quiet(log: logging.Logger) -> Iterator[None]:
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        log.setLevel(level)
