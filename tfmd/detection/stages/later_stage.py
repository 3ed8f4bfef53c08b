"""What the stages share that read a detector's token vectors."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import Any, Self

from tfmd.detection.stages.token_vectors import Encoded, TokenVectors, from_detector
from tfmd.document import Document, Mention
from tfmd.errors import TfmdError
from tfmd.features.projection import Projection
from tfmd.runtime.stages import Progress, Stage
from tfmd.runtime.stored import StoredModel, find_model, token_model_of
from tfmd.settings.tasks import TASKS


class LaterStage(Stage):
    def __init__(self, model: StoredModel, min_counted_score: float) -> None:
        """Mentions below `min_counted_score` get their results too, but bear on no other's."""
        self.model, self._min_counted_score = model, min_counted_score
        self.description: Any = model.description
        self.projection = Projection.read(model.folder)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self._min_counted_score)

    def counting_from(self, score: float) -> Self:
        """A stage with another `min_counted_score`, and the same weights in memory."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _min_counted_score=score)
        return other

    def projection_for(self, detector: StoredModel) -> Projection | None:
        wanted = self.description.tokens_from
        return self.projection if wanted and wanted.digest == detector.identity.digest else None

    def has_vectors(self, document: Document) -> bool:
        return id(self) in (document.stage_vectors or {})

    def with_vectors(self, documents: Iterable[Document], progress: Progress) -> Encoded:
        """Each with its token vectors: the pipeline's, or else from a pass of our own."""
        for is_shared, run in groupby(documents, self.has_vectors):
            if is_shared:
                yield from ((document, self.token_vectors(document)) for document in run)
            else:
                yield from self.encode(run, self.projection, progress)

    def counted(self, mentions: Iterable[Mention]) -> list[Mention]:
        return [m for m in mentions if (m.score or 1) >= self._min_counted_score]

    @cached_property
    def encode(self) -> TokenVectors:
        return from_detector(self.detector)

    @cached_property
    def detector(self) -> StoredModel:
        """The one whose token vectors it was trained to read."""
        folder, place = self.model.folder, self.description.settings.token_model
        detector = find_model(token_model_of(folder, place), self.model.options)
        if not self.projection_for(detector):
            raise TfmdError(
                f"{detector.folder}: is no longer the model that {folder} was trained to read; "
                f"restore it, or train the {TASKS[self.model.task].model_noun} again"
            )
        return detector


def with_spans_checked(document: Document) -> Document:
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
