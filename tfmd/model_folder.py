"""A model on disk: `model.json` describes it, and `weights.safetensors` holds its numbers."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from tfmd.corpora.bert_files import BertShape, WordpieceVocabulary
from tfmd.corpora.embedder import Embedder, VectorSource
from tfmd.corpora.provenance import Provenance
from tfmd.errors import TfmdError, first_line
from tfmd.settings import CorefSettings, Settings, SingletonSettings, check_settings
from tfmd.storage import atomic_write, read_json, write_json

FORMAT_VERSION = 1
DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
Arrays = dict[str, NDArray[Any]]
_REMEDY = "copy the model again, or train it anew with --restart"


@dataclass(frozen=True)
class Calibration:
    """A span's log-odds become `scale * log_odds + shift`, which keeps their order."""

    scale: float
    shift: float
    fitted_on: str


@dataclass(frozen=True)
class Description:
    """All that is needed to rebuild a network and its inputs. What is empty, it does not read."""

    settings: Settings
    labels: list[str] = field(default_factory=list)
    corpus: Provenance | None = None
    dev_corpus: Provenance | None = None
    embedder: Embedder | None = None
    context_vectors: VectorSource | None = None
    head_vectors: VectorSource | None = None
    characters: list[str] = field(default_factory=list)
    bert: BertShape | None = None
    wordpieces: WordpieceVocabulary | None = None
    teacher: Provenance | None = None
    """The model that it was distilled from, with the unlabelled text."""
    calibration: Calibration | None = None
    started_from: Provenance | None = None

    @property
    def trained_on(self) -> str:
        corpus = str(self.corpus or "not recorded (a dali-md checkpoint)")
        corpus += f", onward from {self.started_from}" if self.started_from else ""
        return f"{corpus}, taught by {self.teacher}" if self.teacher else corpus

    @property
    def embeddings(self) -> str:
        """What the model reads, in words, to stand beside its scores."""
        if self.bert:
            return f"{self.settings.bert_model}, fine-tuned"
        sources = (self.embedder, self.context_vectors, self.head_vectors)
        names = [str(source) for source in sources if source]
        return ", ".join(dict.fromkeys(names + ["characters"] * bool(self.characters)))

    @property
    def relied_on(self) -> dict[str, Provenance | None]:
        """The models that fed its training, each under what a change of it is called."""
        return {
            "another teacher or unlabelled text": self.teacher,
            "another model to start from": self.started_from,
        }


@dataclass(frozen=True)
class DownstreamDescription(Description):
    """Of a model that works on mentions, with the other models that its training relied on."""

    mentions_from: Provenance | None = None
    tokens_from: Provenance | None = None
    """The detector whose encoder gives its token vectors."""

    @property
    def trained_on(self) -> str:
        mentions = f", on the mentions of {self.mentions_from}" if self.mentions_from else ""
        return super().trained_on + mentions

    @property
    def embeddings(self) -> str:
        return f"the encoder of {self.tokens_from}" if self.tokens_from else super().embeddings

    @property
    def relied_on(self) -> dict[str, Provenance | None]:
        return {"other mentions": self.mentions_from, "another encoder": self.tokens_from}


@dataclass(frozen=True)
class ResolverDescription(DownstreamDescription):
    singletons_from: Provenance | None = None
    genres: list[str] = field(default_factory=list)

    @property
    def trained_on(self) -> str:
        features = f", with features from {self.singletons_from}" if self.singletons_from else ""
        return super().trained_on + features

    @property
    def relied_on(self) -> dict[str, Provenance | None]:
        return super().relied_on | {"other singleton probabilities": self.singletons_from}


_KINDS: dict[type[Settings], type[Description]] = {
    SingletonSettings: DownstreamDescription,
    CorefSettings: ResolverDescription,
}
_PARTS = {
    "singletons_from": Provenance,
    "mentions_from": Provenance,
    "tokens_from": Provenance,
    "corpus": Provenance,
    "dev_corpus": Provenance,
    "teacher": Provenance,
    "started_from": Provenance,
    "calibration": Calibration,
    "embedder": Embedder,
    "context_vectors": VectorSource,
    "head_vectors": VectorSource,
    "bert": BertShape,
    "wordpieces": WordpieceVocabulary,
}


def write_description(folder: Path, description: Description) -> None:
    write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **asdict(description)})


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    return parse_description(read_versioned(path, FORMAT_VERSION, _REMEDY), path, _REMEDY)


def read_versioned(path: Path, known: int, remedy: str) -> dict[str, Any]:
    stored = read_json(path, remedy)
    version = stored.pop("format_version", None)
    if version != known:
        raise TfmdError(
            f"{path}: has format version {version}, and this release reads {known}; upgrade tfmd"
        )
    return stored


def parse_description(stored: dict[str, Any], path: Path, remedy: str) -> Description:
    try:
        parts = {key: kind(**stored[key]) for key, kind in _PARTS.items() if stored.get(key)}
        stored["settings"] = check_settings(stored["settings"])
        return _KINDS.get(type(stored["settings"]), Description)(**stored | parts)
    except (KeyError, TypeError, ValueError, TfmdError) as error:
        raise TfmdError(
            f"{path}: is damaged or from a newer release ({first_line(error)}); "
            f"upgrade tfmd, {remedy}"
        ) from error


def write_arrays(path: Path, arrays: Arrays, notes: Mapping[str, Any]) -> None:
    """Store arrays and what must never be out of step with them, in one atomic write."""
    contiguous = {name: np.require(value, requirements="C") for name, value in arrays.items()}
    with atomic_write(path) as stream:
        stream.write(safetensors.numpy.save(contiguous, {"notes": json.dumps(notes)}))


def read_arrays(path: Path) -> Arrays:
    with _open(path) as file:
        return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118


def read_notes(path: Path) -> dict[str, Any]:
    with _open(path) as file:
        return dict(json.loads((file.metadata() or {}).get("notes", "{}")))


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            yield file
    except (OSError, safetensors.SafetensorError) as error:
        raise TfmdError(f"{path}: cannot be read ({first_line(error)}); {_REMEDY}") from error
