"""An exported model on disk: `export.json` describes it, beside its network or weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tfmd.errors import TfmdError
from tfmd.io.storage import file_digest, write_json
from tfmd.models.description import Description
from tfmd.models.folder import WEIGHTS, read_record
from tfmd.models.validation import checked_description, damaged

FORMAT_VERSION = 1
EXPORT = "export.json"
LITERT_FILE = "model.tflite"
SAVED_MODEL = "1"  # TF Serving looks for numbered versions
_NETWORK_FILES = {
    "litert": [LITERT_FILE],
    "savedmodel": [
        f"{SAVED_MODEL}/{name}"
        for name in ("variables/variables.index", "variables/variables.data-00000-of-00001")
    ],
    "numpy": [WEIGHTS],
}
REMEDY = "copy or export the model again"


@dataclass(frozen=True)
class _Export:
    runtime: Literal["litert", "savedmodel", "numpy"]
    quantized: bool
    files: dict[str, str]
    model: dict[str, Any]


def write_export(folder: Path, description: Description, runtime: str, quantized: bool) -> None:
    """Describe the files that `folder` holds."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    record = {
        "format_version": FORMAT_VERSION,
        "runtime": runtime,
        "quantized": quantized,
        "files": {path.relative_to(folder).as_posix(): file_digest(path) for path in files},
        "model": description.as_dict(),
    }
    write_json(folder / EXPORT, record)


def read_export(folder: Path) -> tuple[Description, str]:
    """Return the description and the runtime, once the files are known to be whole."""
    path = folder / EXPORT
    stored = read_record(path, _Export, FORMAT_VERSION, REMEDY)
    for name in (name for name in _NETWORK_FILES[stored.runtime] if name not in stored.files):
        raise damaged(path, f"it lacks the checksum of {name}", REMEDY)
    for name, digest in stored.files.items():
        if not (folder / name).is_file() or file_digest(folder / name) != digest:
            raise TfmdError(f"{folder / name}: is missing or damaged; {REMEDY}")
    return checked_description(stored.model, path, REMEDY), stored.runtime
