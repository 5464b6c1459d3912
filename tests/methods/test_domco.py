import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from pictures import ASTRONAUT, FACE, inside, portrait, psnr, scenery

import faceveil
from faceveil.api.parts import Parts
from faceveil.core.method import Reading
from faceveil.faces.align import TEMPLATE, alignment
from faceveil.methods.cells import Grid
from faceveil.methods.domco import method
from faceveil.methods.domco.bounds import Perceptual
from faceveil.methods.domco.degradations import Degrader
from faceveil.networks.recogniser import Recogniser
from faceveil.networks.restorer import ATTACKERS, open_restorer
from faceveil.networks.samples import blends, portraits

ONE, OTHER = portraits()
CPU = torch.device("cpu")


def aligned(face, name="domco", **options):
    return faceveil.hide(face, method=name, aligned=True, seed=0, **options)


def similarity(face, original, model="builtin-judge"):
    judge = Recogniser(faceveil.Settings(model=model))
    return float(judge.read(face) @ judge.read(original))


def colours(pixels):
    return len(np.unique(pixels.reshape(-1, 3), axis=0))


@pytest.mark.parametrize("name", ATTACKERS)
def test_our_restorers_are_real_threats(name):
    restorer = open_restorer(name, CPU)
    judge, gains = Recogniser(faceveil.Settings()), []
    for face in (ONE, OTHER, *blends()[:10]):
        mosaic = aligned(face, "mosaic", cells=14).pixels
        smoothed = cv2.GaussianBlur(mosaic, (0, 0), 3)
        gains.append(
            (judge.read(restorer.restore(mosaic)) - judge.read(smoothed)) @ judge.read(face)
        )
    assert np.mean(gains) > 0.15


def test_it_is_a_true_mosaic_that_an_unseen_restorer_fails_on():
    restorer, losses = open_restorer("attention", CPU), []
    for face in (ONE, OTHER):
        plain, tuned = (aligned(face, name, cells=14).pixels for name in ("mosaic", "domco"))
        assert colours(tuned) <= 14 * 14
        assert 29.5 < psnr(plain, tuned) < 36
        losses.append(np.subtract(*(similarity(restorer.restore(x), face) for x in (plain, tuned))))
    assert np.mean(losses) > 0.25


def test_with_no_room_it_is_the_plain_mosaic_and_fails_its_check():
    plain = aligned(ONE, "mosaic", cells=16).pixels
    assert (
        psnr(aligned(ONE, paper=True, degradation="area", cells=16, bound=0, steps=1).pixels, plain)
        > 55
    )
    result = aligned(ONE, cells=16, bound=0, steps=1)
    assert result.faces[0].status == "fallback"
    assert psnr(result.pixels, plain) < 22


def test_in_a_tilted_photo_the_grid_stays_square_to_the_picture():
    result = faceveil.hide(portrait().rotate(20), method="domco", seed=0)
    assert result.faces[0].status == "hidden"
    cells = result.pixels[inside(result.faces[0].box)]
    assert np.diff(cells, axis=1).any((0, 2)).sum() <= method.DEFAULT_CELLS + 2


def test_a_face_that_fails_on_the_saved_bytes_gets_the_decoy(monkeypatch):
    hide = method.Domco._hide

    def failing_later(self, region):
        hidden = hide(self, region)
        return replace(hidden, promise=replace(hidden.promise, check=lambda face: Reading(False)))

    monkeypatch.setattr(method.Domco, "_hide", failing_later)
    result = faceveil.hide(portrait(), method="domco", seed=0)
    assert (result.faces[0].status, "saved file" in result.faces[0].note) == ("fallback", True)
    assert result.content == faceveil.hide(portrait(), seed=0).content


