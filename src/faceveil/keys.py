"""Secret keys: their files, and the random numbers that they stand for."""

import hashlib
import json
import secrets
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np
from platformdirs import user_config_path

from faceveil.core.arrays import Floats
from faceveil.core.documents import header, read_document, require_header
from faceveil.core.errors import UsageError
from faceveil.core.writing import write_whole

VERSION = 1
SECRET_BYTES = 32


@dataclass(frozen=True)
class Key:
    secret: bytes = field(default_factory=lambda: secrets.token_bytes(SECRET_BYTES), repr=False)

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_document(path)
        require_header(document, "key", VERSION, path)
        try:
            secret = bytes.fromhex(document["secret"])
        except (KeyError, TypeError, ValueError):
            secret = b""
        if len(secret) != SECRET_BYTES:
            raise UsageError("holds a damaged secret. Restore the key from a backup.", path)
        return cls(secret)

    def save(self, path: Path) -> None:
        """Never replaces a file: a lost key makes its outputs unreadable for good."""
        document = header("key", VERSION) | {"secret": self.secret.hex()}
        try:
            write_whole(path, (json.dumps(document) + "\n").encode(), private=True)
        except OSError as error:
            problem = f"the key cannot be saved here ({error.strerror}). Choose another path."
            raise UsageError(problem, path) from error

    def normals(self, purpose: str, count: int) -> Floats:
        """Standard normal numbers, the same in every release and unrelated across purposes.

        NumPy's generators would not do: they are neither cryptographic nor frozen.
        """
        stream = hashlib.shake_256(self.secret + purpose.encode()).digest(8 * count)
        radius, angle = (np.frombuffer(stream, "<u4").reshape(count, 2).T + 0.5) / 2**32
        normals: Floats = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
        return normals


def new_key_path() -> Path:
    """An unused name in the user's configuration folder."""
    name = f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}.key"
    return user_config_path("faceveil") / "keys" / name
