"""Finds and loads frozen embedders."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfmd.corpora.bert_files import find_bert
from tfmd.corpora.choices import read_choices
from tfmd.corpora.embedder import BERT_LAYERS, ELMO_HANDLE, STAND_IN_BERT, Embedder
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.inputs import Vectors

log = logging.getLogger(__name__)

Embed = Callable[[Sequence[Document]], list[list[Vectors]]]
_SHORT_NAMES = {"elmo": ELMO_HANDLE, "bert": STAND_IN_BERT}


def identify(source: str) -> Embedder:
    """Open `elmo`, `bert`, a TF-Hub handle, a Hugging Face name, or a folder of either kind."""
    source = _SHORT_NAMES.get(source, source)
    folder = Path(source).expanduser()
    source = str(folder.resolve()) if folder.is_dir() else source
    if _is_hub_module(source):
        from tfmd.nn.elmo import Elmo

        return Elmo(source).identity
    files = find_bert(source)
    return Embedder("bert", source, files.fingerprint(), files.shape.hidden_size, BERT_LAYERS)


def _is_hub_module(source: str) -> bool:
    graphs = (Path(source).expanduser() / name for name in ("tfhub_module.pb", "saved_model.pb"))
    return "://" in source or any(graph.exists() for graph in graphs)


def best_available(elmo: str = ELMO_HANDLE, bert: str = STAND_IN_BERT) -> Embedder:
    """ELMo, else the frozen BERT that stands in for it."""
    for source in (elmo, bert):
        try:
            return identify(source)
        except TfmdError as error:
            log.warning("%s", error)
    raise TfmdError(
        f"no contextual embeddings can be had; unpack {ELMO_HANDLE} and run ./setup_all.sh --elmo "
        f"FOLDER, or copy config.json, vocab.txt and model.safetensors of {STAND_IN_BERT} and run "
        "./setup_all.sh --bert FOLDER"
    )


def locate(wanted: Embedder, hint: str = "auto") -> Embedder:
    """Find an embedder's weights again: by the set-up's choice, by `hint`, or where they were.

    A TF-Hub module is a program, so a model's own word is not enough to load one.
    """
    chosen = read_choices().embedder
    sources = [chosen.source] if chosen and chosen.matches(wanted) else []
    sources += [hint] if hint not in ("auto", "none") else []
    if wanted.source == ELMO_HANDLE or not _is_hub_module(wanted.source):
        sources.append(wanted.source)
    cause = "a TF-Hub module is a program, and is loaded only where you name it"
    for source in dict.fromkeys(sources):
        try:
            found = identify(source)
            if found.matches(wanted):
                return found
            cause = f"{source} holds other weights"
        except TfmdError as error:
            cause = str(error).partition("; supply")[0]
    raise TfmdError(f"must come from {wanted}, but {cause}")


def load_embedder(embedder: Embedder) -> Embed:
    if embedder.kind == "elmo":
        from tfmd.nn.elmo import Elmo

        return Elmo(embedder.source)
    from tfmd.nn.frozen_bert import FrozenBert

    return FrozenBert(find_bert(embedder.source))


@dataclass(frozen=True)
class VectorsInMemory:
    documents: list[list[Vectors]]

    def read(self, document: int, sentence: int, first: int, out: Vectors) -> None:
        out[:] = self.documents[document][sentence][first : first + len(out)]
