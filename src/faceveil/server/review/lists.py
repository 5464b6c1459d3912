"""The face lists that a review reads and saves."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from faceveil.core.documents import read_document
from faceveil.core.errors import UsageError
from faceveil.pipeline.disk import stamp
from faceveil.pipeline.face_lists import native
from faceveil.pipeline.face_lists.lookup import listed_faces
from faceveil.pipeline.listing import Listing
from faceveil.pipeline.plan import write_output
from faceveil.server.review.entries import Entry


class SavedList:
    def __init__(self, path: Path) -> None:
        self.path, self._stamp = path, stamp(path)

    @classmethod
    def for_dropped(cls, folder: Path) -> "SavedList":
        """A list of its own, since `hide` refuses one that names files which it was not given."""
        names = chain(["dropped"], (f"dropped-{number}" for number in count(2)))
        paths = (folder / f"{name}.faces.json" for name in names)
        return cls(next(path for path in paths if not path.exists()))

    def read_into(self, entries: Sequence[Entry]) -> None:
        if not self.path.exists():
            return
        names = {name for name, _ in native.read(read_document(self.path), self.path)}
        found = listed_faces(self.path, [entry.source for entry in entries])
        if len(names) > len(found):
            raise UsageError(
                "also lists files that are not among the inputs, and saving would drop them. "
                "Give all of its files, or name another list with --faces.",
                self.path,
            )
        written = self.path.stat().st_mtime_ns
        for entry in entries:
            if saved := found.get(entry.source.path):
                entry.saved, entry.is_newer = saved, entry.source.path.stat().st_mtime_ns > written

    def save(self, entries: Sequence[Entry]) -> None:
        if stamp(self.path) not in (self._stamp, []):
            raise UsageError(f"{self.path} was changed by another program. Start the review again.")
        uses = Counter(entry.source.name for entry in entries)
        files = {
            (source.name if uses[source.name] == 1 else source.path.absolute()).as_posix(): listed
            for source, listed in ((entry.source, entry.listed) for entry in entries)
            if listed
        }
        if files:
            write_output(self.path, Listing(files, []).content, overwrite=True)
            self._stamp = stamp(self.path)
