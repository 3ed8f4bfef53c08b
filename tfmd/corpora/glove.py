"""GloVe 840B, or a file of its format made from BERT's input embeddings."""

import shutil
import zipfile
from pathlib import Path

import numpy as np

from tfmd.corpora.bert_files import BertFiles
from tfmd.corpora.download import download
from tfmd.errors import TfmdError
from tfmd.io.storage import atomic_write

GLOVE_NAME = "glove.840B.300d.txt"
GLOVE_URL = "https://nlp.stanford.edu/data/glove.840B.300d.zip"
GLOVE_SHA256 = "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f"
_SIZE = 300


def fetch_glove(path: Path, url: str = GLOVE_URL, sha256: str = GLOVE_SHA256) -> None:
    archive = path.with_suffix(".zip")
    if not archive.exists():
        download(url, archive, sha256)
    try:
        with zipfile.ZipFile(archive) as files, files.open(GLOVE_NAME) as text:  # noqa: SIM117
            with atomic_write(path) as stream:
                shutil.copyfileobj(text, stream)
    except (zipfile.BadZipFile, KeyError) as error:
        raise TfmdError(f"{archive} is not GloVe's whole archive ({error}): delete it") from error
    archive.unlink()


def write_stand_in(bert: BertFiles, path: Path) -> None:
    """Write BERT's whole words, cut to GloVe's size by their principal components."""
    if bert.weights.suffix == ".index":
        raise TfmdError(f"{bert.weights}: word vectors are made only from Hugging Face weights")
    if bert.vocabulary.tokenizer:
        raise TfmdError(f"{bert.weights}: word vectors are made only from a BERT's whole words")
    with bert.tensors() as tensors:
        name = next(name for name in tensors if name.endswith("word_embeddings.weight"))
        table = tensors[name]().astype(np.float64)
    words = {
        piece: index
        for index, piece in enumerate(bert.vocabulary.pieces)
        if piece.strip() and not piece.startswith("##") and not (piece[0] == "[" and piece[1:])
    }
    vectors = table[list(words.values())]
    vectors -= vectors.mean(axis=0)
    components = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :_SIZE]
    with atomic_write(path) as stream:
        for word, vector in zip(words, (vectors @ components).tolist(), strict=True):
            stream.write(f"{word} {' '.join(f'{x:.5f}' for x in vector)}\n".encode())
