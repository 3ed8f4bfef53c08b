"""The stage that links mentions into chains."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tfmd.detection.settings import GOLD
from tfmd.document import Document
from tfmd.features.inputs import ContextualVectors
from tfmd.resolvers.end_to_end.linking import Linking
from tfmd.resolvers.end_to_end.passages import Passage, Passages
from tfmd.resolvers.end_to_end.settings import EndToEndSettings
from tfmd.resolvers.upstream import UpstreamStages
from tfmd.runtime.contextual import VectorsFor, contextual_vectors
from tfmd.runtime.scoring import load_network
from tfmd.runtime.stages import Progress, Stage
from tfmd.runtime.stored import StoredModel

log = logging.getLogger(__name__)


class EndToEndResolver(Stage):
    """Gives documents `clusters`, and keeps the linked mentions, or all if they were given.

    A resolver that is fed by other models runs their stages on one passage at a time.
    """

    def __init__(self, model: StoredModel[EndToEndSettings]) -> None:
        self.model = model
        settings = self._settings = model.description.settings
        self._vectors = _Latest(contextual_vectors(model.description, model.options))
        self._feed = UpstreamStages(model, self._vectors)
        self._linking = Linking(load_network(model), model.description, model.options, settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return EndToEndResolver, (self.model,)

    def lead(
        self, documents: Iterable[Document], later: Sequence[Stage], progress: Progress
    ) -> Iterator[Document]:
        return (self._resolved(document, progress) for document in documents)

    def _resolved(self, document: Document, progress: Progress) -> Document:
        def prepared() -> Iterator[tuple[Passage, ContextualVectors | None]]:
            for passage in Passages(document, self._settings.passage_words):
                text = self._feed(passage.document)
                yield replace(passage, document=text), self._vectors([text])
                if progress:
                    progress(text.token_count)

        resolution = self._linking.resolve(prepared())
        if self._settings.mention_source != GOLD:
            return resolution.on(document)
        spans = {mention.span for mention in document.mentions}
        lost = len(spans) - len(resolution.considered)
        if lost and self._settings.singleton_filter != "mentions":
            log.warning(
                "'%s': %d mentions cross passages and are not linked", document.doc_key, lost
            )
        return resolution.on_all_mentions(document)


first_stage = EndToEndResolver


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
