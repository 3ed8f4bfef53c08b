"""Each distinct name of a person in a document, with what its uses show."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.document.entities import is_person
from tfmd.document.mention import KINDS, NAME
from tfmd.languages.english.agreement import COURTESY_TITLES, HE, SHE
from tfmd.languages.english.names import ALL_TITLES, Name, first_names, parse_name
from tfmd.linker.lexicon import Lexicon
from tfmd.linker.links.table import Links, MentionTable
from tfmd.linker.voices.turns import NO_ROW, Turn

_SURE_OF_GENDER = 0.65
_TITLE_VOTES = 5
_LIKE_AN_OFFICE = 0.62  # of the way from the first names' vectors to the titles'
_WORD_BREAK = re.compile(r"[\s_#]+|(?<=[a-z]{2})(?=[A-Z])")


@dataclass(eq=False)
class Form:
    name: Name
    rows: list[int]
    gender: int = 0
    """As its title or the pronouns suggest."""
    speaker: int = 0
    narrated: int = 0
    sentences: set[tuple[int, int]] = field(default_factory=set)
    """Those that it is used in, each with the turn of its speech or 0."""
    tags: int = 0
    said_by: Counter["Form"] = field(default_factory=Counter)
    answered_by: Counter["Form"] = field(default_factory=Counter)
    """The tags of the turns that use it, and of the turns beside those that call it out."""
    talks_with: Counter["Form"] = field(default_factory=Counter)
    """The tags of the turns just beside its own."""


def find_forms(
    table: MentionTable, links: Links, evidence: NDArray[Any], turns: Sequence[Turn]
) -> list[Form]:
    """`evidence` is each mention's for he, she, it and they."""
    is_office = _office_test(table.tokens.lexicon)
    by_name, likeness = _by_name(table, is_office), {}
    for name, rows in by_name.items():
        he, she, _, they = links.agreement[rows].mean(axis=0).tolist()
        typed = sum(is_person(table.mentions[row].label) for row in rows) / len(rows)
        likeness[name] = 1 if name.title in COURTESY_TITLES else max(he + she, typed - they)
    titled = {name.words[-1] for name in by_name if name.title in COURTESY_TITLES}
    forms = {
        name: Form(name, rows)
        for name, rows in by_name.items()
        if likeness[name] > (0.1 if len(name.words) == 1 and name.words[0] in titled else 0.5)
    }
    for label, speaker in table.speaker_numbers.items():
        words = _WORD_BREAK.sub(" ", label).split()
        if words and (given := parse_name(words, 0, is_office)):
            form = forms.setdefault(given, Form(given, by_name.get(given, [])))
            form.speaker = form.speaker or speaker
    found = list(forms.values())
    _guess_genders(found, evidence, _next_pronouns(table, found))
    _count_uses(found, table, turns)
    return found


def _by_name(table: MentionTable, is_office: Callable[[str], bool]) -> dict[Name, list[int]]:
    parsed = cache(lambda span, head: parse_name(span, head, is_office))
    found: dict[Name, list[int]] = defaultdict(list)
    is_name = (table.kind == KINDS.index(NAME)) & (table.is_coordinated == 0)
    for row in np.flatnonzero(is_name).tolist():
        start, end = table.mentions[row].span
        before = table.text[start - 1] if start else ""
        is_title = before.istitle() and before.lower().removesuffix(".") in COURTESY_TITLES
        start -= is_title or before.lower() in ("old", "young")  # a mention may lack those
        if name := parsed(tuple(table.text[start : end + 1]), int(table.head[row]) - start):
            found[name].append(row)
    # A sentence's first word has a capital too, as in `Hitherto Ada`.
    spellings = Counter(table.text)
    for name in [name for name, rows in found.items() if name.words[1:] and len(rows) < 3]:
        first, short = name.words[0], name._replace(words=name.words[1:])
        is_common = spellings[first] > spellings[first.title()] and first not in first_names()
        if is_common and not name.title and short in found:
            found[short] += found.pop(name)
    # A word that stands before several names, and never alone, is a title, as `Mester` is.
    short_names = {name.words for name in found if not name.words[1:]}
    leading = Counter(
        name.words[0] for name in found if name.words[1:] in short_names and not name.title
    )
    for name in [name for name in found if len(name.words) == 2 and not name.title]:
        first = name.words[0]
        is_name = first in first_names() or len(first) < 3 or Name("", (first,)) in found
        if leading[first] > 1 and not is_name:
            found[name._replace(title=first, words=name.words[1:])] += found.pop(name)
    return found


