"""The real architectures with random weights. It needs the `restorers` extra: see docs/domco.md."""

import numpy as np
import pytest
import torch

import faceveil
from faceveil.networks.restorer import open_restorer
from faceveil.networks.samples import portraits

pytest.importorskip("spandrel", reason="needs faceveil[restorers]")


def architecture(name):
    from spandrel.architectures.GFPGAN import GFPGAN
    from spandrel.architectures.RestoreFormer import RestoreFormer
    from spandrel_extra_arches.architectures.CodeFormer import CodeFormer

    torch.manual_seed(0)
    if name == "GFPGAN":
        wide = {"channel_multiplier": 2, "input_is_latent": True, "different_w": True}
        return GFPGAN(out_size=512, sft_half=True, **wide)
    return {"RestoreFormer": RestoreFormer, "CodeFormer": CodeFormer}[name]()


@pytest.mark.parametrize("name", ["GFPGAN", "RestoreFormer", "CodeFormer"])
def test_a_checkpoint_attacks_and_passes_gradients(name, tmp_path):
    path, face = tmp_path / f"{name}.pth", portraits()[0]
    torch.save({"params_ema": architecture(name).state_dict()}, path)
    restorer = open_restorer(path, torch.device("cpu"))
    assert np.array_equal(restorer.restore(face), restorer.restore(face))
    options = {"method": "domco", "paper": True, "aligned": True, "loss": "content", "steps": 1}
    tuned = faceveil.hide(face, restorer=path, norm="linf", **options).pixels
    plain = faceveil.hide(face, bound=0, **options).pixels
    assert (tuned != plain).mean() > 0.8
