"""Keeps results that are slow to compute. They come from models and mean faces, never inputs."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from platformdirs import user_cache_path

from faceveil.core.writing import write_whole

_DIGEST_BYTES = 32


def cached(label: str, compute: Callable[[], bytes]) -> bytes:
    """`label` must name everything that the result depends on."""
    path = user_cache_path("faceveil") / hashlib.sha256(label.encode()).hexdigest()[:32]
    with suppress(OSError):
        stored = path.read_bytes()
        digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if hashlib.sha256(content).digest() == digest:
            return content
    content = compute()
    with suppress(OSError):  # A read-only home costs time, and nothing else.
        write_whole(path, [hashlib.sha256(content).digest(), content], overwrite=True)
    return content
