"""`faceveil train`, on a few portraits."""

from pathlib import Path

import numpy as np
import pytest
import torch
from pictures import HOPPER, portrait, put, tree
from PIL import Image

from faceveil.networks.built import weights
from faceveil.networks.network import open_model
from faceveil.networks.restorer import open_restorer
from faceveil.networks.samples import portraits
from faceveil.training import loop, predictors, restoring


@pytest.fixture(autouse=True)
def photos(cli, monkeypatch):
    monkeypatch.setattr(restoring, "BATCH", 4)
    monkeypatch.setattr(predictors, "BATCH", 8)
    put("faces/a.jpg"), put("faces/b.jpg", Image.open(HOPPER).reduce(2))


@pytest.mark.parametrize("family", ["convolutional", "codebook", "attention"])
def test_a_trained_restorer_loads(cli, family):
    assert cli("train", "restorer", "faces", "-o", "r", "--family", family, "--steps", 3).code == 0
    assert type(weights.load(Path("r"))).__name__.lower() == family
    assert open_restorer("r", torch.device("cpu")).restore(portraits()[0]).std() > 10
    assert cli("train", "restorer", "faces", "-o", "r").code == 2


def test_an_interrupted_run_resumes_to_the_same_weights(cli, monkeypatch):
    command = ["train", "restorer", "faces", "--augment", "--steps", 4, "-o"]
    monkeypatch.setattr(loop, "STEPS_PER_CHECKPOINT", 2)
    cli(*command, "whole")
    with monkeypatch.context() as patch:
        save = loop.save_whole

        def save_and_stop(*arguments):
            save(*arguments)
            raise KeyboardInterrupt

        patch.setattr(loop, "save_whole", save_and_stop)
        assert cli(*command, "parts").code == 130
    assert cli(*command, "parts").code == 0
    whole, parts = (weights.load(Path(name)).state_dict() for name in ("whole", "parts"))
    assert all(torch.equal(whole[name], parts[name]) for name in whole)
    assert "parts.checkpoint" not in tree(".")


def test_the_parser_trains_and_names_a_wrong_mask(cli):
    put("masks/a.png", Image.new("L", portrait().size, 1))
    put("masks/b.png", Image.new("L", (9, 9)))
    command = ["train", "parser", "faces", "--masks", "masks", "-o", "p", "--steps", 2]
    assert "b.png: must have its picture's size" in cli(*command).err
    put("masks/b.png", Image.new("L", Image.open("faces/b.jpg").size, 18))
    assert cli(*command).code == 0
    assert weights.load(Path("p"))(torch.zeros(2, 3, 128, 128)).shape == (2, 19, 64, 64)


def test_the_age_network_trains_on_labels_that_a_spreadsheet_saved(cli):
    Path("l.csv").write_text("file,age,gender\na.jpg,Oct-19,Female\nb.jpg,more than 70,Female\n")
    assert cli("train", "age", "faces", "--labels", "l.csv", "-o", "a.onnx", "--steps", 2).code == 0
    assert 1 < np.squeeze(open_model("a.onnx", None).features(portraits()[0])) < 78
