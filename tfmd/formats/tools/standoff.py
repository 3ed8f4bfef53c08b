"""Annotations that point into a text by character, as annotation tools keep them."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tfmd.document import Document, Mention, Span
from tfmd.document.offsets import Utf16, letters_of, place_spans
from tfmd.errors import TfmdError
from tfmd.formats.source import Source

NO_LABEL = "Mention"
"""The type of a mention without a label, in tools that require one."""
_OTHER_NAMES = ("", "alias", "ana", "anaphoric", "appos", "cata", "disc", "pred")  # mostly GUM's


@dataclass(frozen=True)
class Mark:
    name: str
    """What links call it. Marks with one name are one span with several labels."""
    start: int
    end: int
    label: str | None
    score: float | None = None


class QuotedText:
    """Checks offsets against the words that an annotation quotes."""

    def __init__(self, text: str) -> None:
        self.text = text
        breaks = [found.start() - n for n, found in enumerate(re.finditer("\r\n", text))]
        self._countings: list[Callable[[int], int]] = [
            lambda edge: edge,
            lambda edge: edge + bisect_left(breaks, edge),  # the text got its \r\n later
            lambda edge: edge - 1,  # its byte order mark was counted
            Utf16(text).character,
            lambda edge: edge + bisect_right(self._accents, edge),  # it was decomposed later
        ]

    @cached_property
    def spells_line_breaks(self) -> bool:
        """Whether it holds a backslash before an n."""
        return "\\n" in self.text

    @cached_property
    def _accents(self) -> list[int]:
        """How many other characters stand before each combining one."""
        places = (n for n, character in enumerate(self.text) if unicodedata.combining(character))
        return [place - earlier for earlier, place in enumerate(places)]

    def locate(self, edges: list[int], quoted: str | None) -> list[int]:
        """`edges` are starts and ends by turns. They are recounted only if the quote proves it."""
        if any(start > end for start, end in zip(edges[::2], edges[1::2], strict=True)):
            raise TfmdError(f"the offsets {edges} go backwards; put them in order")
        wanted = letters_of(quoted or "")
        for counting in self._countings if wanted else self._countings[:1]:
            moved = [counting(edge) for edge in edges]
            covered = "".join(self.text[a:b] for a, b in zip(moved[::2], moved[1::2], strict=True))
            inside = min(moved) >= 0 and max(moved) <= len(self.text)
            if inside and wanted in ("", letters_of(covered)):
                return moved
        there = f"are {self.text[edges[0] : edges[-1]][:40]!r}, not {(quoted or '')[:40]!r}"
        if min(edges) < 0 or max(edges) > len(self.text):
            there = f"are outside the text's {len(self.text)}"
        raise TfmdError(
            f"characters {edges[0]}-{edges[-1]} {there}; restore the text that was annotated, "
            "or mend the offsets"
        )


def annotate(
    source: Source,
    document: Document,
    marks: Sequence[Mark],
    links: Iterable[Sequence[str]],
    ends: Sequence[Mark] = (),
) -> Document:
    """Give a document with text its mentions. Each link names marks or `ends` that corefer.

    An end is a mention only where no earlier mark has its span.
    """
    every = [*marks, *ends]
    document, spans = place_spans(document, [(mark.start, mark.end) for mark in every])
    source.left_out["annotations of white space alone"] += spans.count(None)
    named = {mark.name: span for mark, span in zip(every, spans, strict=True) if span}
    mentions = []
    neighbours: dict[Span, list[Span]] = {}
    for number, (mark, span) in enumerate(zip(every, spans, strict=True)):
        if span and (number < len(marks) or span not in neighbours):
            label = None if mark.label == NO_LABEL else mark.label
            mentions.append(Mention(*span, score=mark.score, label=label))
            neighbours[span] = []
    for link in links:
        known = [named[name] for name in link if name in named]
        source.left_out["links to what is no mention"] += len(known) < len(link)
        for span in known[1:]:
            neighbours[span].append(known[0])
            neighbours[known[0]].append(span)
    document.clusters = _connected(neighbours)
    return source.with_mentions(document, mentions)


def is_coreference(relation: str) -> bool:
    """Whether a relation's name is one that tools and corpora use for "the same entity"."""
    name = relation.lower()
    return name.startswith(("coref", "equiv", "ident")) or name in _OTHER_NAMES


def _connected(neighbours: dict[Span, list[Span]]) -> list[list[Span]]:
    clusters, seen = [], set()
    for first in sorted(neighbours):
        cluster, waiting = [], [first]
        while waiting:
            if (span := waiting.pop()) not in seen:
                seen.add(span)
                cluster.append(span)
                waiting += neighbours[span]
        if cluster:
            clusters.append(sorted(cluster))
    return clusters
