"""Characters to tokens: for standoff annotations, UTF-16 tools and other tokenisations."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate, count, islice, pairwise

from tfmd.document.document import Document
from tfmd.document.mention import HEAD, Mention, Span
from tfmd.languages.tokenised import CharacterSpan

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def token_places(document: Document) -> list[CharacterSpan]:
    pairs = zip(document.token_starts, document.tokens, strict=True)
    return [(start, start + len(token)) for start, token in pairs]


def place_spans(
    document: Document, places: list[CharacterSpan]
) -> tuple[Document, list[Span | None]]:
    """Return each place's tokens, with the document's tokens cut wherever a place cuts one.

    White space at a place's ends is left off; a place with nothing else gives `None`.
    """
    document = _cut_tokens(document, sorted({edge for place in places for edge in place}))
    starts = document.token_starts
    ends = [start + len(token) for start, token in zip(starts, document.tokens, strict=True)]
    spans = ((bisect_right(ends, start), bisect_left(starts, end) - 1) for start, end in places)
    return document, [span if span[0] <= span[1] else None for span in spans]


def _cut_tokens(document: Document, cuts: list[int]) -> Document:
    text, tokens, starts = document.text or "", document.tokens, document.token_starts
    before = ((bisect_left(starts, cut) - 1, cut) for cut in cuts)
    if not any(token >= 0 and cut < starts[token] + len(tokens[token]) for token, cut in before):
        return document
    edges = [
        [start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]
        for start, end in token_places(document)
    ]
    firsts = list(accumulate((len(token_edges) - 1 for token_edges in edges), initial=0))
    remaining = iter(edges)
    sentences = [
        [
            text[a:b]
            for token_edges in islice(remaining, len(sentence))
            for a, b in pairwise(token_edges)
        ]
        for sentence in document.sentences
    ]
    starts = [start for token_edges in edges for start in token_edges[:-1]]
    moved = {span: (firsts[span[0]], firsts[span[1] + 1] - 1) for span in _spans(document)}
    return _annotated(replace(document, sentences=sentences, token_starts=starts), document, moved)


def on_common_tokens(gold: Document, predicted: Document) -> tuple[Document, Document]:
    """Put two tokenisations of the same `letters` onto gold's tokens, cut where need be."""
    gold = gold.with_text()
    characters = [  # where each letter is in gold's text
        place
        for start, token in zip(gold.token_starts, gold.tokens, strict=True)
        for place, character in zip(count(start), token)
        for _ in letters_of(character)
    ]
    firsts = list(accumulate((len(letters_of(token)) for token in predicted.tokens), initial=0))
    spans = [span for span in _spans(predicted) if firsts[span[0]] < firsts[span[1] + 1]]
    places = [(characters[firsts[a]], characters[firsts[b + 1] - 1] + 1) for a, b in spans]
    gold, placed = place_spans(gold, places)
    moved = {old: new for old, new in zip(spans, placed, strict=True) if new}
    return gold, _annotated(replace(gold, doc_key=predicted.doc_key), predicted, moved)


def letters(document: Document) -> str:
    """What two tokenisations of one text have in common."""
    return letters_of("".join(document.tokens))


def letters_of(text: str) -> str:
    return unicodedata.normalize("NFD", "".join(text.split()))


def _spans(document: Document) -> list[Span]:
    clustered = (span for cluster in document.clusters for span in cluster)
    heads = ((m.head, m.head) for m in document.mentions if m.head is not None)
    return sorted({mention.span for mention in document.mentions}.union(clustered, heads))


def _annotated(onto: Document, annotated: Document, moved: dict[Span, Span]) -> Document:
    clusters = type(annotated.clusters)(
        [moved[span] for span in cluster if span in moved] for cluster in annotated.clusters
    )
    return replace(onto, clusters=clusters, voices=None).with_mentions(
        _moved(mention, moved) for mention in annotated.mentions if mention.span in moved
    )


def _moved(mention: Mention, moved: dict[Span, Span]) -> Mention:
    span, head, extra = moved[mention.span], mention.head, mention.extra
    if head is not None:
        extra = extra | {HEAD: moved.get((head, head), span)[0]}
    return Mention(*span, score=mention.score, label=mention.label, extra=extra)


class Utf16:
    """Offsets as Java and JavaScript count them: a character above U+FFFF is two units."""

    def __init__(self, text: str) -> None:
        self._characters = [found.start() for found in _ASTRAL.finditer(text)]
        self._units = [place + earlier for earlier, place in enumerate(self._characters)]

    def units(self, character: int) -> int:
        return character + bisect_left(self._characters, character)

    def character(self, units: int) -> int:
        return units - bisect_left(self._units, units)
