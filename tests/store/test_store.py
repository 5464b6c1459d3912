import hashlib
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import pytest
from pictures import put, tree

from faceveil.faces import yunet
from faceveil.store.cache import cached
from faceveil.store.catalogue import CATALOGUE

WEIGHTS = b"weights"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A stand-in for the hub that serves `hub["content"]`, and an empty store."""
    state = {"content": WEIGHTS, "downloads": 0}

    def download(repository, file, local_dir):
        if state["content"] is None:
            raise OSError("no network")
        state["downloads"] += 1
        Path(local_dir, file).write_bytes(state["content"])
        return Path(local_dir, file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setenv("FACEVEIL_MODELS", str(tmp_path / "store"))
    pinned = replace(CATALOGUE["yunet"], sha256=hashlib.sha256(WEIGHTS).hexdigest())
    monkeypatch.setitem(CATALOGUE, "yunet", pinned)
    return state


def test_pull_downloads_once_under_the_hubs_name(cli, hub):
    first, second = (cli("models", "pull", "yunet") for _ in range(2))
    assert "Verified" in first.err
    assert first.out == second.out == cli("models", "path", "yunet").out
    assert tree("store") == ["face_detection_yunet_2023mar.onnx"]
    assert hub["downloads"] == 1


@pytest.mark.parametrize("content", [None, b"something else"])
def test_a_failed_download_says_what_to_put_where(content, cli, hub, tmp_path):
    hub["content"] = content
    run = cli("models", "pull", "yunet")
    assert run.code == 3
    assert "huggingface.co/opencv/face_detection_yunet" in run.err
    assert f"put it at {tmp_path / 'store' / CATALOGUE['yunet'].file}" in run.err
    assert tree("store") == []


def test_a_damaged_detector_stops_the_job(cli, hub):
    Path(cli("models", "pull", "yunet").out.strip()).write_bytes(b"cut short")
    run = cli("hide", put("in/a.png"))
    assert (run.code, tree("in")) == (3, ["a.png"])
    assert "sha256 differs" in run.err


def test_the_detector_comes_from_the_store_then_yuface_then_the_hub(hub, monkeypatch):
    monkeypatch.setattr(yunet, "OnnxScanner", lambda path: path.read_bytes())
    if yunet.find_spec("yuface"):
        assert "yuface" in yunet.open_scanner().name
    with monkeypatch.context() as without_yuface:
        without_yuface.setattr(yunet, "find_spec", lambda name: None)
        assert hub["downloads"] == 0
        assert yunet.open_scanner() == WEIGHTS
    assert yunet.open_scanner() == WEIGHTS
    assert hub["downloads"] == 1


def test_the_list_states_the_weights_terms_apart_from_the_codes(cli, hub):
    lines = cli("models", "list").out.splitlines()
    assert all(word in lines[1] for word in ("builtin", "present", "non-commercial"))
    assert any(all(word in line for word in ("yunet", "absent", "MIT")) for line in lines)
    assert "code is under the MIT" in lines[-1]


def test_a_damaged_cache_is_computed_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cached("label", lambda: b"first") == cached("label", lambda: b"second") == b"first"
    (file,) = (tmp_path / "faceveil").iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert cached("label", lambda: b"third") == b"third"
