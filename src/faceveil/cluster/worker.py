"""What a Ray worker does with its share of the files."""

import pickle
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory, TemporaryFile
from typing import Any

from faceveil.api.recipe import Recipe
from faceveil.cluster.objects import ObjectStore, is_object, name_of
from faceveil.core.errors import FaceveilError, PictureError
from faceveil.core.report import FileReport
from faceveil.core.settings import Job
from faceveil.media.formats import FORMATS
from faceveil.pipeline.disk import LOCAL
from faceveil.pipeline.file_hider import FileHider, Order
from faceveil.pipeline.inputs import FileId, Input
from faceveil.pipeline.plan import Task
from faceveil.pipeline.workers import in_parallel, problem_of

_MOST_CRASHES = 2  # Of one file when it is worked on alone.
_OPEN_FILES = Path("/proc/self/fd")


@dataclass(frozen=True)
class Ticket:
    number: int
    order: Order
    size: int  # Of the input, as the driver saw it.


@dataclass(frozen=True)
class Worker:
    """For `Dataset.map_batches`, over rows that each hold pickled tickets.

    These are tasks and not actors, so that a lost machine's work can move to any other.
    """

    recipe: Recipe
    job: Job
    protected_ids: frozenset[FileId | None]
    store: ObjectStore
    home: Path  # What relative paths start from.
    threads: int
    needs_detector: bool
    desk: Any

    def __call__(self, rows: dict[str, Any]) -> dict[str, list[bytes]]:
        return {
            "reports": [pickle.dumps(self._share(pickle.loads(row))) for row in rows["tickets"]]
        }

    def _share(self, tickets: list[Ticket]) -> dict[int, FileReport] | FaceveilError:
        try:
            parts = self.recipe.parts()
            if self.needs_detector:
                parts.detector()
        except FaceveilError as error:  # Every file would fail alike, so the job ends.
            return error
        job = replace(self.job, crops=self.job.crops and self.home / self.job.crops)
        hider = FileHider(parts.flow(), job, self.protected_ids)
        if self._ask("begin", ("share", tickets[0].number)):
            return {ticket.number: self._again(hider, ticket) for ticket in tickets}
        done = in_parallel(partial(self._hide, hider), tickets, self.threads)
        return {ticket.number: report for ticket, report in done}

    def _ask(self, question: str, subject: object) -> Any:
        import ray

        return ray.get(getattr(self.desk, question).remote(subject))

    def _again(self, hider: FileHider, ticket: Ticket) -> FileReport:
        """After a worker died, files go one at a time, so a file that kills it is found."""
        task = ticket.order.task
        if entry := self._ask("recorded", ticket.number):
            _, digest, report = entry
            if self._digest(task.output) == digest:
                assert isinstance(report, FileReport)
                return report
        if self._ask("begin", ticket.number) >= _MOST_CRASHES:
            note = "ended every worker that tried it. Give workers more memory, or scale it down."
            return FileReport(name_of(task.source.path), "failed", note=note)
        return self._hide(hider, ticket)

    def _digest(self, output: Path) -> str | None:
        if not is_object(output):
            return LOCAL.sha256(self.home / output)
        try:
            return self.store.sha256(output)
        except FaceveilError:  # It is absent, or else the upload will report the fault.
            return None

    def _hide(self, hider: FileHider, ticket: Ticket) -> FileReport:
        order, task = ticket.order, ticket.order.task

        def named(report: FileReport) -> FileReport:
            output = report.output and name_of(task.output)
            return replace(report, input=name_of(task.source.path), output=output)

        def record(_: Task, digest: str, report: FileReport) -> None:
            self._ask("record", (ticket.number, digest, named(report)))

        try:
            with ExitStack() as stack:
                source, output = (
                    stack.enter_context(self._readable(ticket)),
                    self.home / task.output,
                )
                if is_object(task.output):
                    folder = stack.enter_context(TemporaryDirectory(prefix="faceveil-"))
                    output = Path(folder, f"hidden{task.output.suffix[:16]}")
                # Formats are told apart by identity, which pickling loses.
                kind = task.format and FORMATS[FORMATS.index(task.format)]
                here = Task(Input(source), output, task.name, kind)
                report = hider.hide(replace(order, task=here), record)
                if report.output and is_object(task.output):
                    self._upload(output, order)
        except (FaceveilError, OSError) as error:
            report = FileReport("", "failed", note=problem_of(error))
        return named(report)

    def _upload(self, hidden: Path, order: Order) -> None:
        import pyarrow

        with pyarrow.memory_map(str(hidden)) as file:
            self.store.upload(order.task.output, file.read_buffer(), order.may_replace)

    @contextmanager
    def _readable(self, ticket: Ticket) -> Iterator[Path]:
        path = ticket.order.task.source.path
        if not is_object(path):
            if LOCAL.stamp(self.home / path)[1:2] != [ticket.size]:
                raise PictureError("is missing or differs on a worker. Use a shared disk, or S3.")
            yield self.home / path
            return
        # On Linux the copy has no name, so a killed worker leaves no original behind.
        is_nameless = _OPEN_FILES.is_dir()
        file: Any
        with TemporaryFile() if is_nameless else NamedTemporaryFile() as file:
            self.store.download(path, file)
            file.flush()
            yield _OPEN_FILES / str(file.fileno()) if is_nameless else Path(file.name)
