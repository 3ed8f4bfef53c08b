"""The part that a mention plays in its clause, as far as the words beside it show."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tfmd.document.entities import is_person
from tfmd.document.mention import KINDS, NAME
from tfmd.languages.english.agreement import HE, SHE, I
from tfmd.languages.english.speech import FORMS_OF_ADDRESS
from tfmd.linker.links.table import Links, MentionTable
from tfmd.linker.tokens import Integers


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SUBJECT_PRONOUNS = _words("he she it i they we")
_BEFORE_SUBJECTS = _words(
    "and but then when while as that which what so for if though although because until till after "
    "before now here there presently suddenly last once yet whereupon where how"
)
_POSSESSIVES = _words("'s ’s")
_BEFORE_CALLS = _words("oh o ah dear dearest my no yes well why now hello hi thanks morning night")
_ARTICLES = _words("the a an this that his her their our your some one")
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Clauses:
    """The flags have a row for each mention, as the table has."""

    is_person: Flags
    is_subject: Flags
    is_call: Flags
    """Whether it is set off as a call to someone is: `Come, Ada, and eat`."""
    in_order: Integers
    """The rows in reading order, and `starts` in the same order."""
    starts: Integers

    def between(self, start: int, stop: int) -> list[int]:
        """The rows that start among those tokens, the outermost first."""
        first, last = self.starts.searchsorted(np.array((start, stop), np.int32))
        return list(self.in_order[first:last].tolist())


def read_clauses(table: MentionTable, links: Links) -> Clauses:
    text, (starts, ends) = table.text, table.spans.T
    typed = np.array([is_person(mention.label) for mention in table.mentions], bool)
    is_single = links.agreement[:, :2].sum(axis=1) > 0.5
    people = np.where(table.pronoun > 0, np.isin(table.pronoun, (HE, SHE, I)), typed | is_single)
    after_people = set((ends[people & (table.pronoun == 0)] + 2).tolist())
    subjects, calls = np.zeros(len(table), bool), np.zeros(len(table), bool)
    is_name = (table.kind == KINDS.index(NAME)).tolist()
    for row, (start, end) in enumerate(table.spans.tolist()):
        first = text[start].lower()
        if table.pronoun[row]:
            subjects[row] = first in _SUBJECT_PRONOUNS
            continue
        before, after = text[start - 1].lower() if start else "", "".join(text[end + 1 : end + 2])
        is_set_off = (
            not before[:1].isalnum()
            or table.rank_in_sentence[row] == 0
            and (text[start][:1].isupper() and not is_name[row])
        )
        if after in _POSSESSIVES or text[end] in _POSSESSIVES:
            continue
        is_outermost = table.depth[row] == 0
        subjects[row] = is_outermost and (is_set_off or before in _BEFORE_SUBJECTS)
        if (is_set_off or before in _BEFORE_CALLS) and not after[:1].isalnum() and end - start < 6:
            may_call = is_name[row] and people[row] or text[end].lower() in FORMS_OF_ADDRESS
            is_apposed = before == "," and start in after_people
            calls[row] = may_call and first not in _ARTICLES and not is_apposed
    calls &= table.is_coordinated == 0
    order = np.lexsort((-ends, starts)).astype(np.int32)
    return Clauses(people, subjects, calls, order, starts[order])
