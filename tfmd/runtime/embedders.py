"""Finds and loads frozen embedders."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tfmd.corpora.bert_files import find_bert
from tfmd.corpora.choices import read_choices
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.inputs import Vectors
from tfmd.features.visible import VisibleTokens
from tfmd.models.identities import BERT_LAYERS, ELMO_HANDLE, STAND_IN_BERT, Embedder, Pooling
from tfmd.runtime.threads import usable_cores

log = logging.getLogger(__name__)

Embed = Callable[[Sequence[Document]], list[list[Vectors]]]
_SHORT_NAMES = {"elmo": ELMO_HANDLE, "bert": STAND_IN_BERT}


def identify(place: str) -> Embedder:
    """Open `elmo`, `bert`, a TF-Hub handle, a Hugging Face name, or a folder of either kind."""
    place = _SHORT_NAMES.get(place, place)
    folder = Path(place).expanduser()
    place = str(folder.resolve()) if folder.is_dir() else place
    if _is_hub_module(place):
        from tfmd.nn.elmo import Elmo

        return Elmo(place).identity
    files = find_bert(place)
    return Embedder("bert", place, files.fingerprint(), files.shape.hidden_size, BERT_LAYERS)


def read_with(embedder: Embedder, layers: int, pooling: Pooling) -> Embedder:
    """The same weights, giving that many layers with their wordpieces pooled in that way."""
    if embedder.kind != "bert":
        if (layers, pooling) != (BERT_LAYERS, "mean"):
            raise TfmdError(
                f"embedder_layers and embedder_pooling are for a BERT, and the embedder is "
                f"{embedder}; leave them out, or set embedder = bert"
            )
        return embedder
    if layers > BERT_LAYERS:
        depth = find_bert(locate(embedder).source).shape.num_hidden_layers
        if layers > depth:
            raise TfmdError(f"{embedder.source}: has {depth} layers; lower embedder_layers")
    return replace(embedder, layers=layers, pooling=pooling)


def _is_hub_module(place: str) -> bool:
    graphs = (Path(place).expanduser() / name for name in ("tfhub_module.pb", "saved_model.pb"))
    return "://" in place or any(graph.exists() for graph in graphs)


def best_available(elmo: str = ELMO_HANDLE, bert: str = STAND_IN_BERT) -> Embedder:
    """ELMo, else the frozen BERT that stands in for it."""
    for place in (elmo, bert):
        try:
            return identify(place)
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
    places = [chosen.source] if chosen and chosen.has_weights_of(wanted) else []
    places += [hint] if hint not in ("auto", "none") else []
    if wanted.source == ELMO_HANDLE or not _is_hub_module(wanted.source):
        places.append(wanted.source)
    cause = "a TF-Hub module is a program, and is loaded only where you name it"
    for place in dict.fromkeys(places):
        try:
            found = identify(place)
            if found.kind == "bert":
                found = replace(found, layers=wanted.layers, pooling=wanted.pooling)
            if found.matches(wanted):
                return found
            cause = f"{place} holds other weights"
        except TfmdError as error:
            cause = str(error).partition("; supply")[0]
    raise TfmdError(f"must come from {wanted}, but {cause}")


def load_embedder(embedder: Embedder, quantized: bool = False, threads: int | None = None) -> Embed:
    """The network does not see invisible tokens, and their vectors are zeros."""
    from tfmd.nn.elmo import Elmo
    from tfmd.nn.frozen_bert import FrozenBert

    place = embedder.source
    network: Elmo | FrozenBert
    if embedder.kind == "elmo":
        network = Elmo(place)
    else:
        network = FrozenBert(find_bert(place), embedder.layers, embedder.pooling)
    if quantized and isinstance(network, FrozenBert):
        from tfmd.runtime.litert import LiteRtFunction

        function = LiteRtFunction(network.as_litert(), place)
        network.run_with(function.outputs, threads or usable_cores())

    def embed(documents: Sequence[Document]) -> list[list[Vectors]]:
        visible = list(map(VisibleTokens, documents))
        found = network([tokens.document for tokens in visible])
        return [tokens.with_zeros(vectors) for tokens, vectors in zip(visible, found, strict=True)]

    return embed
