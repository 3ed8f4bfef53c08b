"""TensorFlow and its Keras, imported quietly and with the options that must be set before."""

import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from tfmd.errors import needing_extra
from tfmd.io.silence import silenced

__all__ = ["keras", "quiet_start", "tf"]


@contextmanager
def quiet_start() -> Iterator[None]:
    """For importing TensorFlow's packages."""
    with needing_extra("train"), silenced():
        yield


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
if platform.machine().lower() in ("x86_64", "amd64"):
    # TensorFlow enables oneDNN only on recent Intel processors; it is faster on others too.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
with quiet_start():
    import tensorflow as tf
    import tf_keras as keras

    tf.config.list_physical_devices()
if os.environ["TF_CPP_MIN_LOG_LEVEL"] != "0":
    tf.get_logger().setLevel(logging.ERROR)
    logging.getLogger("absl").setLevel(logging.ERROR)
