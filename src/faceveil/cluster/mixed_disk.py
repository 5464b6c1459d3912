"""Answers the planner's questions for local files and S3 objects alike."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from faceveil.cluster.objects import SCHEME, ObjectStore, is_object, name_of, stand_in
from faceveil.core.errors import UsageError
from faceveil.core.report import FileReport
from faceveil.media.video.containers import SNIFF_BYTES
from faceveil.pipeline.disk import Disk
from faceveil.pipeline.inputs import Input, is_media
from faceveil.pipeline.workers import in_parallel

_REQUESTS_AT_ONCE = 32


class MixedDisk(Disk):
    """Each prefix is listed once, since a request for each object would take hours."""

    def __init__(self, store: ObjectStore, outputs: Iterable[Path]) -> None:
        self._store = store
        self._inputs: dict[Path, Any] = {}
        self._outputs = {
            path
            for place in filter(is_object, outputs)
            for info in store.find(place)
            if (path := stand_in(info.path))
        }

    def needs_folder(self, paths: Sequence[Path], output: Path | None) -> bool:
        """Whether an input or the output is a bucket or a prefix, which S3 has for folders."""
        is_bucket = output and is_object(output) and len(output.parts) == 3
        if is_bucket or any(output in path.parents for path in self._outputs):
            return True
        return any(is_object(path) and not self._store.holds(path) for path in paths[:1])

    def size(self, path: Path) -> int:
        size = (self.stamp(path) or [None, 0])[1]
        assert isinstance(size, int)
        return size

    def is_input(self, path: Path) -> bool:
        return path in self._inputs

    def collect(
        self, paths: Sequence[Path], leave_out: Sequence[Path]
    ) -> tuple[list[Input], list[FileReport]]:
        inputs, others = super().collect([p for p in paths if not is_object(p)], leave_out)
        for path in dict.fromkeys(filter(is_object, paths)):
            for found in self._under(path, [f for f in leave_out if path in f.parents]):
                if isinstance(found, Input):
                    inputs.append(found)
                else:
                    others.append(found)
        return inputs, others

    def _under(self, root: Path, leave_out: list[Path]) -> Iterable[Input | FileReport]:
        if not (infos := self._store.find(root)):
            raise UsageError("holds no object. Check the bucket and the prefix.", name_of(root))
        paths = []
        for info in sorted(infos, key=lambda info: info.path):
            if (path := stand_in(info.path)) is None:
                note = "has an empty, . or .. part in its key. Copy it to a plain key."
                yield FileReport(SCHEME + info.path, "failed", note=note)
            elif not any(map(path.is_relative_to, leave_out)):
                self._inputs[path] = info
                paths.append(path)
        if paths == [root]:
            yield Input(root)
            return
        unsure = [path for path in paths if not is_media(path, bytes)]
        verdicts = dict(in_parallel(self._is_media, unsure, _REQUESTS_AT_ONCE))
        for path in paths:
            if verdicts.get(path, True):
                yield Input(path, root)
            else:
                yield FileReport(name_of(path), "skipped", note="is not a picture or a video.")

    def _is_media(self, path: Path) -> bool:
        return is_media(path, partial(self._store.start, path, SNIFF_BYTES))

    def exists(self, path: Path) -> bool:
        return path in self._outputs if is_object(path) else super().exists(path)

    def stamp(self, path: Path) -> list[object]:
        if not is_object(path):
            return super().stamp(path)
        return [name_of(path), self._inputs[path].size, self._inputs[path].mtime_ns]

    def sha256(self, path: Path) -> str | None:
        return self._digests.get(path) if is_object(path) else super().sha256(path)

    @cached_property
    def _digests(self) -> dict[Path, str]:
        """Only --resume asks, and then for nearly every output, so they are fetched together."""
        outputs = self._outputs - self._inputs.keys()
        return dict(in_parallel(self._store.sha256, outputs, _REQUESTS_AT_ONCE))

    def write(self, path: Path, content: Iterable[bytes], overwrite: bool) -> None:
        if is_object(path):
            self._store.upload(path, b"".join(content), overwrite)
        else:
            super().write(path, content, overwrite)
