"""The one guard against writing over an input."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from tfmd.errors import TfmdError
from tfmd.formats.folders import files_below
from tfmd.formats.tools.brat import brat_text

Place = str | os.PathLike[str] | None
_Identity = tuple[int, int]
_MODEL_FILES = ("model.json", "export.json", "*.safetensors", "*.tflite", "*.pb", "*.ckpt.*")


def protect_inputs(
    inputs: Iterable[Place], outputs: Iterable[Place], models: Iterable[Place] = ()
) -> None:
    """Refuse an output that is an input by any name, or a folder that holds one.

    An input folder stands for the files below it, and a model's folder for the model's own files.
    `-` is the file that standard input or output was redirected to. `None` is passed over.
    """
    protected = ProtectedFiles(inputs, models)
    for output in filter(None, outputs):
        protected.refuse(output)


class ProtectedFiles:
    """The same, for outputs whose names become known one by one."""

    def __init__(self, inputs: Iterable[Place], models: Iterable[Place] = ()) -> None:
        files = [file for place in filter(None, inputs) for file in _files(os.fspath(place))]
        for folder in map(Path, filter(None, models)):
            files += [str(file) for name in _MODEL_FILES for file in folder.glob(name)]
        found = ((file_identity(file, sys.stdin), file) for file in files)
        self._files = {identity: file for identity, file in found if identity}

    def refuse(self, output: str | os.PathLike[str]) -> None:
        name = os.fspath(output)
        if name != "-" and Path(name).is_dir():
            for file in Path(name).rglob("*"):
                if file_identity(str(file), None) in self._files:
                    raise TfmdError(f"{name}: holds the input {file}; write to another place")
        elif (identity := file_identity(name, sys.stdout)) and identity in self._files:
            known = self._files[identity]
            alias = f", as {known}" if known not in (name, "-") else ""
            shown = "standard output" if name == "-" else name
            raise TfmdError(f"{shown}: is also an input{alias}; write to another place")


def _files(name: str) -> Iterator[str]:
    is_folder = name != "-" and Path(name).is_dir()
    for file in map(str, files_below(Path(name))) if is_folder else [name]:
        yield file
        if file.lower().endswith(".ann"):
            yield str(brat_text(file))


def file_identity(name: str, standard: IO[Any] | None) -> _Identity | None:
    """Links and other spellings of a file share this. A terminal or a pipe has none."""
    with suppress(OSError, ValueError, AttributeError):
        real = os.path.realpath(name)  # a write to `new/../a` makes `new` and then replaces `a`
        found = os.fstat(standard.fileno()) if name == "-" and standard else Path(real).stat()
        if stat.S_ISREG(found.st_mode):
            return found.st_dev, found.st_ino
    return None
