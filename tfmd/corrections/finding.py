"""Finds what a line's names and places stand for in one document."""

import difflib
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from tfmd.corrections.draft import Draft, Turn
from tfmd.corrections.syntax import Part
from tfmd.document import Span
from tfmd.document.mention import PRONOUN
from tfmd.document.offsets import token_places

_IGNORED = r"[\s_.\"'`“”‘’„‚«»‹›\-‐‑–—\xad]"
"""What people type otherwise than a text has it."""
_Found = TypeVar("_Found")


class NotFound(Exception):
    """Its argument words the cause, which can take long and is seldom needed."""

    def __init__(self, cause: Callable[[], str]) -> None:
        self.cause = cause


def name_key(name: str) -> str:
    """What the ways of typing one name have in common."""
    plain = re.sub(r"^the\s+(?=\S)", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(_IGNORED, "", plain) or plain


class Finder:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._uses: dict[str, list[Span]] = defaultdict(list)
        for span, (kind, words) in sorted(draft.wordings.items()):
            if kind != PRONOUN:
                self._uses[name_key(words)].append(span)

    def uses(self, part: Part) -> list[Span]:
        """The mention at a place, or all those with a name."""
        if part.is_place:
            return [self.mention(part)]
        return [s for s in self._uses.get(name_key(part.words), []) if s in self.draft.entity]

    def called(self, part: Part) -> list[int]:
        """The entities for which a name is the main one, the largest first."""
        draft, key = self.draft, name_key(part.words)
        if part.is_place:
            return [draft.entity[self.mention(part)]]
        counts = Counter(draft.entity[span] for span in self.uses(part))
        given = {draft.narrator: "I"} if draft.narrator is not None else {}
        given |= draft.given | draft.renamed
        found = [entity for entity, name in given.items() if name_key(name) == key]
        for entity in counts.keys() - found:
            names = sum(map(draft.is_name, draft.members[entity]))
            own = sum(draft.is_name(s) and draft.entity[s] == entity for s in self.uses(part))
            if 2 * own > names or name_key(draft.name(entity)) == key:
                found.append(entity)
        if not found and not counts:
            raise NotFound(lambda: self._no_such_name(part.words))
        return sorted(found, key=lambda entity: (-len(draft.members[entity]), entity))

    def entity(self, part: Part) -> int:
        counts = Counter(self.draft.entity[span] for span in self.uses(part))
        return max(self.called(part) or counts, key=counts.__getitem__)

    def _no_such_name(self, name: str) -> str:
        names = {words for kind, words in self.draft.wordings.values() if kind != PRONOUN}
        nearest = difflib.get_close_matches(name, names - {name}, n=1, cutoff=0.75)
        remedy = f"did you mean '{nearest[0]}'?" if nearest else "see what tfmd entities lists"
        return f"nothing is called '{name}'; {remedy}"

    def mention(self, part: Part) -> Span:
        return self._only(part, "mention", self._mention_over)

    def turn(self, part: Part) -> Turn:
        return self._only(part, "quotation", self._turn_over)

    def _mention_over(self, first: int, last: int) -> tuple[Span, Span] | None:
        """Another model may draw its edges otherwise, so its head decides."""
        headed = (s for token in range(first, last + 1) for s in self._by_head.get(token, []))
        spans = [span for span in headed if span in self.draft.entity]
        best = min(spans, key=lambda s: (abs(s[0] - first) + abs(s[1] - last), s), default=None)
        return best and (best, best)

    def _turn_over(self, first: int, last: int) -> tuple[Turn, Span] | None:
        turn = next(filter(None, map(self.draft.turn_at.get, range(first, last + 1))), None)
        return (turn, (turn.start, turn.end)) if turn else None

    def _only(
        self, part: Part, noun: str, over: Callable[[int, int], tuple[_Found, Span] | None]
    ) -> _Found:
        text, starts, ends = self._text
        places = [found.span(1) for found in re.finditer(_pattern(part), text, re.IGNORECASE)]
        if not places:
            raise NotFound(lambda: f"the text does not have '{part}'; copy the words from it")
        found = (over(bisect_right(ends, a), bisect_left(starts, b) - 1) for a, b in places)
        things = {span: thing for thing, span in filter(None, found)}
        if part.at is not None and places[1:]:
            things = {s: t for s, t in things.items() if starts[s[0]] <= part.at < ends[s[1]]}
        if not things:
            at = f" @{part.at}" * (part.at is not None)
            raise NotFound(lambda: f"no {noun} was found at '{part}{at}'; check it on the page")
        if len(things) > 1:
            marks = ", ".join(f"@{starts[span[0]]}" for span in list(things)[:3])
            raise NotFound(
                lambda: (
                    f"'{part}' is in the text {len(things)} times; give more words, or add "
                    f"its start_char, such as {marks}"
                )
            )
        return next(iter(things.values()))

    @cached_property
    def _text(self) -> tuple[str, list[int], list[int]]:
        document = self.draft.document.with_text()
        ends = [end for _, end in token_places(document)]
        return document.text or "", document.token_starts, ends

    @cached_property
    def _by_head(self) -> dict[int, list[Span]]:
        spans = defaultdict(list)
        for span, mention in self.draft.mentions.items():
            spans[mention.end if mention.head is None else mention.head].append(span)
        return spans


def _pattern(part: Part) -> str:
    def loosely(words: str) -> list[str]:
        kept = re.sub(_IGNORED, "", unicodedata.normalize("NFC", words))
        forms = ({letter, unicodedata.normalize("NFD", letter)} for letter in kept)
        return [f"(?:{'|'.join(map(re.escape, sorted(each)))})" for each in forms]

    gap = _IGNORED + "*+"
    words = gap.join(loosely(part.words)) or re.escape(part.words)
    whole = gap.join([*loosely(part.before), f"({words})", *loosely(part.after)])
    return rf"(?<![^\W_]){whole}(?![^\W_])"
