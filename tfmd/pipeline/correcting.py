"""The stage that applies a user's corrections."""

import logging
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from tfmd.corrections.applying import Corrections, Corrector
from tfmd.document import Document
from tfmd.pipeline.arguments import require_place
from tfmd.runtime.stages import Stage

log = logging.getLogger(__name__)


class Correct(Stage):
    """It says each thing once, and nothing of a line that has matched in an earlier call."""

    def __init__(self, corrections: Corrections, min_counted_score: float = 0.0) -> None:
        """Mentions below `min_counted_score` stay out of the chains, as the linker left them."""
        self.corrector, self._said = Corrector(corrections), set[str]()
        self._min_counted_score = min_counted_score

    def counting_from(self, score: float) -> "Correct":
        other = copy(self)
        other._min_counted_score = score
        return other

    def pipe(self, documents: Iterable[Document]) -> Iterator[Document]:
        yield from map(self.corrected, documents)
        for notice in self.corrector.notices():
            if notice not in self._said:
                self._said.add(notice)
                log.warning("%s", notice)

    def corrected(self, document: Document) -> Document:
        sure = {m.span for m in document.mentions if (m.score or 1) >= self._min_counted_score}
        unsure = [mention for mention in document.mentions if mention.span not in sure]
        if not unsure:
            return self.corrector.apply(document)
        counted = [mention for mention in document.mentions if mention.span in sure]
        corrected = self.corrector.apply(
            replace(document, mentions=counted, clusters=document.clusters_among(sure))
        )
        clusters = sorted([*corrected.clusters, *([span] for span in {m.span for m in unsure})])
        return replace(corrected, clusters=clusters).with_mentions(corrected.mentions + unsure)


def as_corrections(given: Any) -> Corrections | None:
    """A caller gives a path, or what was read from one."""
    if given is None or isinstance(given, Corrections):
        return given
    require_place("corrections", given)
    return Corrections.read(given)
