"""The stage that gives mentions their heads and kinds, and links them into chains."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from tfmd.coreference.light.arithmetic import Arithmetic
from tfmd.coreference.light.decoding import decode
from tfmd.coreference.light.lexicon import Lexicon
from tfmd.coreference.light.scoring import find_heads, score_links
from tfmd.coreference.light.settings import HEADS, OWN_LINKER
from tfmd.coreference.light.spans import Tokens
from tfmd.coreference.light.table import make_table
from tfmd.document import HEAD, KIND, Document, Mention
from tfmd.errors import TfmdError
from tfmd.features.projection import Projection
from tfmd.formats.entities import one_per_span
from tfmd.models.folder import WEIGHTS, read_arrays
from tfmd.models.names import BUNDLED_MODELS, DEFAULT_MODEL
from tfmd.runtime.language_notice import for_language_of
from tfmd.runtime.stages import Progress, Stage
from tfmd.runtime.stored import Place, StoredModel, find_model, meant_by, token_model_of
from tfmd.runtime.threads import limited_blas, usable_cores
from tfmd.singletons import token_vectors
from tfmd.singletons.predict import with_spans_checked
from tfmd.tasks import CHAINS


class LightLinker(Stage):
    """Every mention gets into one of the document's `clusters`, if need be alone."""

    counts_from = 0.0
    """Mentions with a lower score get a head and a kind too, but stay alone."""

    def __init__(self, model: StoredModel) -> None:
        self.model = model
        self.description: Any = model.require(CHAINS).description
        self.projection = Projection.read(model.folder)
        self.lexicon = Lexicon.read(model.folder)
        self.heads = read_network(model.folder / HEADS, "token")
        self.links = read_network(model.folder, "mention")

    def __reduce__(self) -> tuple[Any, ...]:
        return LightLinker, (self.model,), {"counts_from": self.counts_from}

    def projection_for(self, detector: StoredModel) -> Projection | None:
        is_ours = self.description.tokens_from.digest == detector.identity.digest
        return self.projection if is_ours else None

    def pipe(self, documents: Iterable[Document], progress: Progress = None) -> Iterator[Document]:
        """The token vectors are the pipeline's, or else from a pass of our own."""
        for is_shared, run in groupby(documents, lambda d: id(self) in (d.stage_vectors or {})):
            if is_shared:
                yield from (self._linked(d, self.token_vectors(d)) for d in run)
            else:
                yield from (
                    self._linked(*pair) for pair in self.encode(run, self.projection, progress)
                )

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
            counting = one_per_span(m for m in mentions if (m.score or 1) >= self.counts_from)
            table = make_table(document, counting, tokens, description.settings.language)
            links = score_links(self.links, table, description, workers)
        clusters = decode(table, links, description.settings.link_threshold)
        alone = {m.span for m in mentions}.difference(m.span for m in counting)
        clusters = sorted(clusters + [[span] for span in alone])
        for given, mention in zip(document.mentions, mentions, strict=True):
            # Linking needs heads by our own convention, but the input's stay in the output.
            mention.extra.update({k: given.extra[k] for k in (HEAD, KIND) if k in given.extra})
        return replace(document, mentions=mentions, clusters=clusters, gold=None)

    @cached_property
    def detector(self) -> StoredModel:
        """The one whose token vectors it was trained to read."""
        folder, place = self.model.folder, self.description.settings.token_model
        detector = find_model(token_model_of(folder, place), self.model.options)
        if not self.projection_for(detector):
            raise TfmdError(
                f"{detector.folder}: is no longer the model that {folder} was trained to read; "
                "restore it, or train the linker again"
            )
        return detector

    @cached_property
    def encode(self) -> token_vectors.TokenVectors:
        return token_vectors.from_detector(self.detector)


def with_heads(
    network: Arithmetic,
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


def read_network(folder: Path, first_layer: str) -> Arithmetic:
    weights = read_arrays(folder / WEIGHTS)
    if f"scorer/{first_layer}/kernel" not in weights:
        raise TfmdError(f"{folder / WEIGHTS}: is another model's; copy the model again")
    return Arithmetic({name: weight.astype(np.float32) for name, weight in weights.items()})


def find_linker(named: Place | None, detector: StoredModel) -> StoredModel:
    """The one that is named, else the detector's own, else the bundled one."""
    own = detector.folder / OWN_LINKER
    if named is None and own.is_dir():
        return find_model(own, detector.options).require(CHAINS)
    place = meant_by(named)
    if place in BUNDLED_MODELS and CHAINS not in BUNDLED_MODELS[str(place)].folders:
        raise TfmdError(f"{place}: has no linker of its own; name {DEFAULT_MODEL}, or none")
    return for_language_of(detector, find_model(place, detector.options, CHAINS).require(CHAINS))


def first_stage(model: StoredModel, *_: object) -> LightLinker:
    """For documents that have their mentions."""
    return LightLinker(model)
