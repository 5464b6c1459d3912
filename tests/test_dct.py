import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceveil.dct import BlockDct, bands, dct_matrix


@given(st.sampled_from([2, 4, 8, 14, 16, 28, 112]), st.integers(0, 999))
def test_each_block_is_the_standard_dct_and_inverts(block, seed):
    dct, pixels = BlockDct(dct_matrix(112, block)), np.random.default_rng(seed).random((112, 112))
    coefficients = dct.forward(pixels)
    assert np.allclose(coefficients[-block:, :block], cv2.dct(pixels[-block:, :block]), atol=1e-4)
    assert np.allclose(dct.inverse(coefficients), pixels, atol=1e-4)


@pytest.mark.parametrize("low", range(1, 8))
def test_the_bands_share_out_every_block(low):
    counts = [band[8:, :8].sum() for band in bands(16, 8, low)]
    assert counts == [low**2, 2 * low * (8 - low), (8 - low) ** 2]
