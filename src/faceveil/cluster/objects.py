"""Objects in S3. The pipeline plans with stand-in paths, such as /s3:/bucket/key."""

import hashlib
import mimetypes
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from faceveil.core.errors import UsageError

SCHEME = "s3://"
_ROOT = Path("/s3:")
_CHUNK = 8 * 2**20


def is_object(path: Path) -> bool:
    return path.parts[:2] == _ROOT.parts


def stand_in(key: str) -> Path | None:
    """For bucket/key. None where a path would mean another object, or leave its folder."""
    is_plain = all(part not in ("", ".", "..") for part in key.split("/"))
    return _ROOT / key if is_plain and key_of(_ROOT / key) == key else None


def as_path(name: str | os.PathLike[str]) -> Path:
    """A `Path` made from a URI has lost one of its two slashes, so either form is taken."""
    if not (uri := re.fullmatch("s3://?(.*?)/?", os.fspath(name), re.IGNORECASE | re.DOTALL)):
        return Path(name)
    if (path := stand_in(uri[1])) is None:
        raise UsageError("has an empty, . or .. part. Write it as s3://bucket/prefix.", name)
    return path


def key_of(path: Path) -> str:
    return str(PurePosixPath(*path.parts[2:]))


def name_of(path: Path) -> str:
    """As users know it."""
    return SCHEME + key_of(path) if is_object(path) else str(path)


def with_uris(text: str) -> str:
    return text.replace(f"{_ROOT}{os.sep}", SCHEME)


def _endpoint_from_environment() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")


@cache
def _file_system(endpoint: str | None, bucket: str) -> Any:
    from pyarrow import fs

    return fs.S3FileSystem(
        endpoint_override=endpoint,
        region=None if endpoint else fs.resolve_s3_region(bucket),
        allow_delayed_open=True,  # A small object then takes one request, not three.
        request_timeout=60,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=5),
    )


@dataclass(frozen=True)
class ObjectStore:
    """The endpoint travels to workers, so none asks another service. Credentials never travel."""

    endpoint: str | None = field(default_factory=_endpoint_from_environment)

    @contextmanager
    def _reaching(self, path: Path, action: str) -> Iterator[Any]:
        try:
            yield _file_system(self.endpoint, path.parts[2])
        except OSError as error:
            # The rest of Arrow's message names the object, which a report may have to omit.
            code = re.search(r"AWS Error (\w+)", str(error))
            cause = code[1] if code else error.strerror or "not found"
            advice = "Check the bucket, the credentials and AWS_ENDPOINT_URL."
            raise UsageError(f"{action} ({cause}). {advice}", name_of(path)) from error

    def holds(self, path: Path) -> bool:
        with self._reaching(path, "cannot be looked up") as store:
            return bool(store.get_file_info(key_of(path)).is_file)

    def find(self, path: Path) -> list[Any]:
        """Arrow's `FileInfo` for the object at `path`, or else for every object under it."""
        from pyarrow import fs

        with self._reaching(path, "cannot be listed") as store:
            if (one := store.get_file_info(key_of(path))).is_file:
                return [one]
            under = fs.FileSelector(key_of(path), allow_not_found=True, recursive=True)
            return [info for info in store.get_file_info(under) if info.is_file]

    def start(self, path: Path, count: int) -> bytes:
        with (
            self._reaching(path, "cannot be read") as store,
            store.open_input_file(key_of(path)) as source,
        ):
            return bytes(source.read(count))

    def download(self, path: Path, target: BinaryIO) -> None:
        with (
            self._reaching(path, "cannot be read") as store,
            store.open_input_stream(key_of(path), compression=None) as source,
        ):
            shutil.copyfileobj(source, target, _CHUNK)

    def sha256(self, path: Path) -> str:
        digest = hashlib.sha256()
        with (
            self._reaching(path, "cannot be read") as store,
            store.open_input_stream(key_of(path), compression=None) as source,
        ):
            for chunk in iter(partial(source.read, _CHUNK), b""):
                digest.update(chunk)
        return digest.hexdigest()

    def upload(self, path: Path, content: Any, overwrite: bool) -> None:
        """`content` is one buffer, since an interrupted loop would publish half an object."""
        kind = {"Content-Type": mimetypes.guess_type(path.name)[0] or "application/octet-stream"}
        if not overwrite and self.holds(path):
            raise UsageError("its output appeared during the run. Add --overwrite.", name_of(path))
        with (
            self._reaching(path, "its output cannot be written") as store,
            store.open_output_stream(key_of(path), compression=None, metadata=kind) as target,
        ):
            target.write(content)
