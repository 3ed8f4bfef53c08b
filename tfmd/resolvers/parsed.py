"""What the resolvers that read CoreNLP's trees share. Each takes a whole document at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfmd.corpora.reading import Corpus
from tfmd.detection.settings import GOLD, RULES
from tfmd.document import Document, Mention, Span
from tfmd.io.progress import progress_bar
from tfmd.metrics.evaluation import Evaluation, Request
from tfmd.resolvers.resolution import Resolution, scored
from tfmd.resolvers.settings import ParsedSettings
from tfmd.resolvers.upstream import UpstreamStages, inputs_for_scoring
from tfmd.runtime.corenlp.requests import Analysis, analyse, require_size
from tfmd.runtime.stages import Progress, Stage
from tfmd.runtime.stored import StoredModel

Resolve = Callable[[Document], Resolution]
Open = Callable[[StoredModel, Any, Path | None], Resolve]
"""From a model, today's settings and the folder of CoreNLP's answers."""


@dataclass(frozen=True)
class Parsed:
    document: Document
    analysis: Analysis
    mentions: list[Mention]
    """Those to link: by their start, the longer first, and after any filter on mentions."""
    doubtful: set[Span]
    """No two of these may be linked."""


def parse(document: Document, settings: ParsedSettings, cache: Path | None) -> Parsed:
    given = {mention.span: mention for mention in document.mentions}
    analysis = analyse(document, None if settings.mention_source == RULES else given, cache)
    doubtful = {
        span
        for span, facts in analysis.mentions.items()
        if 1 - (given[span].singleton_probability or 0) < settings.likely_singleton_below
        and (settings.filter_names or not facts.is_name)
    }
    dropped = doubtful if settings.singleton_filter == "mentions" else set()
    spans = sorted(analysis.mentions.keys() - dropped, key=lambda span: (span[0], -span[1]))
    pairs = doubtful if settings.singleton_filter == "pairs" else set()
    return Parsed(document, analysis, [given[span] for span in spans], pairs)


def evaluate_parsed(
    opening: Open, model: StoredModel, settings: ParsedSettings, corpus: Corpus, request: Request
) -> Evaluation:
    given, context = inputs_for_scoring(corpus.documents, settings, model.options, request.encoding)
    resolve = opening(model, settings, settings.corenlp_cache)
    progress = progress_bar(given, "Resolving", unit=" documents", delay=5)
    return scored(corpus, list(map(resolve, progress)), context)


class ParsedResolver(Stage):
    """Gives documents `clusters`, and keeps the linked mentions, or all if they were given."""

    def __init__(self, opening: Open, model: StoredModel) -> None:
        self.model, self._opening = model, opening
        self._settings = model.description.settings
        self._feed, self._resolve = UpstreamStages(model), opening(model, self._settings, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return ParsedResolver, (self._opening, self.model)

    def lead(
        self, documents: Iterable[Document], later: Sequence[Stage], progress: Progress
    ) -> Iterator[Document]:
        for document in documents:
            require_size(document)  # before a detector has read it all
            resolution = self._resolve(self._feed(document))
            if progress:
                progress(document.token_count)
            if self._settings.mention_source == GOLD:
                yield resolution.on_all_mentions(document)
            else:
                yield resolution.on(document)