@pytest.mark.parametrize("box", [(100, 100, 20, 20), FACE], ids=["small", "no landmarks"])
def test_a_face_that_it_cannot_handle_gets_the_decoy(box):
    result = faceveil.hide(scenery(), faces=[box], method="domco", seed=0)
    assert result.content == faceveil.hide(scenery(), faces=[box], seed=0).content


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "content", "norm": "linf"},
        {"loss": "perceptual", "pixel_level": True},
        {"degradation": "chain"},
    ],
    ids=str,
)
def test_each_published_variant_harms_its_surrogate(options):
    restorer = open_restorer("convolutional", CPU)
    plain, tuned = (
        aligned(ONE, paper=True, steps=3, **options, **b).pixels for b in ({"bound": 0}, {})
    )
    assert psnr(restorer.restore(tuned), ONE) < psnr(restorer.restore(plain), ONE) - 0.15
    if options.get("norm") == "linf":
        assert np.abs(tuned.astype(int) - plain).max() <= 17
    assert (colours(tuned) <= 26 * 26) == (
        options.keys().isdisjoint({"pixel_level", "degradation"})
    )


def test_a_perceptual_step_solves_equation_10_and_stays_in_bounds():
    stretch = torch.tensor([1.0, 2, 4])
    bound = Perceptual(1.0, lambda change: stretch * change, torch.zeros(3))
    step = bound.stepped(torch.zeros(3), torch.ones(3), 0.5)
    wanted = -1 / stretch**2
    assert torch.allclose(step, 0.5 * wanted / (stretch * wanted).norm(), atol=1e-3)
    assert 0.99 < (stretch * bound.stepped(step, torch.ones(3), 3)).norm() <= 1


@pytest.mark.parametrize("kind", ["area", "nearest"])
def test_a_mosaic_of_a_mosaic_is_itself(kind):
    degrader = Degrader(Grid.spaced(6.4, (2.5, 1), 30, 41), kind)
    cells = degrader.shrunk(torch.rand(1, 3, 30, 41, generator=torch.Generator().manual_seed(0)))
    assert torch.allclose(degrader.shrunk(degrader.enlarged(cells)), cells, atol=1e-6)


def exported(module, side, path):
    file = io.BytesIO()
    torch.onnx.export(module, (torch.zeros(1, 3, side, side),), file, dynamo=False)
    path.write_bytes(file.getvalue())
    return path


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_onnx_files_serve_as_restorer_and_as_perceptual_network(tmp_path):
    smoothing = exported(torch.nn.AvgPool2d(9, 1, 4), 256, tmp_path / "smoothing.onnx")
    layers = exported(torch.nn.Conv2d(3, 8, 5, 4), 112, tmp_path / "layers.onnx")
    restorer = open_restorer(smoothing, CPU)
    ffhq = 256 * np.array(
        [(0.3769, 0.4686), (0.6229, 0.4691), (0.5012, 0.6133), (0.3931, 0.7254), (0.6115, 0.7249)]
    )
    assert restorer.from_aligned == pytest.approx(alignment(TEMPLATE, ffhq), abs=0.02)
    assert psnr(restorer.restore(ONE), ONE) > 22
    options = {"paper": True, "loss": "content", "steps": 2, "restorer": smoothing}
    plain, tuned = (aligned(ONE, perceptual=layers, bound=b, **options).pixels for b in (0, 0.3))
    assert psnr(restorer.restore(tuned), ONE) < psnr(restorer.restore(plain), ONE) - 0.15


@pytest.mark.parametrize("name", ["a.onnx", "a.pth", "a.safetensors", "missing"])
def test_a_bad_restorer_is_named(tmp_path, name):
    if name != "missing":
        (tmp_path / name).write_bytes(b"not a network")
    with pytest.raises(faceveil.ModelError, match=name):
        Parts(faceveil.Settings(method="domco", restorer=tmp_path / name)).flow()


def test_its_options_are_refused_elsewhere(cli):
    assert "belongs to domco" in cli("hide", ASTRONAUT, "-o", "a.jpg", "--bound", 1).err
    assert "belongs to frem or domco" in cli("hide", ASTRONAUT, "-o", "a.jpg", "--paper").err
