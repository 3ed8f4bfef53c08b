"""Makes the signals that end a program clean up after it, as Ctrl+C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


class Terminated(KeyboardInterrupt):
    """Its argument is the signal's number."""


@contextmanager
def terminating_cleanly() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, or that a caller handles, stays as it is."""

    def terminate(number: int, _: object) -> NoReturn:
        raise Terminated(number)

    may_handle = threading.current_thread() is threading.main_thread()
    ending = [n for n in signal.Signals if n.name in ("SIGTERM", "SIGHUP") and may_handle]
    taken = [number for number in ending if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
