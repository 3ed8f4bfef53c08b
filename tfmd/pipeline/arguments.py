"""Checks what a Python caller passes, so that a mistake is a `TfmdError` at the call."""

import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from tfmd.errors import TfmdError, brief


def number(name: str, value: Any) -> float | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TfmdError(f"{name} cannot be {brief(value)}; give a number, such as {name}=0.5")
    return None if value is None else float(value)


def switch(name: str, value: Any) -> bool:
    if not is_switch(value):
        raise TfmdError(f"{name} cannot be {brief(value)}; give True or False")
    return bool(value)


def is_switch(value: Any) -> bool:
    return value is None or (isinstance(value, int | np.bool_) and value in (0, 1))


def require_place(name: str, value: Any) -> None:
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    if path is not None and (not isinstance(path, str) or "\0" in path):
        raise TfmdError(f"{name} cannot be {brief(value)}; give a name or a path")


def each_of(texts: Any) -> Iterator[Any]:
    """A table or a mapping can be iterated too, but would give its names."""
    if isinstance(texts, str):
        raise TfmdError("pipe takes a list of texts; for one text, call the detector itself")
    if is_table(texts):
        raise TfmdError('pipe takes texts, not a table; name a column: pipe(table["text"])')
    if isinstance(texts, Mapping):
        raise TfmdError(
            "pipe takes texts, not a mapping; name a column, as in pipe(table['text']), or give "
            "its values()"
        )
    if isinstance(texts, bytes | bytearray) or not _is_iterable(texts):
        remedy = "give a list of them"
        if isinstance(texts, os.PathLike):
            remedy = "read the file with tfmd.formats.read_documents"
        raise TfmdError(f"pipe takes texts, not {brief(texts)}; {remedy}")
    return iter(texts)


def is_table(value: Any) -> bool:
    """Of pandas, Polars, Arrow, Spark or Hugging Face, none of which need be installed."""
    return any(hasattr(type(value), name) for name in ("columns", "column_names"))


def _is_iterable(value: Any) -> bool:
    return isinstance(value, Iterable) or hasattr(type(value), "__getitem__")
