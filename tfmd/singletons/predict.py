"""The stages that give mentions their probability of being in no chain, and drop likely ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.stages import token_vectors
from tfmd.detection.stages.later_stage import LaterStage, with_spans_checked
from tfmd.document import Document, Span
from tfmd.document.mention import SINGLETON_PROBABILITY
from tfmd.errors import TfmdError
from tfmd.features.word_vectors import WordVectors
from tfmd.models.folder import WEIGHTS, Arrays, read_arrays
from tfmd.models.names import bundled_with
from tfmd.models.validation import require_finite
from tfmd.runtime.contextual import VectorsFor, contextual_vectors
from tfmd.runtime.language_notice import for_language_of
from tfmd.runtime.stages import Progress, Stage
from tfmd.runtime.stored import Place, StoredModel, expand_model_name, find_model
from tfmd.runtime.threads import limit_tensorflow, limited_blas
from tfmd.runtime.word_vectors import reopen_vectors
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.tasks import SINGLETONS
from tfmd.singletons.evidence import Evidence
from tfmd.singletons.features import Compose, Words, distinct_spans, neighbourhood_examples
from tfmd.singletons.settings import OWN_SINGLETONS, SingletonSettings

AUTOENCODER = "autoencoder"
_LAYERS = [
    f"scorer/{layer}/{kind}" for layer in ("hidden", "output") for kind in ("kernel", "bias")
]


def probabilities(weights: Arrays, settings: SingletonSettings, inputs: Arrays) -> NDArray[Any]:
    """`network.Perceptron` and a sigmoid, so that prediction needs no TensorFlow."""
    kernel, bias, top, top_bias = (weights[name] for name in _LAYERS)
    x = np.concatenate([inputs["vectors"], inputs["evidence"]], axis=1) @ kernel + bias
    x = np.tanh(x) if settings.singleton_model == "autoencoder" else np.maximum(x, 0)
    require_finite(logits := (x @ top + top_bias)[:, 0].astype(float))
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


class SingletonDetector(LaterStage):
    """A singleton model, as `load_singletons` makes it. It scores a document's own mentions."""

    def __init__(
        self, source: StoredModel, min_counted_score: float = 0.0, cached: VectorsFor | None = None
    ) -> None:
        """`cached` replaces the embedder."""
        super().__init__(source.require(SINGLETONS), min_counted_score)
        self.settings: SingletonSettings = self.description.settings
        self._cached = cached
        self._weights = read_arrays(source.folder / WEIGHTS)
        if self._weights.keys() != set(_LAYERS):
            raise TfmdError(f"{source.folder / WEIGHTS}: is another model's; copy the model again")

    def __call__(self, document: Document) -> Document:
        """Return a copy of the document whose mentions have a `singleton_probability`."""
        (scored,) = self.pipe([document])
        return scored

    def pipe(self, documents: Iterable[Document], progress: Progress = None) -> Iterator[Document]:
        """Do the same for each document, lazily and in order."""
        for document, vectors in self.with_vectors(map(with_spans_checked, documents), progress):
            by_span = self._by_span(document, vectors)
            counting = self.counted(document.mentions)
            if len(counting) < len(document.mentions):
                by_span |= self._by_span(replace(document, mentions=counting), vectors)
            if self.has_vectors(document):
                for mention in document.mentions:  # these are new, and a book has too many to copy
                    mention.extra[SINGLETON_PROBABILITY] = by_span[mention.span]
                yield document
            else:
                scored = [m.with_singleton_probability(by_span[m.span]) for m in document.mentions]
                yield replace(document, mentions=scored)

    def lead(
        self, documents: Iterable[Document], later: Sequence[Stage], progress: Progress
    ) -> Iterator[Document]:
        return self.pipe(documents, progress)

    def words(self, documents: list[Document]) -> Words:
        return Words.look_up(documents, self._word_vectors, self.projection)

    def _by_span(self, document: Document, vectors: Any) -> dict[Span, float]:
        settings = self.settings
        with limited_blas(self.model.options.threads):
            if settings.singleton_model == "context":
                evidence = Evidence(document, vectors, settings.evidence_words, settings.language)
                examples = evidence.examples()
            else:
                words, compose = self.words([document]), self._compose
                examples = iter([neighbourhood_examples([document], words, compose, settings)])
            blocks = (inputs for part in examples for inputs in part.blocks())
            values = [v for i in blocks for v in probabilities(self._weights, settings, i).tolist()]
        return dict(zip(distinct_spans(document), values, strict=True))

    @cached_property
    def encode(self) -> token_vectors.TokenVectors:
        if self.settings.singleton_model == "autoencoder":
            return _without_vectors
        if embedder := self.description.embedder:
            vectors = self._cached or contextual_vectors(self.description, self.model.options)
            return token_vectors.from_embedder(embedder, vectors, whole=self._cached is not None)
        return token_vectors.from_detector(self.detector)

    @cached_property
    def _word_vectors(self) -> WordVectors:
        return reopen_vectors(self.description.context_vectors, self.model.options)

    @cached_property
    def _compose(self) -> Compose:
        limit_tensorflow(self.model.options.threads)
        return load_composer(self.model.folder, self.projection.size)


def _without_vectors(documents: Iterable[Document], _: object, progress: Progress) -> Iterator[Any]:
    for document in documents:
        yield document, None
        if progress:
            progress(document.token_count)


@dataclass(frozen=True)
class DropSingletons(Stage):
    """Leaves out the mentions whose probability reaches `threshold`."""

    threshold: float
    from_chains: bool = False
    """Whether the document's chains are of these mentions, and so lose them too."""

    def __post_init__(self) -> None:
        if isinstance(self.threshold, bool) or not 0 <= self.threshold <= 1:
            raise TfmdError(
                f"singletons cannot be dropped at {self.threshold}; give a probability from 0 to 1"
            )

    def pipe(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            kept = [m for m in document.mentions if (m.singleton_probability or 0) < self.threshold]
            clusters = document.clusters
            if self.from_chains:
                dropped = {m.span for m in document.mentions} - {m.span for m in kept}
                clusters = document.clusters_among({s for c in clusters for s in c} - dropped)
            yield replace(document, mentions=kept, clusters=clusters)


def find_singleton_model(named: Place | None, detector: StoredModel) -> StoredModel:
    """The one that is named, else the detector's own, else a bundled one."""
    if not named and (own := own_singleton_model(detector)):
        return own
    place = expand_model_name(named) if named else bundled_with(SINGLETONS, detector.folder)
    found = find_model(place, detector.options, SINGLETONS)
    return for_language_of(detector, found.require(SINGLETONS))


def own_singleton_model(detector: StoredModel) -> StoredModel | None:
    """The bundled ones serve every English detector."""
    own = detector.folder / OWN_SINGLETONS
    has_one = detector.description.settings.language != ENGLISH and own.is_dir()
    return find_model(own, detector.options).require(SINGLETONS) if has_one else None


def load_composer(folder: Path, size: int) -> Compose:
    from tfmd.nn.network import assign
    from tfmd.singletons.network import RecursiveAutoencoder

    autoencoder, path = RecursiveAutoencoder(size, 0), folder / AUTOENCODER / WEIGHTS
    assign(autoencoder.named_weights(), read_arrays(path), path)
    return autoencoder.composer()
