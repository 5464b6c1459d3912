"""A job over files and folders: check everything first, then hide file by file."""

import os
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from faceveil.core.documents import read_document, require_header
from faceveil.core.errors import UsageError
from faceveil.core.report import VERSION, FileReport, FileStatus, Report
from faceveil.core.settings import Job, Settings
from faceveil.core.writing import write_whole
from faceveil.pipeline.finding import Listed
from faceveil.pipeline.inputs import collect, file_id
from faceveil.pipeline.journal import Journal, stamp
from faceveil.pipeline.photo import PhotoFlow
from faceveil.pipeline.plan import (
    Task,
    beside,
    names_one_file,
    place_key,
    plan,
    plan_one,
    require_apart,
    require_free,
    write_output,
)
from faceveil.pipeline.renaming import Renaming
from faceveil.pipeline.workers import PixelBudget, Progress, in_parallel, problem_of


class Batch:
    """Making one writes nothing, and raises UsageError if the job would not be safe."""

    def __init__(
        self,
        paths: Sequence[Path],
        output: Path | None,
        settings: Settings,
        job: Job,
        into_folder: bool,
    ) -> None:
        self._settings, self._job = settings, job
        self._budget = PixelBudget()
        if job.crops and settings.method != "frem":
            raise UsageError("--crops belongs to frem. Add --method frem.")
        self._renaming = self._renaming_for(output)
        folders = [output] if output else [beside(path) for path in paths if path.is_dir()]
        inputs, self._others = collect(paths, [*folders, *filter(None, [job.crops])])
        if output and names_one_file(paths, output) and not (into_folder or job.rename):
            self._tasks = [plan_one(inputs[0], output, settings.aligned)]
        else:
            rename = self._renaming.file if self._renaming else PurePath
            self._tasks = plan(inputs, output, settings.aligned, rename)
        if job.rename:  # The order of the outputs' times must not follow the real names.
            self._tasks.sort(key=lambda task: task.name)
        self._listed: dict[Path, Listed] = {}
        if job.faces:
            from faceveil.pipeline.face_lists.lookup import listed_faces

            if settings.aligned:
                raise UsageError("--aligned makes each picture one face. Drop it or --faces.")
            self._listed = listed_faces(job.faces, inputs)
        self._protected = [source.path for source in inputs] + settings.files + job.files
        self._protected_ids = {file_id(path) for path in self._protected} - {None}
        place = place_key(output) if output else repr(sorted(map(place_key, paths)))
        stamps = [stamp(path) for path in settings.files + job.files]
        self.journal = Journal(place, repr((settings, job.strict, job.crops, stamps)), job.resume)
        self._finished: dict[Task, FileReport] = {}
        self._require_safe()

    def _renaming_for(self, output: Path | None) -> Renaming | None:
        if not self._job.rename:
            return None
        if output is None:
            raise UsageError("--rename needs an output folder. Add -o FOLDER.")
        return Renaming(output, self._job.mapping)

    def _require_safe(self) -> None:
        job = self._job
        outputs: list[tuple[Path, object]] = [(t.output, t.source.path) for t in self._tasks]
        outputs += [(self._crop_path(t, 0), t.source.path) for t in self._tasks if job.crops]
        outputs += [(job.report, "the report")] if job.report else []
        outputs += [(self._renaming.path, "the mapping")] if self._renaming else []
        require_apart(outputs, self._protected)
        own = {task for task in self._tasks if self.journal.wrote(task)}
        self._finished = {task: done for task in own if (done := self.journal.finished(task))}
        if not job.overwrite:
            fresh = [task for task in self._tasks if task not in own]
            if job.resume:
                advice = "--resume has no record of this command writing it. Add --overwrite"
                require_free((task.output for task in fresh), advice)
                if job.report and job.report.exists():
                    require_header(read_document(job.report), "report", VERSION, job.report)
            else:
                require_free((task.output for task in fresh), "Add --overwrite or --resume")
                require_free(self._crop_path(task, 0) for task in fresh if job.crops)
                require_free(filter(None, [job.report]))
        # Anything that appears later is someone else's, and is left alone.
        self._replaceable = {task for task in self._tasks if os.path.lexists(task.output)}

    def _crop_path(self, task: Task, index: int) -> Path:
        assert self._job.crops
        return self._job.crops / task.name.with_name(f"{task.name.name}.{index}.png")

    @property
    def needs_detector(self) -> bool:
        unlisted = any(task.source.path not in self._listed for task in self._tasks)
        return unlisted and not self._settings.aligned

    def run(self, flow: PhotoFlow, key: Path | None, progress: Progress) -> Report:
        """`key` is the key file that this run made for itself, if any."""
        self.journal.begin(key)
        if self._renaming:
            self._renaming.save()
        reports = dict(self._finished)
        waiting = [task for task in self._tasks if task not in reports]
        progress(len(reports), len(self._tasks))
        for task, done in in_parallel(lambda t: self._hide(flow, t), waiting, self._job.workers):
            reports[task] = done
            progress(len(reports), len(self._tasks))
        files = [reports[task] for task in self._tasks] + self._others
        report = Report(
            self._settings.method, files, mapping=self._renaming.path if self._renaming else None
        )
        if self._job.report:
            shareable = replace(report, files=list(self._shareable(files)))
            may_replace = self._job.overwrite or self._job.resume
            write_output(self._job.report, shareable.json_lines(), may_replace)
        return report

    def _shareable(self, files: list[FileReport]) -> Iterator[FileReport]:
        """With --rename, the saved report knows files by their opaque names alone."""
        if not self._renaming:
            yield from files
            return
        for task, file in zip(self._tasks, files, strict=False):
            name = task.name.as_posix()
            yield replace(file, input=name, output=file.output and name)
        yield from (replace(file, input=secrets.token_hex(8)) for file in self._others)

    def _hide(self, flow: PhotoFlow, task: Task) -> FileReport:
        path = task.source.path
        try:
            with self._budget.opened(path) as picture:
                outcome = flow.hide(
                    picture, task.format, self._listed.get(path), bool(self._job.crops)
                )
                if self._job.strict and not outcome.faces:
                    note = "no face was found in it, so --strict withholds it."
                    return FileReport(str(path), "withheld", note=note)
                content = outcome.content
            status: FileStatus = "written" if outcome.faces else "no_face"
            report = FileReport(str(path), status, str(task.output), tuple(outcome.faces))
            for index, crop in outcome.crops.items():
                place = self._crop_path(task, index)
                may_replace = self._job.overwrite or self._job.resume
                write_whole(
                    place, crop, overwrite=may_replace and file_id(place) not in self._protected_ids
                )
            self.journal.record(task, content, report)
            write_whole(task.output, content, overwrite=task in self._replaceable)
        except Exception as error:  # One file's failure, whatever it is, must not stop the rest.
            return FileReport(str(path), "failed", note=problem_of(error))
        return report
