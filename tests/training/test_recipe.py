import numpy as np
import pytest
import torch
from pictures import HOPPER, portrait, put
from PIL import Image

from faceveil.core.runtime import onnx_session
from faceveil.networks.samples import blends
from faceveil.store.catalogue import DATA
from faceveil.training import distil, loop
from faceveil.training.__main__ import main
from faceveil.training.muon import _orthogonalised


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(distil, "BATCH", 8)
    monkeypatch.setattr(loop, "STEPS_PER_CHECKPOINT", 10)


def train(checkpoint, on_step):
    generator = torch.Generator().manual_seed(0)
    features, hints = (
        torch.randn(4, 128, generator=generator),
        torch.randn(4, 2, 7, 6, generator=generator),
    )
    lessons = distil.Lessons(torch.tensor(blends()[:4]), features, hints, torch.arange(4))
    return distil.distil(lessons, loop.Run(20, checkpoint, torch.device("cpu"), on_step))


def test_training_learns_and_resumes_exactly(tmp_path):
    def interrupt(step, loss):
        if step == 13:
            raise KeyboardInterrupt

    losses = []
    whole = train(tmp_path / "whole.pt", lambda step, loss: losses.append(loss))
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "parts.pt", interrupt)
    resumed = train(tmp_path / "parts.pt", lambda step, loss: None)
    assert losses[-1] < losses[0] - 0.3
    assert torch.allclose(whole.project.weight, resumed.project.weight, atol=1e-6)


def test_the_recipe_runs_from_photos_to_onnx(tmp_path):
    put(tmp_path / "photos/1_a.jpg"), put(tmp_path / "photos/1_b.jpg", portrait().rotate(9))
    put(tmp_path / "photos/2_a.jpg", Image.open(HOPPER))
    main(
        [
            str(word)
            for word in (
                DATA / "builtin.onnx",
                tmp_path,
                "--labelled",
                tmp_path / "photos",
                "--steps",
                2,
            )
        ]
    )
    faces = blends()[:2].transpose(0, 3, 1, 2) / np.float32(127.5) - 1
    (features,) = onnx_session(str(tmp_path / "builtin.onnx")).run(None, {"faces": faces})
    assert features.shape == (2, 128)
    assert np.isfinite(features).all()


def test_muon_evens_out_singular_values():
    matrix = torch.randn(40, 12, generator=torch.Generator().manual_seed(0)) * torch.logspace(
        -1, 0, 12
    )
    assert torch.linalg.svdvals(_orthogonalised(matrix)).numpy() == pytest.approx(0.9, abs=0.3)
