"""What is known about each mention of a document before any is linked."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document, Mention
from tfmd.document.mention import KINDS
from tfmd.languages.english.agreement import NO_PRONOUN, WE, YOU, I
from tfmd.languages.english.phrases import is_coordinated
from tfmd.languages.english.quotations import Quoted, find_quotations
from tfmd.languages.lists import lists_of
from tfmd.languages.paragraphs import paragraph_starts
from tfmd.linker.links.given_turns import GivenTurn, find_given_turns
from tfmd.linker.tokens import Integers, Tokens
from tfmd.settings.language_codes import ENGLISH

NARRATED, QUOTED, FIRST_IN_TAG, IN_TAG, FIRST_IN_LEAD, IN_LEAD = ROLES = range(6)
CONTENT_WORDS = 6
_COLUMNS = (
    *("head", "kind", "speaker", "label", "pronoun", "is_coordinated"),
    *("exact", "wording", "stem", "initials", "title"),
)
_LONGEST_WAIT = 150  # tokens
_NEIGHBOURHOOD = 200  # mentions on either side


@dataclass(frozen=True)
class MentionTable:
    """Each array has a row per mention, in the order in which they are linked.

    That is the order of the text, but a quoted `I`, `we` or `you` waits until after `said Ada`.
    Strings are numbered from 1, and 0 means that there is none.
    """

    mentions: list[Mention]
    text: list[str]
    tokens: Tokens
    language: str
    sentence_starts: list[int]
    paragraphs: list[int]
    has_paragraphs: bool
    quotations: list[Quoted]
    given_turns: list[GivenTurn]
    speaker_numbers: dict[str, int]
    spans: Integers
    head: Integers
    gender: Integers
    """Its head's, as the lexicon has it."""
    kind: Integers
    pronoun: Integers
    sentence: Integers
    role: Integers
    turn: Integers
    speaker: Integers
    label: Integers
    exact: Integers
    wording: Integers
    stem: Integers
    initials: Integers
    title: Integers
    is_coordinated: Integers
    content: Integers  # [mentions, CONTENT_WORDS], the head's stem first
    signature: NDArray[np.uint64]
    """A bit for each of those words. Mentions that have no bit in common share no word."""
    depth: Integers
    rank_in_sentence: Integers
    repeats: Integers
    """How many mentions in its neighbourhood have its head's stem."""

    def __len__(self) -> int:
        return len(self.mentions)

    @cached_property
    def is_quoted(self) -> NDArray[np.bool_]:
        return np.asarray(self.role == QUOTED)

    def sentence_start_of(self, token: int) -> int:
        return self.sentence_starts[bisect_right(self.sentence_starts, token) - 1]


@dataclass(frozen=True)
class Links:
    antecedents: Integers  # [mentions, kept]
    probabilities: NDArray[np.float32]
    """Of each antecedent. What they leave is that of a new entity."""
    agreement: NDArray[np.float32]
    """`[mentions, 4]`: how likely he, she, it and they are to be its pronoun."""


def make_table(
    document: Document, mentions: Sequence[Mention], tokens: Tokens, language: str = ENGLISH
) -> MentionTable:
    """`mentions` have heads and kinds, and are distinct spans with the outermost first."""
    text, turns = document.tokens, find_given_turns(document, mentions)
    quotations, speakers = find_quotations(document), [""] * len(text)
    for turn in turns:
        speakers[turn.start : turn.stop] = [turn.speaker] * (turn.stop - turn.start)
    numbers: dict[Hashable, int] = defaultdict(count(1).__next__, {"": 0, None: 0})
    by_words: dict[tuple[int, tuple[str, ...]], list[int]] = {}
    rows = []
    for m in mentions:
        key = (m.head or m.start) - m.start, tuple(text[m.start : m.end + 1])
        if key not in by_words:
            by_words[key] = _wording_facts(*key, numbers, language)
        facts = m.start + key[0], KINDS.index(m.kind), numbers[speakers[m.start]], numbers[m.label]
        rows.append((*m.span, *facts, *by_words[key]))
    table = np.array(rows, np.int32).reshape(-1, 2 + len(_COLUMNS) + CONTENT_WORDS)
    columns = dict(zip(_COLUMNS, table[:, 2:].T, strict=False))
    spans = columns["spans"] = table[:, :2]
    starts, ends = spans.T
    columns["gender"] = tokens.lexicon.vectors[tokens.entries[columns["head"]], 0]
    columns["content"] = table[:, -CONTENT_WORDS:]
    sentence = columns["sentence"] = np.searchsorted(document.sentence_starts, starts, "right")
    columns["rank_in_sentence"] = np.arange(len(starts)) - np.searchsorted(sentence, sentence)
    columns["depth"] = np.arange(len(starts)) - np.searchsorted(np.sort(ends), starts)
    columns["repeats"] = _repeats(columns["stem"].tolist())
    columns["role"], columns["turn"], due = _speech(quotations, starts)
    waits = np.isin(columns["pronoun"], (I, WE, YOU)) & (columns["role"] == QUOTED)
    places = np.where(waits, np.minimum(due, starts + _LONGEST_WAIT) - 0.5, starts)
    order = np.argsort(places, kind="stable")
    ordered = {name: column[order].astype(np.int32) for name, column in columns.items()}
    content = ordered["content"].astype(np.uint64)
    signature = np.bitwise_or.reduce((content > 0).astype(np.uint64) << content % 64, axis=1)
    return MentionTable(
        [mentions[index] for index in order],
        text,
        tokens,
        language,
        document.sentence_starts,
        paragraph_starts(document),
        document.text is not None,
        quotations,
        turns,
        {turn.speaker: numbers[turn.speaker] for turn in turns},
        signature=signature,
        **ordered,
    )


