"""A model on disk: `model.json` describes it, and `weights.safetensors` holds its numbers."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from tfmd.errors import TfmdError, first_line
from tfmd.io.storage import atomic_write, file_digest, read_json, write_json
from tfmd.models.description import Description
from tfmd.models.validation import checked_description, damaged, typed_as

T = TypeVar("T")
FORMAT_VERSION = 1
DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
CHECKSUMS = "SHA256SUMS"
"""As `sha256sum` writes it, for released files that have no checksum inside and must not change."""
DALI_MD_INDEX = "model.max.ckpt.index"
Arrays = dict[str, NDArray[Any]]
_REMEDY = "copy the model again, or train it anew with --restart"
_NOTES, _CHECKSUM = "notes", "sha256"
_BEYOND_ANY_WEIGHT = np.float64(1e15)  # a third of all random bytes read as more, or as NaN


def write_description(folder: Path, description: Description) -> None:
    write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **description.as_dict()})


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    return checked_description(read_versioned(path, FORMAT_VERSION, _REMEDY), path, _REMEDY)


def read_versioned(path: Path, known: int, remedy: str) -> dict[str, Any]:
    stored = read_json(path, remedy)
    version = stored.pop("format_version", None)
    if type(version) is not int:
        raise damaged(path, "it lacks 'format_version'", remedy)
    if version != known:
        raise TfmdError(
            f"{path}: has format version {version}, and this release reads {known}; upgrade tfmd"
        )
    return stored


def read_record(path: Path, kind: type[T], known: int, remedy: str) -> T:
    """Read a JSON file of the version `known` into a dataclass."""
    try:
        return typed_as(kind, read_versioned(path, known, remedy))
    except ValueError as error:
        raise damaged(path, first_line(error), remedy) from None


def write_arrays(path: Path, arrays: Arrays, notes: Mapping[str, Any]) -> None:
    """Store arrays and what must never be out of step with them, in one atomic write."""
    contiguous = {name: np.require(value, requirements="C") for name, value in arrays.items()}
    metadata = {_NOTES: json.dumps(notes)}
    metadata[_CHECKSUM] = _checksum(contiguous, metadata[_NOTES])
    content = memoryview(safetensors.numpy.save(contiguous, metadata))
    # The library orders the metadata at random, and a model is known by its file's digest.
    size = int.from_bytes(content[:8], "little")
    header = json.loads(bytes(content[8 : 8 + size])) | {"__metadata__": metadata}
    ordered = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode().ljust(size)
    with atomic_write(path) as stream:
        stream.write(len(ordered).to_bytes(8, "little") + ordered)
        stream.write(content[8 + size :])


def read_arrays(path: Path) -> Arrays:
    return _read_checked(path)[0]


def read_notes(path: Path) -> dict[str, Any]:
    return _read_checked(path)[1]


def _read_checked(path: Path) -> tuple[Arrays, dict[str, Any]]:
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            metadata = file.metadata() or {}
        notes = metadata.get(_NOTES, "{}")
        parsed = dict(json.loads(notes))
        listed = _listed_digest(path)
    except (OSError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise TfmdError(f"{path}: cannot be read ({first_line(error)}); {_REMEDY}") from error
    if metadata.keys() - {_NOTES, "format"}:  # so too if the checksum's own name is damaged
        is_whole = metadata.get(_CHECKSUM) == _checksum(arrays, notes)
    elif listed:
        is_whole = listed == file_digest(path)
    else:  # stored before there were checksums
        for name, array in arrays.items():
            if not np.all(np.abs(array) < _BEYOND_ANY_WEIGHT):
                raise damaged(path, f"'{name}' holds numbers that no training gives", _REMEDY)
        is_whole = True
    if not is_whole:
        raise damaged(path, "its checksum is wrong", _REMEDY)
    return arrays, parsed


def _checksum(arrays: Arrays, notes: str) -> str:
    digest = hashlib.sha256(notes.encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.data)
    return digest.hexdigest()


def _listed_digest(path: Path) -> str | None:
    listing = path.with_name(CHECKSUMS)
    lines = listing.read_text("utf-8").splitlines() if listing.exists() else []
    return next((line[:64] for line in lines if line[66:] == path.name), None)
