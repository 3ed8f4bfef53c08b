"""Gives mentions their probability of being in no chain."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.decoding import Candidates, Selection
from tfmd.document import SINGLETON_PROBABILITY, Document, Span
from tfmd.errors import TfmdError
from tfmd.features.evidence import Evidence
from tfmd.features.projection import Projection
from tfmd.features.singleton_inputs import (
    Compose,
    Examples,
    Words,
    distinct_spans,
    neighbourhood_examples,
)
from tfmd.features.word_vectors import WordVectors
from tfmd.inference import token_vectors
from tfmd.inference.annotator import VectorsFor
from tfmd.inference.detector import BUNDLED, Progress
from tfmd.inference.loading import reopen_vectors
from tfmd.inference.opening import ModelSource, computed_vectors
from tfmd.inference.token_vectors import TokenEncoder, TokenVectors, identity_of, model_source
from tfmd.model_folder import WEIGHTS, Arrays, DownstreamDescription, read_arrays
from tfmd.settings import SingletonSettings, VectorFile

BUNDLED_SINGLETONS = BUNDLED.with_name("singletons")
AUTOENCODER = "autoencoder"
_LAYERS = [
    f"scorer/{layer}/{kind}" for layer in ("hidden", "output") for kind in ("kernel", "bias")
]


def probabilities(weights: Arrays, settings: SingletonSettings, inputs: Arrays) -> NDArray[Any]:
    """`tfmd.nn.singletons.Perceptron` and a sigmoid, so that prediction needs no TensorFlow."""
    kernel, bias, top, top_bias = (weights[name] for name in _LAYERS)
    x = np.concatenate([inputs["vectors"], inputs["evidence"]], axis=1) @ kernel + bias
    x = np.tanh(x) if settings.singleton_model == "autoencoder" else np.maximum(x, 0)
    return np.asarray(np.exp(-np.logaddexp(0, -(x @ top + top_bias)[:, 0].astype(float))))


class SingletonDetector:
    """Made by `load_singletons`. It scores the mentions that a document already has."""

    def __init__(
        self, source: ModelSource, cached: VectorsFor | None = None, token_model: str = ""
    ) -> None:
        """`cached` replaces the embedder, and `token_model` says where that model now is."""
        description = source.description
        if not isinstance(description.settings, SingletonSettings):
            raise TfmdError(
                f"{source.folder}: is no singleton model; name one that tfmd train made from an "
                "experiment with task = singletons"
            )
        assert isinstance(description, DownstreamDescription)
        self.description, self.settings = description, description.settings
        self.projection = Projection.read(source.folder)
        self._source, self._cached, self._token_model = source, cached, token_model
        self._weights = read_arrays(source.folder / WEIGHTS)
        if self._weights.keys() != set(_LAYERS):
            raise TfmdError(f"{source.folder / WEIGHTS}: is another model's; copy the model again")

    def __reduce__(self) -> tuple[Any, ...]:
        return SingletonDetector, (self._source, None, self._token_model)

    def __call__(self, document: Document) -> Document:
        (scored,) = self.pipe([document])
        return scored

    def pipe(self, documents: Iterable[Document], progress: Progress = None) -> Iterator[Document]:
        """Yield a copy of each document whose mentions have a `singleton_probability`."""
        documents = map(_checked, documents)
        if self.settings.singleton_model == "context":
            for document, vectors in self._token_vectors(documents, progress):
                yield _with(document, self.by_span(document, vectors))
            return
        for document in documents:
            words = self.words([document])
            examples = neighbourhood_examples([document], words, self._compose, self.settings)
            if progress:
                progress(document.token_count)
            yield _with(document, self._probabilities(distinct_spans(document), [examples]))

    def by_span(self, document: Document, vectors: NDArray[np.float16]) -> dict[Span, float]:
        """The probabilities, given the document's token vectors."""
        evidence = Evidence(document, vectors, self.settings.evidence_words)
        return self._probabilities(evidence.spans, evidence.examples())

    def words(self, documents: list[Document]) -> Words:
        return Words.look_up(documents, self._word_vectors, self.projection)

    def reads_tokens_of(self, detector: ModelSource) -> bool:
        wanted = self.description.tokens_from
        return wanted is not None and wanted.digest == identity_of(detector).digest

    def _probabilities(self, spans: list[Span], examples: Iterable[Examples]) -> dict[Span, float]:
        blocks = (inputs for part in examples for inputs in part.blocks())
        found = (probabilities(self._weights, self.settings, inputs) for inputs in blocks)
        values = [value for block in found for value in block.tolist()]
        return dict(zip(spans, values, strict=True))

    @cached_property
    def _token_vectors(self) -> TokenVectors:
        if embedder := self.description.embedder:
            vectors = self._cached or computed_vectors(self._source)
            return token_vectors.from_embedder(
                embedder, vectors, self.projection, whole=self._cached is not None
            )
        place = self._token_model or self.settings.token_model
        detector = model_source(place, self._source.embedder)
        if not self.reads_tokens_of(detector):
            raise TfmdError(
                f"{place}: is no longer the model that {self._source.folder} was trained to read; "
                "restore it, or train the singleton model again"
            )
        return token_vectors.from_detector(detector, self.projection)

    @cached_property
    def _word_vectors(self) -> WordVectors:
        assert self.description.context_vectors is not None
        moved = VectorFile(self._source.word_vectors)
        return reopen_vectors(self.description.context_vectors, moved)

    @cached_property
    def _compose(self) -> Compose:
        return load_composer(self._source.folder, self.projection.size)


