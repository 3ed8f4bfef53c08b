"""From a model's folder, ours or dali-md's, to an `Annotator`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfmd.corpora.choices import read_choices
from tfmd.corpora.embedder import Embedder, VectorSource
from tfmd.errors import TfmdError
from tfmd.features.inputs import Featurizer
from tfmd.features.word_vectors import WordVectors
from tfmd.inference.annotator import Annotator, VectorsFor
from tfmd.model_folder import DESCRIPTION, WEIGHTS, Description, read_arrays, read_description
from tfmd.settings import Settings, VectorFile
from tfmd.textfile import decode, read_bytes, split_lines

if TYPE_CHECKING:
    from tfmd.nn.network import SpanNetwork

DALI_MD_CHECKPOINT = "model.max.ckpt"


def holds_dali_md_model(folder: Path) -> bool:
    return (folder / f"{DALI_MD_CHECKPOINT}.index").exists() and not (folder / WEIGHTS).exists()


def weights_file(folder: Path) -> Path:
    """A file that changes with the weights: a checkpoint's index has their checksums."""
    return folder / (f"{DALI_MD_CHECKPOINT}.index" if holds_dali_md_model(folder) else WEIGHTS)


def describe_model(folder: Path, settings: Settings) -> Description:
    """Our folders describe themselves; a dali-md checkpoint is described by its experiment."""
    if holds_dali_md_model(folder):
        return _describe_dali_md(folder, settings)
    if (folder / WEIGHTS).exists():
        return read_description(folder)
    state = "has no weights yet" if (folder / DESCRIPTION).exists() else "holds no model"
    raise TfmdError(f"{folder}: {state}; run: python train.py {folder.name}")


def require_detector(folder: Path, description: Description) -> None:
    if task := getattr(description.settings, "task", None):
        raise TfmdError(f"{folder}: is a model for {task}; name a mention detector here")


def load_network(folder: Path, description: Description) -> "SpanNetwork":
    require_detector(folder, description)
    from tfmd.nn.dali_md import read_checkpoint
    from tfmd.nn.network import assign, build_network

    if holds_dali_md_model(folder):
        path = folder / DALI_MD_CHECKPOINT
        weights = read_checkpoint(path)
    else:
        path = folder / WEIGHTS
        weights = read_arrays(path)
    network = build_network(description)
    assign(network.named_weights(), weights, path)
    return network


def make_annotator(
    network: "SpanNetwork", description: Description, featurizer: Featurizer, vectors: VectorsFor
) -> Annotator:
    from tfmd.nn.network import ScoringFunction, use_xla

    return Annotator(description, featurizer, ScoringFunction(network, use_xla()), vectors)


def make_featurizer(description: Description, settings: Settings) -> Featurizer:
    from tfmd.nn.network import use_xla

    return Featurizer(description, open_word_vectors(description, settings), bucketed=use_xla())


def open_word_vectors(description: Description, settings: Settings) -> dict[str, WordVectors]:
    """`settings` are today's, and may say where the model's word vectors have moved."""
    wanted = {
        "context_vectors": (description.context_vectors, settings.context_embeddings),
        "head_vectors": (description.head_vectors, settings.head_embeddings),
    }
    return {name: reopen_vectors(source, now) for name, (source, now) in wanted.items() if source}


def cached_vectors(description: Description, cache_path: str, hint: str) -> VectorsFor:
    if description.embedder is None:
        return lambda documents: None
    from tfmd.inference.contextual import CachedFeatures

    return CachedFeatures(Path(cache_path).expanduser(), description.embedder, hint)


def identify_vectors(file: VectorFile) -> VectorSource | None:
    if not file.path:
        return None
    chosen = read_choices().word_vectors
    if file.path == "auto" and chosen is None:
        raise TfmdError(
            "no word vectors are set up; run ./setup_all.sh, with --glove FILE if need be"
        )
    path = Path(chosen.path if chosen and file.path == "auto" else file.path).expanduser()
    table = WordVectors(path)
    if file.size not in (0, table.size):
        raise TfmdError(
            f"{path}: its vectors have size {table.size}, not {file.size}; set that size"
        )
    name = chosen.name if chosen and chosen.fingerprint == table.fingerprint else path.name
    return VectorSource(name, str(path.resolve()), table.fingerprint, table.size)


def reopen_vectors(source: VectorSource, now: VectorFile) -> WordVectors:
    chosen = read_choices().word_vectors
    for place in (source.path, chosen.path if chosen and now.path == "auto" else now.path):
        path = Path(place).expanduser()
        if path.is_file() and (table := WordVectors(path)).fingerprint == source.fingerprint:
            return table
    raise TfmdError(
        f"{source.path}: the model's word vectors ({source}) are gone or have changed; "
        "name that file in context_embeddings and head_embeddings (for predict: --word-vectors), "
        "or train again"
    )


def _describe_dali_md(folder: Path, settings: Settings) -> Description:
    if settings.encoder != "bilstm":
        raise TfmdError(
            f"{folder}: dali-md's BERT checkpoints cannot be read; train with --restart"
        )
    characters = []
    if settings.char_embedding_size:
        if not settings.char_vocab_path:
            raise TfmdError(f"{folder}: a dali-md model needs its characters; set char_vocab_path")
        text = decode(read_bytes(Path(settings.char_vocab_path)), settings.char_vocab_path)
        characters = [line.strip() for line in split_lines(text.rstrip("\r\n"))]
    return Description(
        replace(settings, use_labels=False),
        embedder=Embedder.unidentified_elmo(settings.lm_size or 1024, settings.lm_layers or 3),
        context_vectors=identify_vectors(settings.context_embeddings),
        head_vectors=identify_vectors(settings.head_embeddings),
        characters=characters,
    )
