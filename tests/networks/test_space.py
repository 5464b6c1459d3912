from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceveil.core.arrays import unit
from faceveil.keys import Key
from faceveil.networks.space import FeatureSpace


def population(seed):
    """Twelve axes of unequal variance, and four that hardly vary."""
    rng = np.random.default_rng(seed)
    deviations = np.append(np.linspace(3, 1, 12), [0.01] * 4)
    return rng.normal(size=(3000, 16)) * deviations @ np.linalg.qr(rng.normal(size=(16, 16)))[0]


@given(st.integers(0, 999))
def test_turned_features_have_no_axes_to_line_up_and_no_minor_ones(seed):
    features = population(seed)
    space = FeatureSpace.fit(features, damping=0)
    turned = space.centred(features) @ space.turn(Key(seed.to_bytes(32)))
    variances = np.linalg.eigvalsh(turned.T @ turned)
    assert variances[4:] == pytest.approx(variances[-1], rel=1e-6)
    assert variances[:4] == pytest.approx(0, abs=1e-6)


def test_a_key_means_the_same_however_the_axes_were_found():
    space, key = FeatureSpace.fit(population(0), damping=0.5), Key()
    order, signs = np.random.default_rng(0).permutation(12), np.resize([1, -1, -1], 12)
    other = replace(space, axes=space.axes[:, order] * signs, scales=space.scales[order])
    assert other.turn(key) == pytest.approx(space.turn(key))


def test_every_key_keeps_the_same_cosines():
    space = FeatureSpace.fit(population(0), damping=0.5)
    first, second = (unit(population(0)[:9] @ space.turn(Key())) for _ in range(2))
    assert first @ first.T == pytest.approx(second @ second.T)
    assert not np.allclose(first, second, atol=0.1)
