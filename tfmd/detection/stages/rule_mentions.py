"""The rule-based mentions of Lee et al. (2013), as CoreNLP finds them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tfmd.document import Document, Mention
from tfmd.io.storage import value_digest
from tfmd.models.identities import Provenance
from tfmd.runtime.corenlp.jars import NAME
from tfmd.runtime.corenlp.requests import analyse
from tfmd.runtime.stages import Progress, Stage

RULES_IDENTITY = Provenance(f"the rules of {NAME}", value_digest(NAME))


class RuleMentions(Stage):
    def __init__(self, cache: Path | None = None) -> None:
        self._cache = cache

    def lead(
        self, documents: Iterable[Document], later: Sequence[Stage], progress: Progress
    ) -> Iterator[Document]:
        return self.pipe(documents)

    def pipe(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            spans = analyse(document, None, self._cache).mentions
            yield document.with_mentions(Mention(*span) for span in spans)
