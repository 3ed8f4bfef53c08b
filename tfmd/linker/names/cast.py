"""Settles the names of a whole document."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document.mention import KINDS, NAME
from tfmd.languages.english.names import is_office, short_title
from tfmd.linker.links.table import Links, MentionTable
from tfmd.linker.names.aliases import stated_aliases
from tfmd.linker.names.bearers import Bearer
from tfmd.linker.names.forms import find_forms
from tfmd.linker.names.people import find_people
from tfmd.linker.names.things import find_things
from tfmd.linker.voices.turns import Turn
from tfmd.settings.language_codes import ENGLISH


def find_bearers(
    table: MentionTable, links: Links, evidence: NDArray[Any], turns: Sequence[Turn]
) -> list[Bearer]:
    """`evidence` is each mention's for he, she, it and they."""
    named = np.flatnonzero(table.kind == KINDS.index(NAME)).tolist()
    if table.language != ENGLISH:  # the parts of people's names are not known
        return find_things(table, links, named)
    people = find_people(find_forms(table, links, evidence, turns), table.spans[:, 0])
    _add_titles_alone(table, people)
    taken = {row for person in people for row in person.rows}
    others = [row for row in named if row not in taken]
    return _with_aliases(table, people + find_things(table, links, others), others)


def _add_titles_alone(table: MentionTable, people: list[Bearer]) -> None:
    """`the Colonel` is the colonel who was last named, or else the next, but no passing one."""
    holders: dict[str, list[tuple[int, Bearer]]] = defaultdict(list)
    for person in people:
        for title in {name.title for name in person.names if is_office(name.title)}:
            holders[title] += [(int(table.spans[row, 0]), person) for row in person.rows]
    for uses in holders.values():
        uses[:] = sorted((u for u in uses if 10 * len(u[1].rows) > len(uses)), key=itemgetter(0))
    taken = {row for person in people for row in person.rows}
    for row in np.flatnonzero(table.head == table.spans[:, 1]).tolist() if holders else ():
        start, end = table.mentions[row].span
        is_bare = start == end or (start + 1 == end and table.text[start].lower() == "the")
        uses = holders.get(short_title(table.text[end].lower()), [])
        if uses and is_bare and table.text[end].istitle() and row not in taken:
            uses[max(0, bisect_left(uses, start, key=itemgetter(0)) - 1)][1].rows.append(row)


def _with_aliases(table: MentionTable, bearers: list[Bearer], others: list[int]) -> list[Bearer]:
    bearer_of = {row: bearer for bearer in bearers for row in bearer.rows}
    loose = defaultdict(list)
    for row in (row for row in others if row not in bearer_of):
        loose[table.wording[row]].append(row)
    joined: set[Bearer] = set()
    for pair in stated_aliases(table):
        for row in (row for row in pair if row not in bearer_of):
            bearers.append(Bearer(loose.pop(table.wording[row], [row])))
            bearer_of |= dict.fromkeys(bearers[-1].rows, bearers[-1])
        named, alias = (bearer_of[row] for row in pair)
        if named is not alias and not (named.speaker and alias.speaker):
            named.take(alias)
            bearer_of |= dict.fromkeys(alias.rows, named)
            joined.add(alias)
    return [bearer for bearer in bearers if bearer not in joined]
