"""The stage that finds mentions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tfmd.detection.candidates import SpanScoring
from tfmd.detection.decoding import Selection, decode
from tfmd.document import Document
from tfmd.runtime.scoring import Runner, open_runner
from tfmd.runtime.stages import Progress, Stage
from tfmd.runtime.stored import StoredModel


class MentionFinder(Stage):
    def __init__(
        self, model: StoredModel, selection: Selection, runner: Runner | None = None
    ) -> None:
        self.model, self.selection = model, selection
        self.runner = runner or open_runner(model)

    def __reduce__(self) -> tuple[Any, ...]:
        return MentionFinder, (self.model, self.selection)

    def lead(
        self, documents: Iterable[Document], later: Sequence[Stage], progress: Progress
    ) -> Iterator[Document]:
        """A document's annotated mentions become its `gold`."""
        wanted = {id(stage): p for stage in later if (p := stage.projection_for(self.model))}
        selection, labels = self.selection, self.model.description.labels
        scoring = SpanScoring(self.runner, selection.floor, list(wanted.values()))
        for document, candidates in scoring.in_parts(documents, progress):
            annotated = [mention for mention in document.mentions if mention.score is None]
            yield replace(
                decode(document, candidates, selection, labels).with_input_clusters(),
                gold=annotated or document.gold,
                stage_vectors=dict(zip(wanted, candidates.token_vectors, strict=True)) or None,
            )
