"""Training in bfloat16."""

import numpy as np
import pytest

from tfmd.nn.backend import tf
from tfmd.nn.precision import bfloat16_is_faster, rounded_gelu


@pytest.mark.parametrize(("gain", "is_used"), [(4.8, True), (1.2, False), (0.05, False)])
def test_bfloat16_is_used_only_where_it_clearly_gains(monkeypatch, gain, is_used):
    def seconds(product, **_):
        """The first product is slow in any type, because its kernel is built."""
        return [100, 1 / gain if product().dtype.name == "bfloat16" else 1]

    monkeypatch.setattr("timeit.repeat", seconds)
    assert bfloat16_is_faster.__wrapped__() is is_used


def test_the_rounded_gelu_and_its_gradient_are_gelus():
    x = tf.linspace(-6.0, 6.0, 200)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        ours, exact = rounded_gelu(x), tf.nn.gelu(x)
    np.testing.assert_allclose(ours, exact, atol=1e-3)
    np.testing.assert_allclose(tape.gradient(ours, x), tape.gradient(exact, x), atol=2e-3)
