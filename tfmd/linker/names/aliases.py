"""The names that a text itself gives as one: by `known as`, or as an acronym in brackets."""

import re
from collections.abc import Iterator

import numpy as np

from tfmd.document.mention import KINDS, NAME
from tfmd.linker.links.table import MentionTable

_ADVERBS = r"((also|better|best|formerly|later|now|usually|commonly|otherwise|always|often) )*"
_STATEMENT = re.compile(
    rf"[,(] (((who|which) (is|was) )?{_ADVERBS}(known( to( \w+){{1,3}})? as|nicknamed|dubbed|alias"
    rf"|aka|a\.k\.a\.?|née)|(who|which) (is|was) {_ADVERBS}called"
    rf"|(whom|which)( \w+){{1,3}} (call|calls|called|knew as))( [\"“'‘])?( the)?"
)
_FURTHEST = 16  # tokens from one name's head to the other name


def stated_aliases(table: MentionTable) -> Iterator[tuple[int, int]]:
    """Pairs of rows."""
    names = np.flatnonzero((table.kind == KINDS.index(NAME)) & (table.is_coordinated == 0))
    names = names[np.argsort(table.head[names], kind="stable")].tolist()
    for index, alias in enumerate(names):
        start = int(table.spans[alias, 0])
        for named in reversed(names[max(0, index - 4) : index]):
            head, first = int(table.head[named]), int(table.spans[named, 0])
            if not 0 < start - head <= _FURTHEST:
                continue
            opening = next((p for p in range(head, start) if table.text[p] in ",("), start)
            between = " ".join(table.text[opening:start]).lower()
            words = table.text[first:opening]
            is_acronym = between == "(" and _abbreviates(table.text[start], words)
            is_whole = table.spans[named, 1] >= opening - 1
            if is_whole and (is_acronym or _STATEMENT.fullmatch(between)):
                yield named, alias
                break


def _abbreviates(acronym: str, words: list[str]) -> bool:
    """Its letters begin the words, in order. A word may be left out, as `of` often is."""
    letters = [letter for letter in acronym if letter.isupper()]
    initials = iter(word[0].upper() for word in words)
    return len(letters) > 1 and all(letter in initials for letter in letters)
