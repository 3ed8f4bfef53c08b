"""Finds the word vectors that an experiment names, or that a model was trained on."""

from dataclasses import replace
from pathlib import Path

from tfmd.corpora.choices import read_choices
from tfmd.errors import TfmdError
from tfmd.features.word_vectors import WordVectors
from tfmd.models.identities import WordVectorFile
from tfmd.runtime.options import RunOptions
from tfmd.settings.typed import VectorFile


def identify_vectors(file: VectorFile) -> WordVectorFile | None:
    if not file.path:
        return None
    chosen = read_choices().word_vectors
    if file.path == "auto" and chosen is None:
        raise TfmdError(
            "no word vectors are set up; run ./setup_all.sh, with --glove FILE if need be"
        )
    path = Path(chosen.path if chosen and file.path == "auto" else file.path).expanduser()
    found = describe_vectors(path, path.name)
    if file.size not in (0, found.size):
        raise TfmdError(f"{path}: holds vectors of size {found.size}, not {file.size}; set that")
    if chosen and chosen.fingerprint == found.fingerprint:
        return replace(found, name=chosen.name)
    return found


def describe_vectors(path: Path, name: str) -> WordVectorFile:
    table = WordVectors(path)
    return WordVectorFile(name, str(path.resolve()), table.fingerprint, table.size)


def reopen_vectors(wanted: WordVectorFile, options: RunOptions) -> WordVectors:
    chosen = read_choices().word_vectors
    for place in (wanted.path, *options.word_vectors, chosen.path if chosen else ""):
        path = Path(place).expanduser()
        if path.is_file() and (table := WordVectors(path)).fingerprint == wanted.fingerprint:
            return table
    raise TfmdError(
        f"{wanted.path}: the model's word vectors ({wanted}) are gone or have changed; "
        "name that file in context_embeddings and head_embeddings (for predict: --word-vectors), "
        "or train again"
    )