def _wording_facts(
    head: int, span: tuple[str, ...], numbers: dict[Hashable, int], language: str
) -> list[int]:
    words, lowered = lists_of(language), [word.lower() for word in span]
    is_one = len(span) == 1 and span[0] not in words.acronyms
    pronoun = words.pronoun_classes.get(lowered[0], NO_PRONOUN) if is_one else NO_PRONOUN
    nearest_first = sorted(range(len(span)), key=lambda place: abs(place - head + 0.25))
    stems = (_content_stem(span[place], language) for place in nearest_first)
    content = list(dict.fromkeys(filter(None, stems)))[:CONTENT_WORDS]
    capitals = "".join(word[0].lower() for word in span if word[:1].isupper() and word != "The")
    title = next(filter(None, map(words.title_of, span[max(0, head - 1) : head + 1])), "")
    strings = [
        " ".join(lowered),
        words.wording(span),
        pronoun or words.stem(lowered[head]),
        capitals if len(capitals) > 1 else "",
        title,
        *content,
    ]
    return [
        pronoun,
        bool(words.conjunctions) and is_coordinated(span, head),
        *(numbers[string] for string in strings),
        *[0] * (CONTENT_WORDS - len(content)),
    ]


@lru_cache(maxsize=20_000)
def _content_stem(word: str, language: str) -> str:
    """Nothing for punctuation, function words and titles such as `Mr.`."""
    words, lowered = lists_of(language), word.lower()
    is_empty = lowered in words.function_words or lowered.removesuffix(".") in words.courtesy_titles
    has_content = word in words.acronyms or (any(map(str.isalnum, word)) and not is_empty)
    return words.stem(word) if has_content else ""


def _repeats(stems: list[int]) -> Integers:
    near, found = Counter(stems[:_NEIGHBOURHOOD]), []
    for index, stem in enumerate(stems):
        if index + _NEIGHBOURHOOD < len(stems):
            near[stems[index + _NEIGHBOURHOOD]] += 1
        if index > _NEIGHBOURHOOD:
            near[stems[index - _NEIGHBOURHOOD - 1]] -= 1
        found.append(near[stem])
    return np.array(found, np.int32)


def _speech(quotations: list[Quoted], starts: Integers) -> tuple[Integers, Integers, Integers]:
    """Each mention's role, the turn that it is in or after, and where its quotation's tag ends."""
    role, turn, due = (np.zeros(len(starts), np.int32) for _ in range(3))
    places = np.array([(q.lead_start, q.start, q.stop, q.tag_stop) for q in quotations], np.int32)
    bounds = np.searchsorted(starts, places).tolist()
    for quotation, (lead, start, stop, end) in zip(quotations, bounds, strict=True):
        role[lead:start], role[start:stop], role[stop:end] = IN_LEAD, QUOTED, IN_TAG
        role[lead : min(lead + 1, start)] = FIRST_IN_LEAD
        role[stop : min(stop + 1, end)] = FIRST_IN_TAG
        turn[lead : lead + 1], due[start:stop] = quotation.turn, quotation.tag_stop
    return role, np.maximum.accumulate(turn), due
