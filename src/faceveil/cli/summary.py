"""A report in a few lines."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from faceveil.cli.terminal import say
from faceveil.core.report import FileReport, Report
from faceveil.media.video.containers import BY_SUFFIX

_HEADINGS = {"skipped": "Skipped", "withheld": "Withheld", "failed": "Failed"}
_FACE_COUNTS = {
    "hidden": "hidden",
    "fallback": "given the default cover instead",
    "kept": "left visible as asked",
    "out_of_range": "left visible for their size",
}


def list_problems(files: Iterable[FileReport]) -> None:
    """The failures come last, where they stay on the screen."""
    problems = [file for file in files if file.status in _HEADINGS]
    for file in sorted(problems, key=lambda file: list(_HEADINGS).index(file.status)):
        say(f"{_HEADINGS[file.status]}: {file.input}: {file.note}")


def summarise(report: Report) -> None:
    for file in report.files:
        if file.status == "no_face":
            say(f"No face found: {file.input}")
        if file.output and file.note:
            say(f"Note: {file.input}: {file.note}")
    list_problems(report.files)
    faces = [face for file in report.files for face in file.faces]
    statuses = Counter[str](face.status for face in faces)
    counts = [
        f"{statuses[status]} {words}" for status, words in _FACE_COUNTS.items() if statuses[status]
    ]
    if unreadable := sum(face.readable is False for face in faces):
        counts.append(f"{unreadable} hidden but short of the network's threshold")
    outputs = [file.output for file in report.files if file.output]
    pictures = sum(file.status != "skipped" for file in report.files)
    has_video = any(Path(file.input).suffix.lower() in BY_SUFFIX for file in report.files)
    several = f"{len(outputs)} of {pictures} {'files' if has_video else 'pictures'}"
    written = outputs[0] if pictures == len(outputs) == 1 else several
    what = "Faces" if all(face.track is None for face in faces) else "Faces and tracks"
    what = "Tracks" if faces and all(face.track is not None for face in faces) else what
    tools = f"; {report.tools}" if report.tools else ""
    say(f"Wrote {written}. {what}: {', '.join(counts) or 'none'} ({report.method}{tools}).")
    if report.mapping:
        say(f"The real names are in {report.mapping}. Keep it private.")
