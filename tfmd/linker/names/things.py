"""The names of things, and what keeps two of them apart."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tfmd.document.mention import KINDS, NAME
from tfmd.languages.english.names import is_only_address
from tfmd.languages.english.phrases import before_clause
from tfmd.languages.lists import lists_of
from tfmd.linker.links.table import Links, MentionTable
from tfmd.linker.names.bearers import Bearer

_NUMBER = re.compile(r"\d+(\.\d+)*[a-z]?|[IVX]{2,5}|[A-Z]\d*")


class Label(NamedTuple):
    """The stems of a name's capitalised words, and the number that ends it."""

    words: frozenset[str]
    number: str = ""
    initials: str = ""

    def differs_in_number(self, other: "Label") -> bool:
        is_alike = self.number and other.number and not self.words.isdisjoint(other.words)
        return bool(is_alike) and self.number != other.number

    def is_like(self, other: "Label") -> bool:
        if self.differs_in_number(other):
            return False
        is_short_for = self.initials in other.words or other.initials in self.words
        return is_short_for or self.words <= other.words or other.words <= self.words

    def clashes(self, other: "Label") -> bool:
        """Names with no word in common may be one thing's, as `Britain` and `the UK` are."""
        return not self.is_like(other) and not self.words.isdisjoint(other.words)


def label_of(table: MentionTable, row: int) -> Label | None:
    """For a name, and for any other phrase with a number, as in `group 2`."""
    (start, end), head = table.mentions[row].span, int(table.head[row])
    span, lists = table.text[start : end + 1], lists_of(table.language)
    span = span[: before_clause(span, head - start)]
    is_numbered = len(span) > 1 and _NUMBER.fullmatch(span[-1]) and span[-2].isalpha()
    number = span[-1] if is_numbered and span[-2].lower() not in lists.function_words else ""
    words = []
    if table.kind[row] == KINDS.index(NAME) and not table.is_coordinated[row]:
        own = span[: span.index(",")] if "," in span else span
        words = [w for w in own if w[:1].isupper() and w.lower() not in lists.function_words]
    if number and span[-2] not in words:
        words.append(span[-2])
    stems = frozenset(lists.stem(word) for word in words if word != number)
    initials = "".join(word[0].lower() for word in words) * (len(words) > 1)
    return Label(stems, number, initials) if stems else None


def find_things(table: MentionTable, links: Links, rows: Iterable[int]) -> list[Bearer]:
    """Names of one wording, unless the network mostly keeps them apart, as with `Monday`."""
    by_wording = defaultdict(list)
    for row in rows:
        start, end = table.mentions[row].span
        if not is_only_address(table.text[start : end + 1]):
            by_wording[table.wording[row]].append(row)
    is_old = links.probabilities.sum(axis=1)
    repeated = (rows for rows in by_wording.values() if len(rows) > 1)
    return [
        Bearer(rows)
        for rows in repeated
        if np.mean(is_old[rows[1:]]) > 0.5 or _is_distinctive(table, rows[0])
    ]


def _is_distinctive(table: MentionTable, row: int) -> bool:
    label = label_of(table, row)
    return bool(label and len(label.words) > 1) and table.mentions[row].label != "time"