def load_composer(folder: Path, size: int) -> Compose:
    from tfmd.nn.network import assign
    from tfmd.nn.singletons import RecursiveAutoencoder

    autoencoder, path = RecursiveAutoencoder(size, 0), folder / AUTOENCODER / WEIGHTS
    assign(autoencoder.named_weights(), read_arrays(path), path)
    return autoencoder.composer()


def _with(document: Document, by_span: dict[Span, float]) -> Document:
    mentions = [m.with_singleton_probability(by_span[m.span]) for m in document.mentions]
    return replace(document, mentions=mentions)


def _checked(document: Document) -> Document:
    if not isinstance(document, Document):
        raise TfmdError(
            f"{document!r:.40} has no mentions to score; give a Document, or find them too with "
            "tfmd.load(singletons=True)"
        )
    count = document.token_count
    for mention in document.mentions:
        if not 0 <= mention.start <= mention.end < count:
            raise TfmdError(
                f"{document.doc_key}: the span {list(mention.span)} is not within its {count} "
                "tokens; count from 0 over the whole document, and include the end"
            )
    return document


def without_likely_singletons(document: Document, threshold: float | None) -> Document:
    """Drop the mentions whose probability reaches `threshold`, also from chains that are theirs."""
    if threshold is None:
        return document
    mentions = [m for m in document.mentions if (m.singleton_probability or 0) < threshold]
    if document.gold is not None:
        return replace(document, mentions=mentions)
    dropped = {m.span for m in document.mentions} - {m.span for m in mentions}
    clusters = [[span for span in c if span not in dropped] for c in document.clusters]
    return replace(document, mentions=mentions, clusters=list(filter(None, clusters)))


class DetectorWithSingletons(TokenEncoder):
    """Finds mentions and scores them: in one pass, if the singleton model reads this encoder."""

    def __init__(
        self,
        source: ModelSource,
        selection: Selection,
        singletons: SingletonDetector,
        drop: float | None,
    ) -> None:
        shared = singletons.reads_tokens_of(source)
        super().__init__(source, selection, singletons.projection if shared else None)
        self.singletons, self._drop = singletons, drop

    def __reduce__(self) -> tuple[Any, ...]:
        return DetectorWithSingletons, (self._source, self.selection, self.singletons, self._drop)

    def _decoded(
        self, document: Document, candidates: Candidates, selection: Selection
    ) -> Document:
        found, vectors = super()._decoded(document, candidates, selection), candidates.token_vectors
        if vectors is None:
            found = self.singletons(found)
        else:
            by_span = self.singletons.by_span(found, vectors)
            for mention in found.mentions:  # these are new, and a book has too many to copy
                mention.extra[SINGLETON_PROBABILITY] = by_span[mention.span]
        return replace(found, mentions=without_likely_singletons(found, self._drop).mentions)
