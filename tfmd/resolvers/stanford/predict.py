"""The stage that runs one of CoreNLP's systems."""

from functools import partial
from pathlib import Path

from tfmd.document import Document
from tfmd.resolvers.parsed import ParsedResolver, Resolve, parse
from tfmd.resolvers.resolution import Resolution
from tfmd.resolvers.stanford.settings import StanfordSettings
from tfmd.runtime.corenlp.requests import link
from tfmd.runtime.stored import StoredModel


def open_system(model: StoredModel, settings: StanfordSettings, cache: Path | None) -> Resolve:
    def resolve(document: Document) -> Resolution:
        mentions, doubtful = document.mentions, set()
        if settings.singletons:  # a filter must know the names
            parsed = parse(document, settings, cache)
            mentions, doubtful = parsed.mentions, parsed.doubtful
        spans = [mention.span for mention in mentions]
        if settings.corenlp_system == "mentions":
            return Resolution([[span] for span in sorted(spans)], mentions)
        return Resolution(link(settings.corenlp_system, document, spans, doubtful), mentions)

    return resolve


first_stage = partial(ParsedResolver, open_system)
