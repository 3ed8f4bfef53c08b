"""Training in bfloat16, on processors that multiply it faster. Weights stay float32."""

import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from tfmd.nn.backend import keras, tf

_LEAST_GAIN = 1.5  # below this, the casts cost what the products save
_LINEAR, _CUBIC = 1.5957691, 0.0713548


@cache
def bfloat16_is_faster() -> bool:
    """By `einsum`, as BERT uses. A `matmul` goes through float32 where bfloat16 is very slow."""

    def seconds(kind: tf.DType) -> float:
        matrix = tf.ones([768, 768], kind)
        product = partial(tf.einsum, "ab,bc->ac", matrix, matrix)
        return min(timeit.repeat(lambda: product().numpy(), number=1, repeat=6))

    return seconds(tf.float32) > _LEAST_GAIN * seconds(tf.bfloat16)


@contextmanager
def computing_in(bfloat16: bool) -> Iterator[None]:
    """For building Keras layers."""
    earlier = keras.mixed_precision.global_policy()
    keras.mixed_precision.set_global_policy("mixed_bfloat16" if bfloat16 else earlier)
    try:
        yield
    finally:
        keras.mixed_precision.set_global_policy(earlier)


@tf.custom_gradient
def rounded_gelu(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    """GELU's tanh form, which is within bfloat16's rounding of it and far cheaper than erf."""
    cubic = _CUBIC * tf.square(x)
    gate = tf.sigmoid(x * (cubic + _LINEAR))

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        return upstream * (gate + tf.raw_ops.SigmoidGrad(y=gate, dy=x * (3 * cubic + _LINEAR)))

    return x * gate, gradient
