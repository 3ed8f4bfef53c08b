"""Gets documents ready to have their entities or quotations listed."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from tfmd.across.joining import SharedEntity, entities_across
from tfmd.corrections.applying import Corrections, Corrector
from tfmd.detection.stages.keep_types import KeepTypes, note_absent_types, parse_types
from tfmd.document import Document, Entity
from tfmd.errors import TfmdError
from tfmd.models.description import Description
from tfmd.models.names import DEFAULT_MODEL
from tfmd.pipeline.correcting import as_corrections
from tfmd.pipeline.detector import Detector
from tfmd.pipeline.loading import load
from tfmd.runtime.stored import Place
from tfmd.settings.typed import CommonSettings

log = logging.getLogger(__name__)

_ANEW = f"--model {DEFAULT_MODEL} predicts mentions and chains anew"
_OF_VOICES = ("narrator", "speaker_model")


@dataclass
class EntityListing:
    """An annotated document keeps its entities. Any other gets them predicted."""

    model: Place | None
    linker: Place | None
    loading: dict[str, Any]
    types: str | None = None
    fewest_mentions: int = 1
    only_named: bool = False
    needs_voices: bool = False
    _seen: set[str] = field(default_factory=set)
    _near: Counter[str] = field(default_factory=Counter)
    """The types of the entities that were left out although a mention has a wanted one."""
    _unlinked: int = 0

    def __post_init__(self) -> None:
        if self.fewest_mentions < 1:
            raise TfmdError(f"--min-mentions cannot be {self.fewest_mentions}; make it 1 or more")
        self.wanted_types = set() if self.types is None else set(parse_types(self.types))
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
                self._unlinked += not (document.chains or document.voices)
                yield self._with_kinds(document)
                progress(document.token_count)

    def wants(self, entity: Entity) -> bool:
        is_of_type = not self.wanted_types or entity.label in self.wanted_types
        is_wanted = (entity.is_named or not self.only_named) and (
            len(entity.mentions) >= self.fewest_mentions
        )
        if (
            is_wanted
            and not is_of_type
            and any(m.label in self.wanted_types for m in entity.mentions)
        ):
            self._near[str(entity.label)] += 1
        return is_wanted and is_of_type

    def across(self, documents: Iterable[Document]) -> list[tuple[int, SharedEntity]]:
        """They are numbered before any is left out, so that a network has the same numbers."""
        return [
            (number, entity)
            for number, entity in enumerate(entities_across(documents, self.corrections))
            if (not self.wanted_types or entity.label in self.wanted_types)
            and entity.mentions >= self.fewest_mentions
        ]

    @property
    def description(self) -> Description:
        """The default model is English, and is opened only if a document needs it."""
        return self._detector.description if self.model else Description(CommonSettings())

    def finish(self) -> None:
        note_absent_types(self.wanted_types, self._seen)
        self._corrector.report()
        if self._near:
            log.warning(
                "left out entities of another type that have a mention of a wanted one: %s; "
                "--types %s lists them too",
                f"{self._near.total():,}",
                ",".join(
                    [*sorted(self.wanted_types), *(label for label, _ in self._near.most_common())]
                ),
            )
        if self._unlinked:
            log.warning(
                "documents whose mentions are all singletons: %s; %s", f"{self._unlinked:,}", _ANEW
            )

    def _keeps_chains(self, document: Document) -> bool:
        if self.model or self.linker or any(map(self.loading.get, _OF_VOICES)):
            return False
        if self.needs_voices or document.voices or not document.mentions:
            return bool(document.voices) and document.has_own_chains
        is_gold = document.clusters and all(m.score is None for m in document.mentions)
        if not (document.has_own_chains and (document.chains or is_gold)):
            raise TfmdError(
                f"'{document.doc_key}' has mentions that are not linked, and may be a detector's; "
                f"{_ANEW}, and tfmd predict --given-mentions --chains links these"
            )
        return True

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
        if (types := self.wanted_types - self.corrections.types) and not self._seen:
            KeepTypes.among(sorted(types), labels, self.model or "the default model")
        self._seen.update(labels)
        return detector
