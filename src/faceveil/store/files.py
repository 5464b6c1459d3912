"""The model store: a flat folder of files under their hub names, checked against pinned hashes."""

import hashlib
import logging
import os
import tempfile
from pathlib import Path

from platformdirs import user_data_path

from faceveil.core.errors import ModelError
from faceveil.store.catalogue import DATA, Entry

log = logging.getLogger(__name__)


def store_folder() -> Path:
    chosen = os.environ.get("FACEVEIL_MODELS")
    return Path(chosen).expanduser() if chosen else user_data_path("faceveil") / "models"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def path_of(entry: Entry) -> Path:
    """Where the file is, or where it would go."""
    shipped = DATA / entry.file
    return shipped if shipped.exists() else store_folder() / entry.file


def find(entry: Entry) -> Path | None:
    """The verified file, or None if the store lacks it."""
    path = path_of(entry)
    if not path.is_file():
        return None
    if sha256_of(path) != entry.sha256:
        raise ModelError(
            f"is not the pinned {entry.name} file (its sha256 differs). "
            f"Delete it and run `faceveil models pull {entry.name}`.",
            path,
        )
    return path


def pull(entry: Entry) -> Path:
    """The verified file, downloaded first if the store lacks it."""
    if found := find(entry):
        return found
    path = path_of(entry)
    if entry.repository is None:
        raise ModelError(f"{entry.name} is not on a hub. Put your copy of {entry.file} at {path}.")
    log.info("Downloading %s (%s) from %s", entry.name, entry.licence, entry.repository)
    try:
        _download(entry.repository, entry, path)
    except Exception as error:  # The hub's client raises the errors of several HTTP libraries.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"{entry.name} could not be downloaded ({cause}). Get "
            f"https://huggingface.co/{entry.repository}/resolve/main/{entry.file} another way and "
            f"put it at {path}, or set FACEVEIL_MODELS to a folder that holds it."
        ) from error
    log.info("Verified its sha256 and saved it as %s", path)
    return path


def _download(repository: str, entry: Entry, path: Path) -> None:
    from huggingface_hub import hf_hub_download

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as staging:
        fetched = Path(hf_hub_download(repository, entry.file, local_dir=staging))
        if sha256_of(fetched) != entry.sha256:
            raise ValueError("its sha256 is not the pinned one")
        fetched.replace(path)
