"""Whether a text is told in the first person, and by whom."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from tfmd.languages.english.agreement import HE, SHE, I
from tfmd.languages.english.names import parse_name
from tfmd.linker.links.table import MentionTable
from tfmd.linker.names.bearers import Bearer
from tfmd.linker.voices.turns import NO_ROW, Turn

_STRETCH = 250  # narrated mentions, which are about 1,000 words
_TOLD_SHARE = 0.5  # of the stretches, that have an `I`
_NEXT_TO = 60  # tokens between two turns of one exchange
_INTRODUCTION = re.compile(r"(^| )(my (own |real )?name (is|was|'s|’s)|call me|i am|i ['’]m|i ,) $")
# As evidence, where a call beside one of the narrator's own turns counts 1.
_INTRODUCED, _ANY_CALL, _ENOUGH = 3, 0.3, 2.5
_FEW_TURNS = 20


def narrating_rows(table: MentionTable, is_asked: bool) -> list[int]:
    """Every `I` outside speech, unless they are only a letter's or an author's aside."""
    narrated = np.flatnonzero(~table.is_quoted & (table.speaker == 0))
    is_first = table.pronoun[narrated] == I
    stretches = np.array_split(is_first, max(1, len(narrated) // _STRETCH))
    is_told = (
        np.mean([stretch.sum() > (len(stretches) > 2) for stretch in stretches]) >= _TOLD_SHARE
    )
    return list(narrated[is_first].tolist()) if is_told or is_asked else []


def named_so(name: str, people: Sequence[Bearer]) -> list[Bearer]:
    """The person whom a user's name for the narrator means, if the text has one."""
    wanted = parse_name(name.split(), 0) if name.split() else None

    def closeness(person: Bearer) -> tuple[int, ...]:
        assert wanted is not None
        shared = {word for n in person.names for word in n.words if word in wanted.words}
        has_first = any(n.words[0] == wanted.words[0] for n in person.names)
        return len(shared), wanted in person.names, has_first, len(person.rows)

    fitting = [
        p for p in people if wanted and closeness(p)[0] and not any(map(wanted.excludes, p.names))
    ]
    return [max(fitting, key=closeness)] if fitting else []


def narrators_names(
    table: MentionTable, turns: Sequence[Turn], people: Sequence[Bearer]
) -> list[Bearer]:
    """Those that the others call out to the narrator, and that the narration hardly uses."""
    person_of = {row: person for person in people for row in person.rows}
    is_own = [t.tag.subject != NO_ROW and table.pronoun[t.tag.subject] == I for t in turns]
    answered, calls, against = Counter[Bearer](), Counter[Bearer](), Counter[Bearer]()
    for index, turn in enumerate(turns):
        near = [
            is_own[other]
            for other in (index - 1, index + 1)
            if 0 <= other < len(turns) and _gap(turn, turns[other]) < _NEXT_TO
        ]
        listener = turn.tag.listener
        is_to_narrator = any(near) or (listener != NO_ROW and table.pronoun[listener] == I)
        for person in {person_of[row] for row in turn.calls if row in person_of}:
            calls[person] += 1
            (against if is_own[index] else answered)[person] += is_own[index] or is_to_narrator
        if turn.tag.verb and turn.tag.subject in person_of:
            against[person_of[turn.tag.subject]] += 1
    own_rows = {row for turn, own in zip(turns, is_own, strict=True) if own for row in turn.spoken}
    scores = {}
    for person in people:
        told = [row for row in person.rows if not table.is_quoted[row]]
        stated = sum(
            _is_introduced(table, row) for row in told + [*own_rows.intersection(person.rows)]
        )
        evidence = answered[person] + _INTRODUCED * stated + _ANY_CALL * calls[person]
        spoken = len(person.rows) - len(told)
        is_called = 2 * len(told) <= spoken <= 5 * calls[person] <= 50 * answered[person]
        if (is_called or stated) and evidence > 3 * against[person]:
            scores[person] = evidence
    chosen: list[Bearer] = []
    for person in sorted(scores, key=lambda person: -scores[person]):
        if chosen:
            is_enough = scores[person] >= max(_ENOUGH, scores[chosen[0]] / 20)
        else:  # in a book, a stray word may be called out once
            is_known = calls[person] > 1 and any(name.title for name in person.names)
            is_enough = scores[person] >= _ENOUGH or is_known or len(turns) <= _FEW_TURNS
        if is_enough and all(_may_be_one(person, other) for other in chosen):
            chosen.append(person)
    return chosen


def _gap(one: Turn, other: Turn) -> int:
    return max(one.start, other.start) - min(one.stop, other.stop)


def _is_introduced(table: MentionTable, row: int) -> bool:
    start, end = table.mentions[row].span
    before = "".join(f"{word.lower()} " for word in table.text[max(0, start - 5) : start])
    is_whole = not "".join(table.text[end + 1 : end + 2]).startswith(("'s", "’s"))
    is_listed = before.endswith("i , ") and table.text[end + 1 : end + 2] != [","]
    is_tag = before.endswith("said i , ")
    return is_whole and not is_listed and not is_tag and bool(_INTRODUCTION.search(before))


def _may_be_one(one: Bearer, other: Bearer) -> bool:
    """A narrator may have an alias, but not another gender."""
    titled = {name.gender for name in one.names + other.names}
    return not {HE, SHE} <= titled
