"""The state of one review: its files, its history, and the work going on behind the page."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from faceveil.api.sharing import Variants
from faceveil.core.errors import FaceveilError, UsageError
from faceveil.core.settings import Settings
from faceveil.keys import Key
from faceveil.pipeline.inputs import Input, collect
from faceveil.pipeline.plan import beside
from faceveil.pipeline.workers import PixelBudget, Progress, photos_then_videos, problem_of
from faceveil.server.review.entries import Entry
from faceveil.server.review.lists import SavedList
from faceveil.server.review.marks import Mark

Change = dict[Entry, tuple[Mark, ...]]
_UNDO_STEPS = 500
_LONGEST_NAME = 150  # In bytes, which leaves room for a number and a suffix.


@dataclass
class Activity:
    label: str
    done: int = 0
    total: int = 0
    locks: bool = False  # Whether edits must wait for it.


@dataclass
class Notice:
    """How the last long task ended."""

    title: str
    lines: Sequence[str] = ()
    is_problem: bool = False


def _named_after(paths: Sequence[Path]) -> Path:
    """Where outputs go by default: album.hidden for album, and photo.hidden for photo.jpg."""
    if not paths:
        return Path("dropped.hidden")
    return beside(paths[0] if paths[0].is_dir() else paths[0].with_suffix(""))


class Session:
    def __init__(
        self, paths: Sequence[Path], output: Path | None, faces: Path | None, settings: Settings
    ) -> None:
        if settings.aligned:
            raise UsageError("--aligned leaves no boxes to review. Drop it, or use `hide`.")
        if faces and not paths:
            raise UsageError("--faces needs the files that it lists. Name them too.")
        self.output = output or _named_after(paths)
        inputs, others = collect(paths, [self.output])
        self.entries = [Entry(source) for source in inputs]
        self.unlisted = [f"{o.input}: {o.note}" for o in others if o.status == "failed"]
        path = faces or _named_after(paths).with_suffix(".faces.json")
        self.lists = {False: SavedList(path), True: SavedList.for_dropped(path.parent)}
        if paths:
            self.lists[False].read_into(self.entries)
        self._folder = TemporaryDirectory(prefix="faceveil-")
        self.dropped = Path(self._folder.name, "dropped")
        self.dropped.mkdir()
        # Previews are never published, so they need no key worth keeping.
        Key().save(preview_key := self.dropped.with_name("preview.key"))
        self.variants = Variants(settings, preview_key)
        self._finder = self.variants.parts().finder
        self._finder.detector()
        self.budget = PixelBudget()
        self.version = 0
        self.activities: deque[Activity] = deque()
        self.notice: Notice | None = None
        self.past: deque[Change] = deque(maxlen=_UNDO_STEPS)
        self.future: deque[Change] = deque()
        self._lock = threading.RLock()
        self._background = ThreadPoolExecutor(1, "faceveil-review")
        self._is_closed = False
        self._search(list(self.entries))

    def close(self) -> None:
        """Stops the work, and deletes the dropped files."""
        self._is_closed = True
        self._background.shutdown(cancel_futures=True)
        self._folder.cleanup()

    def touch(self, entry: Entry) -> None:
        """Tells the page that this entry has changed."""
        with self._lock:
            entry.version = self.version + 1
            self.version += 1

    def start(self, activity: Activity, task: Callable[[Progress], Notice | None]) -> None:
        def progress(done: int, total: int) -> None:
            if self._is_closed:
                raise FaceveilError("The review was closed.")
            activity.done, activity.total = done, total

        def run() -> None:
            try:
                self.notice = task(progress) or self.notice
            except Exception as error:  # Nothing else would tell the user.
                cause = str(error) if isinstance(error, FaceveilError) else problem_of(error)
                self.notice = Notice(f"{activity.label} stopped", [cause], is_problem=True)
            finally:
                self.activities.popleft()

        with self._lock:
            if activity.locks:
                self._require_unlocked()
                self.notice = None
            self.activities.append(activity)
            self._background.submit(run)

    def _search(self, entries: list[Entry]) -> None:
        def task(progress: Progress) -> None:
            def search(entry: Entry) -> None:
                try:
                    entry.search(self._finder, self.budget, progress)
                except Exception as error:  # One file's failure must not stop the rest.
                    entry.concern, entry.note = "failed", problem_of(error)
                self.touch(entry)

            results = photos_then_videos(search, entries, lambda entry: entry.source.path, None)
            for done, _ in enumerate(results, 1):
                progress(done, len(entries))

        self.start(Activity("Finding faces"), task)

    def add(self, upload: Path, name: str) -> Entry:
        """Takes over a dropped file. Its name is only a label, so it is made safe for any disk."""
        plain = PurePath(re.sub(r'[\0-\x1f/\\:*?"<>|]', "_", name).strip(". ") or "dropped")
        stem, suffix = (
            plain.stem.encode()[:_LONGEST_NAME].decode(errors="ignore"),
            plain.suffix[:12],
        )
        with self._lock:
            taken = {entry.source.name.parts[0].casefold() for entry in self.entries}
            names = (f"{stem}{f' ({n})' * (n > 1)}{suffix}" for n in count(1))
            free = (self.dropped / name for name in names if name.casefold() not in taken)
            path = upload.rename(next(path for path in free if not path.exists()))
            entry = Entry(Input(path, self.dropped), is_dropped=True)
            self.entries.append(entry)
            self.touch(entry)
            self._search([entry])
        return entry

    def _require_unlocked(self) -> None:
        if busy := [activity for activity in list(self.activities) if activity.locks]:
            raise UsageError(f"{busy[0].label} is under way. Wait until it ends.")

    @contextmanager
    def editing(self) -> Iterator[None]:
        with self._lock:
            self._require_unlocked()
            yield

    def change(self, change: Change) -> None:
        """One step of the history."""
        with self._lock:
            self.past.append(self._applied(change))
            self.future.clear()

    def step(self, back: bool) -> Entry | None:
        """Undoes or redoes, and gives a file in which that shows."""
        source, target = (self.past, self.future) if back else (self.future, self.past)
        with self.editing():
            if not source:
                return None
            target.append(self._applied(source[-1]))
            return next(iter(source.pop()))

    def _applied(self, change: Change) -> Change:
        """Gives the opposite change. An edit that cannot be saved does not happen."""
        before = {entry: entry.marks for entry in change}
        try:
            for entry, marks in change.items():
                entry.marks = marks
            self.save({entry.is_dropped for entry in change})
        except FaceveilError:
            for entry, marks in before.items():
                entry.marks = marks
            raise
        for entry in change:
            self.touch(entry)
        return before

    def save(self, kinds: set[bool]) -> None:
        """`kinds` holds True for the list of dropped files, and False for that of the inputs."""
        with self._lock:
            for is_dropped in kinds:
                self.lists[is_dropped].save([e for e in self.entries if e.is_dropped == is_dropped])
