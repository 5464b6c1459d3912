import pickle
import tempfile

import numpy as np
import pytest
import torch
from pictures import (
    FACE,
    HOPPER,
    SECOND_FACE,
    couple,
    encoded,
    frames,
    is_gone,
    outside,
    portrait,
    tree,
)

import faceveil
from faceveil.api import parts
from faceveil.api.transform import HideFaces

PLANES = torch.tensor(np.array(portrait())).permute(2, 0, 1)


def test_each_kind_of_picture_comes_back_as_that_kind():
    hide, expected = HideFaces(seed=1), faceveil.hide(portrait(), seed=1).pixels
    assert is_gone(portrait(), expected)
    assert np.array_equal(hide(portrait()).convert("RGB"), expected)
    assert np.array_equal(hide(np.array(portrait())), expected)
    assert np.array_equal(frames(hide(encoded(portrait(), "PNG")), "RGB")[0], expected)
    assert torch.equal(hide(PLANES), torch.tensor(expected).permute(2, 0, 1))
    scaled, far = hide(PLANES / 255), outside(expected.shape)
    assert torch.equal(scaled, torch.tensor(expected).permute(2, 0, 1) / 255)
    assert torch.equal(scaled[:, far], PLANES[:, far] / 255)
    assert hide(np.array(portrait())[..., :1]).shape == (288, 256, 1)


@pytest.mark.parametrize(
    "tensor",
    [PLANES / 127.5 - 1, PLANES.float(), PLANES[None], PLANES.permute(1, 2, 0), PLANES.long()],
)
def test_a_tensor_in_which_faces_would_be_missed_is_refused(tensor):
    with pytest.raises(faceveil.PictureError):
        HideFaces()(tensor)


def test_copies_carry_their_files_load_once_and_leave_nothing(tmp_path, monkeypatch):
    photo = tmp_path / "speaker.jpg"
    photo.write_bytes(HOPPER.read_bytes())
    sent = pickle.dumps(HideFaces(keep=[photo]))
    photo.unlink()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    loads, open_scanner = [], parts.open_scanner
    monkeypatch.setattr(parts, "open_scanner", lambda: loads.append(1) or open_scanner())
    for _ in range(2):
        hidden = pickle.loads(sent)(couple())
        assert (is_gone(couple(), hidden, FACE), is_gone(couple(), hidden, SECOND_FACE)) == (
            True,
            False,
        )
    assert (len(loads), tree(tmp_path)) == (1, [])


class Portraits(torch.utils.data.Dataset):
    def __init__(self, transform):
        self.transform = transform

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return self.transform(PLANES)


def test_frem_needs_a_key_and_then_works_in_forked_loaders(tmp_path):
    with pytest.raises(faceveil.UsageError, match="--fit"):
        HideFaces(method="frem")
    key = faceveil.new_key(tmp_path / "set.key")
    hide = HideFaces(method="frem", key=key)
    hide(PLANES)  # Starts the threads that a fork leaves behind.
    loader = torch.utils.data.DataLoader(
        Portraits(hide), num_workers=2, timeout=60, multiprocessing_context="fork"
    )
    outputs = [batch[0].permute(1, 2, 0).numpy() for batch in loader]
    assert [faceveil.verify(portrait(), out, key=key).match for out in outputs] == [True] * 2
