"""Joins a Ray cluster, or starts a private one on this machine."""

import logging
import os
import re
import secrets
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from faceveil.core.errors import UsageError

LOCAL = "local"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On every system, this means loopback only.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # Ray reads it once in a process.
}
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


def checked_address(address: str | None) -> str:
    address = address or os.environ.get("RAY_ADDRESS") or LOCAL
    if not re.fullmatch(rf"auto|{LOCAL}|[^/]+:\d+", address):
        raise UsageError(
            f"{address} is not a Ray address. Give HOST:PORT, auto or {LOCAL}, "
            "and put --ray after the inputs."
        )
    return address


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A connection that the caller has made already is used, and left open."""
    if _is_connected():
        yield
        return
    with _environment(**_PRIVATE if address == LOCAL else {}), TemporaryDirectory() as folder:
        import ray  # It reads those variables as it is imported.

        try:
            if address == LOCAL:
                _start_private(Path(folder))
            else:
                ray.init(address, runtime_env={"env_vars": _ONE_THREAD}, **_QUIET)
        except (ConnectionError, ray.exceptions.RayError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UsageError(f"Cannot join Ray at {address}: {cause}") from error
        try:
            yield
        finally:
            ray.shutdown()


def _is_connected() -> bool:
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


def _start_private(home: Path) -> None:
    """Even with usage statistics off, Ray asks the clouds' metadata services where it runs,
    unless its home folder holds this file. So its own processes get a home that does.
    """
    import ray
    from ray._private import ray_constants

    ray_constants.ENABLE_RAY_CLUSTER = False  # In case the caller had imported Ray before.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    for_workers = {"env_vars": _ONE_THREAD | {"HOME": str(Path.home())}}
    with _environment(HOME=str(home), PYTHONUSERBASE=site.getuserbase()):
        ray.init(LOCAL, include_dashboard=False, runtime_env=for_workers, **_QUIET)
