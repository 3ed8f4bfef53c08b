"""Gets a user's own models to machines that do not share the driver's disk."""

import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tfmd.errors import TfmdError
from tfmd.io.storage import value_digest
from tfmd.models.folder import CHECKPOINT
from tfmd.models.names import BUNDLED_MODELS
from tfmd.pipeline.correcting import as_corrections
from tfmd.runtime.stored import expand_model_name

_NAMING_MODELS = ("model", "singletons", "chains", "speaker_model")
_OF_TRAINING = (CHECKPOINT, "tensorboard")
_MAX_BYTES = 1_500_000_000  # Spark sends no more than 2 GB with a function


@dataclass(frozen=True)
class Parcel:
    """A model's files. They travel inside the function, which Spark broadcasts."""

    name: str
    digest: str
    files: dict[str, bytes] = field(repr=False)

    @classmethod
    def of(cls, folder: Path) -> Self:
        paths = {path.relative_to(folder): path for path in sorted(folder.rglob("*"))}
        needed = {
            name.as_posix(): path
            for name, path in paths.items()
            if path.is_file() and not any(p in _OF_TRAINING or p[0] == "." for p in name.parts)
        }
        if sum(path.stat().st_size for path in needed.values()) > _MAX_BYTES:
            raise TfmdError(
                f"{folder}: is over the limit of {_MAX_BYTES:,} bytes that Spark can send; name "
                "a folder that tfmd export --quantize made"
            )
        files = {name: path.read_bytes() for name, path in needed.items()}
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        return cls(folder.name, value_digest([folder.name, digests])[:24], files)

    def unpacked_in(self, root: Path) -> Path:
        """Several processes may do this at once. The first to finish gives the folder."""
        home = root / f"tfmd-{self.digest}"
        if not home.exists():
            staged = Path(tempfile.mkdtemp(dir=root))
            try:
                for name, content in self.files.items():
                    (staged / self.name / name).parent.mkdir(parents=True, exist_ok=True)
                    (staged / self.name / name).write_bytes(content)
                staged.rename(home)
            except OSError:
                shutil.rmtree(staged, ignore_errors=True)
                if not home.exists():
                    raise
        return home / self.name


@dataclass(frozen=True)
class Recipe:
    """The arguments of `load`, with a parcel for each folder."""

    options: dict[str, Any]

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        packed = options | {
            "model": expand_model_name(options.get("model"))
        }  # the driver's default
        if corrections := as_corrections(options.get("corrections")):
            packed["corrections"] = corrections
        for name in _NAMING_MODELS:
            place = packed.get(name)
            if not isinstance(place, str | os.PathLike) or not place:
                continue
            folder = Path(place := expand_model_name(place)).expanduser()
            if place not in BUNDLED_MODELS and folder.is_dir():
                packed[name] = Parcel.of(folder.resolve())
        return cls(packed)

    @property
    def key(self) -> str:
        return repr(sorted(self.options.items()))

    def arguments(self, root: Path) -> dict[str, Any]:
        return {
            name: value.unpacked_in(root) if isinstance(value, Parcel) else value
            for name, value in self.options.items()
        }
