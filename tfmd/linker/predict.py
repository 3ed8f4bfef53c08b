"""The stage that gives mentions their heads and kinds, and links them into chains."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tfmd.detection.stages.later_stage import LaterStage, with_spans_checked
from tfmd.document import Document, Mention
from tfmd.document.mention import HEAD, KIND, one_per_span
from tfmd.errors import TfmdError
from tfmd.linker.lexicon import Lexicon
from tfmd.linker.links.decoding import decode
from tfmd.linker.links.table import make_table
from tfmd.linker.numpy_network import NumpyNetwork
from tfmd.linker.scoring import find_heads, score_links
from tfmd.linker.settings import HEADS, OWN_LINKER
from tfmd.linker.tokens import Tokens
from tfmd.models.folder import WEIGHTS, read_arrays
from tfmd.models.names import BUNDLED_MODELS, DEFAULT_MODEL
from tfmd.runtime.language_notice import for_language_of
from tfmd.runtime.stages import Progress, Stage
from tfmd.runtime.stored import Place, StoredModel, expand_model_name, find_model
from tfmd.runtime.threads import limited_blas, usable_cores
from tfmd.settings.tasks import CHAINS


class Linker(LaterStage):
    """Every mention gets into one of the document's `clusters`, if need be alone."""

    def __init__(self, model: StoredModel, min_counted_score: float = 0.0) -> None:
        super().__init__(model.require(CHAINS), min_counted_score)
        self.lexicon = Lexicon.read(model.folder)
        self.heads = read_network(model.folder / HEADS, "token")
        self.links = read_network(model.folder, "mention")

    def pipe(self, documents: Iterable[Document], progress: Progress = None) -> Iterator[Document]:
        return (self._linked(*pair) for pair in self.with_vectors(documents, progress))

    def lead(
        self, documents: Iterable[Document], later: Sequence[Stage], progress: Progress
    ) -> Iterator[Document]:
        return self.pipe(map(with_spans_checked, documents), progress)

    def _linked(self, document: Document, vectors: Any) -> Document:
        description = self.description
        workers = self.model.options.threads or usable_cores()
        tokens = Tokens.of(document.tokens, vectors, description.words, self.lexicon)
        with limited_blas(1):  # blocks are scored side by side instead
            mentions = with_heads(self.heads, tokens, document.mentions, description, workers)
            counting = one_per_span(self.counted(mentions))
            table = make_table(document, counting, tokens, description.settings.language)
            links = score_links(self.links, table, description, workers)
        clusters = decode(table, links, description.settings.link_threshold)
        alone = {m.span for m in mentions}.difference(m.span for m in counting)
        clusters = sorted(clusters + [[span] for span in alone])
        for given, mention in zip(document.mentions, mentions, strict=True):
            # Linking needs heads by our own convention, but the input's stay in the output.
            mention.extra.update({k: given.extra[k] for k in (HEAD, KIND) if k in given.extra})
        return replace(document, mentions=mentions, clusters=clusters, gold=None)


def with_heads(
    network: NumpyNetwork,
    tokens: Tokens,
    mentions: list[Mention],
    description: Any,
    workers: int = 1,
) -> list[Mention]:
    found = find_heads(network, tokens, [m.span for m in mentions], len(description.words), workers)
    headed = []
    for m, (head, kind) in zip(mentions, found, strict=True):
        extra = m.extra | {HEAD: head, KIND: kind}
        place = m.start_char, m.end_char  # a book has too many mentions for the slow replace
        headed.append(Mention(m.start, m.end, m.text, m.score, m.label, *place, extra))
    return headed


def read_network(folder: Path, first_layer: str) -> NumpyNetwork:
    weights = read_arrays(folder / WEIGHTS)
    if f"scorer/{first_layer}/kernel" not in weights:
        raise TfmdError(f"{folder / WEIGHTS}: is another model's; copy the model again")
    return NumpyNetwork({name: weight.astype(np.float32) for name, weight in weights.items()})


def find_linker(named: Place | None, detector: StoredModel) -> StoredModel:
    """The one that is named, else the detector's own, else the bundled one."""
    own = detector.folder / OWN_LINKER
    if named is None and own.is_dir():
        return find_model(own, detector.options).require(CHAINS)
    place = expand_model_name(named)
    if place in BUNDLED_MODELS and CHAINS not in BUNDLED_MODELS[str(place)].folders:
        raise TfmdError(f"{place}: has no linker of its own; name {DEFAULT_MODEL}, or none")
    return for_language_of(detector, find_model(place, detector.options, CHAINS).require(CHAINS))