@lru_cache(maxsize=4)
def _office_test(lexicon: Lexicon) -> Callable[[str], bool]:
    """A title that is on no list, such as `Alderman`, lies near the listed ones in the lexicon."""
    offices = [title for title, gender in ALL_TITLES.items() if not gender and len(title) > 4]
    rows = [sorted({lexicon.row_of(w) for w in words} - {0}) for words in (offices, first_names())]
    if not all(rows):
        return lambda _: False
    office, name = (lexicon.at(np.array(own)).mean(axis=0) for own in rows)
    shares = (lexicon.at(np.arange(len(lexicon.vectors))) - name) @ (office - name)
    is_near = shares > _LIKE_AN_OFFICE * ((office - name) ** 2).sum()
    is_near[0] = False
    return lambda word: word not in first_names() and bool(is_near[lexicon.row_of(word)])


def _next_pronouns(table: MentionTable, forms: list[Form]) -> NDArray[Any]:
    """`[mentions, 2]`: whether `he` or `she` follows it closely, before any other name does."""
    names = np.array([row for form in forms for row in form.rows], np.int64)
    rows = np.concatenate([names, np.flatnonzero(np.isin(table.pronoun, (HE, SHE)))])
    rows = rows[np.argsort(table.spans[rows, 0], kind="stable")]
    name, after = rows[:-1], rows[1:]
    is_near = (table.sentence[after] - table.sentence[name] <= 1) & ~table.is_quoted[name]
    is_near &= ~table.is_quoted[after] & (table.rank_in_sentence[name] < 2)
    found = np.zeros((len(table), 2), np.float32)
    found[name] = (table.pronoun[after, None] == (HE, SHE)) & is_near[:, None]
    return found


def _guess_genders(forms: list[Form], evidence: NDArray[Any], following: NDArray[Any]) -> None:
    """By a name's first word, from all its uses: `Miss Ada Byrne` settles it for `Ada`.

    The network guesses from the name itself, which is one guess however often the name is used.
    """
    votes: dict[str, Any] = defaultdict(lambda: np.zeros(2))
    for form in forms:
        name, uses = form.name, len(form.rows)
        if not name.gender:
            guessed = evidence[form.rows, :2].sum(axis=0) / max(1, uses) ** 0.6
            votes[name.words[0]] += guessed + following[form.rows].sum(axis=0) * (uses > 2)
        elif name.words[1:] and name.title != "mrs":  # she may bear her husband's first name
            votes[name.words[0]][name.gender - HE] += _TITLE_VOTES * len(form.rows)
    for form in forms:
        he, she = votes[form.name.words[0]].tolist()
        is_clear = max(he, she) > _SURE_OF_GENDER * max(0.5, he + she)
        form.gender = form.name.gender or (HE if he > she else SHE) * is_clear


def _count_uses(forms: list[Form], table: MentionTable, turns: Sequence[Turn]) -> None:
    form_of = {row: form for form in forms for row in form.rows}
    for form in forms:
        is_quoted = table.is_quoted[form.rows]
        form.narrated = int((~is_quoted).sum())
        voices = (table.turn[form.rows] * is_quoted).tolist()
        form.sentences = set(zip(table.sentence[form.rows].tolist(), voices, strict=True))
    tagged = [form_of.get(turn.tag.subject if turn.tag.verb else NO_ROW) for turn in turns]
    for index, (turn, speaker) in enumerate(zip(turns, tagged, strict=True)):
        if speaker:
            speaker.tags += 1
            for used in {form_of[row] for row in turn.spoken if row in form_of}:
                used.said_by[speaker] += 1
        beside = tagged[max(0, index - 1) : index] + tagged[index + 1 : index + 2]
        if speaker:
            speaker.talks_with.update(other for other in beside if other)
        for called in {form_of[row] for row in turn.calls if row in form_of}:
            called.answered_by.update(other for other in beside if other and other is not speaker)
