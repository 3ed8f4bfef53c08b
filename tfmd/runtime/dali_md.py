"""Describes a checkpoint of the original code by its experiment."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tfmd.errors import TfmdError
from tfmd.io.textfile import decode, read_bytes, split_lines
from tfmd.models.description import Description
from tfmd.models.identities import Embedder
from tfmd.runtime.word_vectors import identify_vectors


def describe_checkpoint(folder: Path, settings: Any) -> Description:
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
