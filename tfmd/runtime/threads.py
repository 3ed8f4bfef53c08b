"""How many threads LiteRT, TensorFlow and NumPy's BLAS may use."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from tfmd.errors import TfmdError

log = logging.getLogger(__name__)

command_threads: ContextVar[int | None] = ContextVar("command_threads", default=None)
"""What `--threads` gave, for every model that a command opens."""
_TENSORFLOW_POOLS = ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")
_MOST_CORES = 8  # each has an interpreter, with its own packed copy of the weights
_blas, _blas_lock = cache(ThreadpoolController), Lock()
_blas_limits: list[int] = []
_blas_changes: list[Any] = []


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return min(_MOST_CORES, len(affinity(0)) if affinity else os.cpu_count() or 1)


def check_threads(threads: int | None) -> None:
    if threads is not None and (type(threads) is not int or threads < 1):
        raise TfmdError(f"there cannot be {threads!r} threads; give a whole number from 1")


def limit_tensorflow(threads: int | None) -> None:
    """TensorFlow sizes its pools once, for the whole process."""
    if not threads or os.environ.get(_TENSORFLOW_POOLS[0]) == str(threads):
        return
    if "tensorflow" in sys.modules:
        log.warning("TensorFlow is loaded already, and may keep its own number of threads")
    os.environ.update(dict.fromkeys(_TENSORFLOW_POOLS, str(threads)))


@contextmanager
def limited_blas(threads: int | None) -> Iterator[None]:
    """The limit is the whole process's, so the lowest holds until its last user is done."""
    if not threads:
        yield
        return
    with _blas_lock:
        _blas_limits.append(threads)
        _blas_changes.append(_blas().limit(limits=min(_blas_limits)))
        del _blas_changes[1:]  # the first knows what to go back to
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.remove(threads)
            if _blas_limits:
                _blas().limit(limits=min(_blas_limits))
            else:
                _blas_changes.pop().restore_original_limits()


@contextmanager
def command_thread_limit(threads: int | None) -> Iterator[None]:
    import numpy  # noqa: F401  (its BLAS must be loaded to be limited)

    check_threads(threads)
    limit_tensorflow(threads)
    earlier = command_threads.set(threads)
    try:
        with limited_blas(threads):
            yield
    finally:
        command_threads.reset(earlier)
