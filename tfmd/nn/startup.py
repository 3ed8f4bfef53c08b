"""Imports TensorFlow quietly, with the options that must be set before it loads."""

import logging
import os
import platform
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfmd.errors import TfmdError


@contextmanager
def quiet_start() -> Iterator[None]:
    """Hide start-up messages, which C++ code writes straight to the file descriptor."""
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0":
        yield
        return
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere, warnings.catch_warnings():
            os.dup2(nowhere.fileno(), 2)
            warnings.simplefilter("ignore")
            yield
    except ModuleNotFoundError as error:
        raise TfmdError(
            f"this needs {error.name}, which is not installed; run ./setup_all.sh or "
            "pip install '.[train]' in a clone of tfmd"
        ) from error
    finally:
        sys.stderr.flush()
        os.dup2(saved, 2)
        os.close(saved)


def start_tensorflow() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if platform.machine().lower() in ("x86_64", "amd64"):
        # TensorFlow enables oneDNN only on recent Intel processors; it is faster on others too.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    with quiet_start():
        import tensorflow as tf
        import tf_keras  # noqa: F401

        tf.config.list_physical_devices()
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] != "0":
        tf.get_logger().setLevel(logging.ERROR)
        logging.getLogger("absl").setLevel(logging.ERROR)
