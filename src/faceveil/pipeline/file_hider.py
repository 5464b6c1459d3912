"""Hides one planned file, photo or video. It needs nothing else of its batch."""

import hashlib
import logging
import threading
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faceveil.core.report import FaceReport, FileReport, FileStatus
from faceveil.core.settings import Job
from faceveil.core.writing import staged_path, write_whole
from faceveil.media.video.containers import BY_SUFFIX, is_video
from faceveil.pipeline.finding import Listed
from faceveil.pipeline.inputs import FileId, file_id
from faceveil.pipeline.photo import PhotoFlow
from faceveil.pipeline.plan import Task
from faceveil.pipeline.workers import PixelBudget, Progress, photos_then_videos, problem_of
from faceveil.store.files import sha256_of

log = logging.getLogger(__name__)

# Hears an output's SHA-256 and its report, just before the output appears under its name.
Record = Callable[[Task, str, FileReport], None]


@dataclass(frozen=True)
class Order:
    task: Task
    listed: Listed | None
    may_replace: bool


def crop_path(job: Job, task: Task, index: int) -> Path:
    assert job.crops
    return job.crops / task.name.with_name(f"{task.name.name}.{index}.png")


class FileHider:
    """Threads may share one."""

    def __init__(
        self, flow: PhotoFlow, job: Job, protected_ids: Container[FileId | None] = frozenset()
    ) -> None:
        self._flow, self._job, self._protected_ids = flow, job, protected_ids
        self._budget = PixelBudget()
        self._video_turn = threading.Lock()  # One video keeps every core busy.

    def hide_all(
        self, orders: Sequence[Order], record: Record, progress: Progress
    ) -> Iterator[tuple[Order, FileReport]]:
        work = partial(self.hide, record=record, progress=progress)
        return photos_then_videos(work, orders, lambda o: o.task.source.path, self._job.workers)

    def hide(
        self, order: Order, record: Record, progress: Progress = lambda done, total: None
    ) -> FileReport:
        """A failure is reported, not raised. `progress` hears the frames of a video."""
        path = order.task.source.path
        try:
            if not is_video(path):
                return self._hide_photo(order, record)
            with self._video_turn:
                return self._hide_video(order, record, progress)
        except Exception as error:  # One file's failure, whatever it is, must not stop the rest.
            return FileReport(str(path), "failed", note=problem_of(error))

    def _hide_photo(self, order: Order, record: Record) -> FileReport:
        task, job = order.task, self._job
        with self._budget.opened(task.source.path) as picture:
            outcome = self._flow.hide(picture, task.format, order.listed, bool(job.crops))
            if job.strict and not outcome.faces:
                return _withheld(task)
            content = outcome.content
        report = _written(task, outcome.faces)
        for index, crop in outcome.crops.items():
            place = crop_path(job, task, index)
            is_free = file_id(place) not in self._protected_ids
            write_whole(place, crop, overwrite=(job.overwrite or job.resume) and is_free)
        record(task, hashlib.sha256(content).hexdigest(), report)
        write_whole(task.output, content, overwrite=order.may_replace)
        return report

    def _hide_video(self, order: Order, record: Record, progress: Progress) -> FileReport:
        from faceveil.pipeline.video.flow import VideoJob

        task = order.task
        if self._job.crops:
            log.warning("%s: --crops saves nothing for a video.", task.source.path)
        target = BY_SUFFIX.get(task.output.suffix.lower())
        video = VideoJob(self._flow, task.source.path, target, order.listed, progress)
        if self._job.strict and not video.tracked.tracks:
            return _withheld(task)
        with staged_path(task.output, overwrite=order.may_replace) as staged:
            report = _written(task, video.write(staged), video.note)
            record(task, sha256_of(staged), report)
        return report


def _withheld(task: Task) -> FileReport:
    note = "no face was found in it, so --strict withholds it."
    return FileReport(str(task.source.path), "withheld", note=note)


def _written(task: Task, faces: Sequence[FaceReport], note: str | None = None) -> FileReport:
    status: FileStatus = "written" if faces else "no_face"
    return FileReport(str(task.source.path), status, str(task.output), tuple(faces), note)
