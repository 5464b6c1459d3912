"""The options of a server, as opposed to those of the pictures that it hides."""

from dataclasses import dataclass

from faceveil.core.options import Checked, option


@dataclass(frozen=True, kw_only=True)
class Hosting(Checked):
    """Where a server listens, and how much it takes on."""

    host: str = option(
        "127.0.0.1",
        "The address to listen on. Any other than the default lets other machines connect.",
    )
    port: int = option(
        8000,
        "The port to listen on. 0 picks a free one.",
    )
    allow_host: str | None = option(
        None,
        "The names by which clients reach this machine, with commas between. Others get 403.",
    )
    max_upload: int = option(
        64,
        "The largest request body, in MiB. A larger one gets 413.",
    )
    workers: int | None = option(
        None,
        "Pictures handled at once. Default: one for each core.",
    )
    queue: int = option(
        32,
        "Requests that may wait for a worker. Any more get 429.",
    )

    def __post_init__(self) -> None:
        self._require_range("port", 0, 65535)
        self._require_range("max_upload", 1, 2048)
        self._require_range("workers", 1, 1024)
        self._require_range("queue", 0, 10_000)
