"""The stage that links mentions into chains, and gives quotations their speakers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from tfmd.detection.stages.later_stage import with_spans_checked
from tfmd.document import Document
from tfmd.linker.links.groups import with_groups
from tfmd.linker.links.link_scores import LINK_SCORES, LinkScores
from tfmd.linker.scenes import SceneReader
from tfmd.linker.speakers.assign import with_voices
from tfmd.linker.speakers.ranker import Ranker
from tfmd.models.names import DEFAULT_MODEL, bundled_with
from tfmd.runtime.stages import Progress, Stage
from tfmd.runtime.stored import StoredModel, find_model
from tfmd.runtime.threads import limited_blas
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.tasks import CHAINS, SPEAKERS


class Linker(SceneReader):
    """Every mention gets into one of the document's `clusters`, if need be alone."""

    def __init__(
        self,
        model: StoredModel,
        min_counted_score: float = 0.0,
        narrator: str | None = None,
        speaker_model: StoredModel | None = None,
    ) -> None:
        super().__init__(model, min_counted_score, narrator)
        self.speaker_model = speaker_model and speaker_model.require(SPEAKERS)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self._min_counted_score, self.narrator, self.speaker_model)

    def told_by(self, narrator: str | None) -> "Linker":
        """A stage for another narrator, with the same weights in memory."""
        if narrator == self.narrator:
            return self
        other = object.__new__(type(self))
        vars(other).update(vars(self), narrator=narrator)
        return other

    @cached_property
    def ranker(self) -> Ranker | None:
        own = find_model(bundled_with(SPEAKERS, self.model.folder), task=SPEAKERS)
        return ranker_for(self.description.settings.language, self.speaker_model or own)

    @cached_property
    def link_scores(self) -> LinkScores:
        """A linker that had no dev set has the default linker's calibration."""
        is_own = (self.model.folder / LINK_SCORES).exists()
        model = self.model if is_own else find_model(DEFAULT_MODEL, task=CHAINS)
        return LinkScores.read(model.folder)

    def pipe(self, documents: Iterable[Document], progress: Progress = None) -> Iterator[Document]:
        is_english = self.description.settings.language == ENGLISH
        for linked in self._linked(documents, progress):
            yield with_groups(linked, self.counted(linked.mentions)) if is_english else linked

    def _linked(self, documents: Iterable[Document], progress: Progress) -> Iterator[Document]:
        for document, scene in self.scenes(documents, progress):
            with limited_blas(1):
                linked = with_voices(document, scene, self.ranker, self.narrator)
                self.link_scores.give(linked, scene.table, scene.links)
            del scene  # a book's is large, and the reader of the result may take long
            yield linked

    def lead(
        self, documents: Iterable[Document], later: Sequence[Stage], progress: Progress
    ) -> Iterator[Document]:
        """The mentions are given, so it adds none."""
        return self._linked(map(with_spans_checked, documents), progress)


def ranker_for(language: str, named: StoredModel | None = None) -> Ranker | None:
    """Its evidence rests on English word lists."""
    is_english = language == ENGLISH
    return Ranker.of(named or find_model(DEFAULT_MODEL, task=SPEAKERS)) if is_english else None
