"""Gets documents ready to have their entities or quotations listed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from tfmd.corrections.applying import Corrections, Corrector
from tfmd.detection.stages.keep_types import KeepTypes, note_absent_types, parse_types
from tfmd.document import Document, Entity
from tfmd.errors import TfmdError
from tfmd.models.description import Description
from tfmd.pipeline.correcting import as_corrections
from tfmd.pipeline.detector import Detector
from tfmd.pipeline.loading import load
from tfmd.runtime.stored import Place
from tfmd.settings.typed import CommonSettings

_OF_VOICES = ("narrator", "speaker_model")


@dataclass
class EntityListing:
    """A document that has chains keeps them. Any other gets its mentions and chains predicted."""

    model: Place | None
    linker: Place | None
    loading: dict[str, Any]
    types: str | None = None
    fewest_mentions: int = 1
    only_named: bool = False
    needs_voices: bool = False
    _seen: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.fewest_mentions < 1:
            raise TfmdError(f"--min-mentions cannot be {self.fewest_mentions}; make it 1 or more")
        self._types = set() if self.types is None else set(parse_types(self.types))
        self.loading = dict(self.loading)
        self.corrections = as_corrections(self.loading.pop("corrections", None)) or Corrections("")
        self._corrector = Corrector(self.corrections)

    def process(
        self, documents: Iterable[Document], progress: Callable[[int], object]
    ) -> Iterator[Document]:
        for document in map(self._corrector.apply, self._linked(documents, progress)):
            self._seen |= document.labels
            yield document

    def _linked(
        self, documents: Iterable[Document], progress: Callable[[int], object]
    ) -> Iterator[Document]:
        for is_linked, run in groupby(documents, self._keeps_chains):
            if not is_linked:
                yield from self._detector.pipe(run, progress)
                continue
            for document in run:
                self._seen |= document.labels
                yield self._with_kinds(document)
                progress(document.token_count)

    def wants(self, entity: Entity) -> bool:
        is_of_type = not self._types or entity.label in self._types
        return (
            is_of_type
            and (entity.is_named or not self.only_named)
            and len(entity.mentions) >= self.fewest_mentions
        )

    @property
    def description(self) -> Description:
        """The default model is English, and is opened only if a document needs it."""
        return self._detector.description if self.model else Description(CommonSettings())

    def finish(self) -> None:
        note_absent_types(self._types, self._seen)
        self._corrector.report()

    def _keeps_chains(self, document: Document) -> bool:
        is_asked = self.model or self.linker or any(map(self.loading.get, _OF_VOICES))
        is_linked = document.voices if self.needs_voices else document.chains or document.voices
        return not is_asked and bool(is_linked) and document.has_own_chains

    def _with_kinds(self, document: Document) -> Document:
        if all(mention.kind for mention in document.mentions):
            return document
        return replace(self._of_given(document), clusters=document.clusters, voices=document.voices)

    @cached_property
    def _of_given(self) -> Detector:
        return load(chains=True, given_mentions=True, checks_language=False)

    @cached_property
    def _detector(self) -> Detector:
        detector = load(
            self.model, chains=self.linker or True, checks_language=False, **self.loading
        )
        labels = detector.description.labels
        if (types := self._types - self.corrections.types) and not self._seen:
            KeepTypes.among(sorted(types), labels, self.model or "the default model")
        self._seen.update(labels)
        return detector
