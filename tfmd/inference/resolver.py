"""The Python interface of a coreference model: text in, a document with its chains out."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tfmd.decoding import Selection
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.inputs import ContextualVectors
from tfmd.features.passages import Passage, Passages
from tfmd.inference.annotator import VectorsFor
from tfmd.inference.detector import Detector, Input, Progress, as_documents, require_several
from tfmd.inference.linking import Linking, load_resolver_network, passage_featurizer
from tfmd.inference.opening import ModelSource, computed_vectors
from tfmd.inference.singletons import SingletonDetector
from tfmd.model_folder import ResolverDescription
from tfmd.settings import GOLD, CorefSettings, DownstreamSettings, VectorFile

log = logging.getLogger(__name__)

DETECTOR, SINGLETONS = "detector", "singletons"
"""Where in its folder a resolver keeps copies of the models that it needs."""


def source_selection(detector: ModelSource, settings: DownstreamSettings) -> Selection:
    ratio = settings.source_ratio or None
    return Selection.choose(detector.description.settings, settings.source_mode, ratio)


class Resolver(Detector):
    """Made by `load`. Its documents have `clusters`, and their mentions are the linked ones.

    With `given_mentions`, it links a document's own mentions and keeps them all.
    """

    def __init__(self, source: ModelSource, given_mentions: bool = False) -> None:
        description, settings = source.description, source.description.settings
        assert isinstance(description, ResolverDescription) and isinstance(settings, CorefSettings)
        if settings.mention_source == GOLD and not given_mentions:
            raise TfmdError(
                f"{source.folder}: was trained on gold mentions and finds none itself; give it "
                "annotated files with --given-mentions (in Python: given_mentions=True)"
            )
        moved = VectorFile(source.word_vectors)
        settings = replace(settings, context_embeddings=moved, head_embeddings=moved)
        if given_mentions:
            settings = replace(settings, mention_source=GOLD, select_mentions=False)
        self.description, self.selection = description, Selection.choose(settings)
        self._source, self._settings, self._given = source, settings, given_mentions
        self._vectors = _Latest(computed_vectors(source))
        self._steps: list[Any] = []
        if settings.detector:
            detector, shared = self._part(DETECTOR)
            self._steps.append(Detector(detector, source_selection(detector, settings), shared))
        if settings.singletons:
            self._steps.append(SingletonDetector(*self._part(SINGLETONS)))
        network = load_resolver_network(source.folder, description)
        self._linking = Linking(network, passage_featurizer(description, settings), settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return Resolver, (self._source, self._given)

    def _part(self, name: str) -> tuple[ModelSource, VectorsFor | None]:
        """One of its models, with our own vectors if it reads the same."""
        if not (self._source.folder / name).is_dir():
            raise TfmdError(f"{self._source.folder / name}: is missing; copy the model again")
        part = ModelSource.of(self._source.folder / name, self._source.embedder)
        part = replace(part, word_vectors=self._source.word_vectors)
        ours, theirs = self.description.embedder, part.description.embedder
        return part, self._vectors if ours and theirs and ours.matches(theirs) else None

    def pipe(self, texts: Iterable[Input], progress: Progress = None) -> Iterator[Document]:
        require_several(texts)
        return (self._resolved(document, progress) for document in as_documents(texts))

    def _resolved(self, document: Document, progress: Progress) -> Document:
        def prepared() -> Iterator[tuple[Passage, ContextualVectors | None]]:
            for passage in Passages(document, self._settings.passage_words):
                text = passage.document
                for step in self._steps:
                    text = step(text)
                yield replace(passage, document=text), self._vectors([text])
                if progress:
                    progress(text.token_count)

        resolution = self._linking.resolve(prepared())
        if not self._given:
            return resolution.on(document)
        spans = {mention.span for mention in document.mentions}
        lost = len(spans) - len(resolution.considered)
        if lost and self._settings.singleton_filter != "mentions":
            log.warning(
                "'%s': %d mentions cross passages and are not linked", document.doc_key, lost
            )
        alone = spans - {span for chain in resolution.chains for span in chain}
        clusters = sorted(resolution.chains + [[span] for span in alone])
        return replace(resolution.on(document, document.mentions), clusters=clusters)


class _Latest:
    """Embeds a passage once, for all the models that read it."""

    def __init__(self, compute: VectorsFor) -> None:
        self._compute = compute
        self._latest: tuple[object, ContextualVectors | None] = None, None

    def __call__(self, documents: Sequence[Document]) -> ContextualVectors | None:
        texts = [[tuple(sentence) for sentence in d.sentences] for d in documents]
        latest = self._latest  # another thread may replace it
        if latest[0] != texts:
            latest = self._latest = texts, self._compute(documents)
        return latest[1]
