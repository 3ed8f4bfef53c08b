"""Cuts what comes from a pipe into runs, so that a batch never waits long for a slow writer."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")
_PATIENCE = 0.25  # seconds that one run may spend waiting, in all
_END = object()


def split_at_pauses(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Each run must be used up before the next. An error comes after the items before it."""
    arrived: queue.Queue[Any] = queue.Queue(maxsize=2)
    last: list[Any] = []

    def fetch() -> None:
        try:
            for item in items:
                arrived.put(item)
        except BaseException as error:
            arrived.put(error)
        else:
            arrived.put(_END)

    def run(item: Any) -> Iterator[T]:
        patience = _PATIENCE
        while item is not _END and not isinstance(item, BaseException):
            yield item
            began = time.monotonic()
            try:
                item = arrived.get(timeout=max(0, patience))
            except queue.Empty:
                return
            patience -= time.monotonic() - began
        last.append(item)

    threading.Thread(target=fetch, daemon=True).start()  # it may wait on the pipe for ever
    while not last:
        yield run(arrived.get())
    if last[0] is not _END:
        raise last[0]
