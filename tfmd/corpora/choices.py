"""The embeddings that the set-up chose, which is what `auto` means in an experiment."""

from dataclasses import asdict, dataclass
from pathlib import Path

from tfmd.errors import TfmdError
from tfmd.io.storage import read_json, write_json
from tfmd.models.identities import Embedder, WordVectorFile
from tfmd.models.validation import typed_as

DATA = Path("data")
_PATH = DATA / "embeddings.json"
_REMEDY = "delete it and run ./setup_all.sh"


@dataclass(frozen=True)
class EmbeddingChoices:
    embedder: Embedder | None = None
    word_vectors: WordVectorFile | None = None


def read_choices() -> EmbeddingChoices:
    if not _PATH.exists():
        return EmbeddingChoices()
    try:
        return typed_as(EmbeddingChoices, read_json(_PATH, _REMEDY))
    except ValueError:
        raise TfmdError(f"{_PATH}: is damaged; {_REMEDY}") from None


def write_choices(choices: EmbeddingChoices) -> None:
    write_json(_PATH, asdict(choices))
