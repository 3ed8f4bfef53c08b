"""Decides which full stops and other marks end a sentence, and which end an abbreviation.

Rules settle the plain cases, and a logistic regression settles the rest.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import sentencex

from tfmd.languages.english.weights import LONGEST_WORD, is_common, log_odds, shape
from tfmd.languages.patterns import EMOTICON
from tfmd.languages.tokenised import CharacterSpan

_WIDE_STOPS = "。！？।؟"
_MARK = re.compile(rf"[.!?…{_WIDE_STOPS}]++|{EMOTICON}|[-=_*~]{{5,}}+")
_MARK_STARTS = frozenset(f".!?…{_WIDE_STOPS}:;=^-_*~")
# What follows a sentence's last mark and is still part of that sentence.
_TAIL = re.compile(
    r"""(?:[.!?…]|["'’»*_`]++(?![^\W_])|[)\]」』]|\s*+”|[ ]\.++(?!\w)|&quot;"""
    r"|\s*+(?:</\w++>|<(?i:br) ?/?>)"
    rf"|\s*+{EMOTICON}|\s*+[\U0001f300-\U0001faff][\ufe0f\u200d]*+"
    r"|\s*+\[[0-9][0-9,–\- ]{0,30}+\]|\[[\w ]{1,30}+\]|\s*+\[[a-z]++ [a-z ]{1,30}+\]"  # citations
    r"|[⁰¹²³⁴-⁹†‡][⁰¹²³⁴-⁹,⁻–]*+|\(?[0-9]{1,3}+(?:(?:, ?|[–-])[0-9]{1,3}+){0,20}+\)?(?!\S)"  # notes
    r"|\s*+\[(?:\.\.\.|…)\])++"
)
_DOTTED = re.compile(r"[^\W\d]{1,2}(?:\.[^\W\d]{1,2})+")
_ITEM_NUMBER = re.compile(r"[0-9]{1,2}(?:\.[0-9]{1,2})*|[a-z]|[IVX]{2,4}")
_ABBREVIATIONS = ("dotted", "initial", "short")
_STARTER = 1.4  # log-odds
_VOWEL = re.compile(r"(?i)[aeiouy]|[^a-z]")
_QUOTES = str.maketrans("“”‘’«»", '""\'\'""')
_OPENER = re.compile(r"""["'(\[]|[*_`]+|<\w.+""")


class Stop(NamedTuple):
    """A mark that may end a sentence."""

    mark: int
    """The index of its token."""
    after: int
    """The index of the token that would start the next sentence."""
    is_abbreviation: bool
    """Whether it is part of the token before it, if the sentence goes on."""
    verdict: bool | list[str]
    """Whether the sentence ends, or the features from which to judge that."""


def split_at_stops(block: str, tokens: list[CharacterSpan]) -> Iterator[list[CharacterSpan]]:
    """Yield the block's sentences, with each abbreviation and its full stop as one token."""
    sentence: list[CharacterSpan] = []
    done = 0
    for mark, after, is_abbreviation, verdict in find_stops(block, tokens):
        ends = verdict if isinstance(verdict, bool) else log_odds(verdict) > 0
        sentence += tokens[done:mark]
        done = mark
        if is_abbreviation and sentence and (not ends or _DOTTED.fullmatch(block, *sentence[-1])):
            sentence[-1] = sentence[-1][0], tokens[mark][1]
            done += 1
        if ends:
            yield sentence + tokens[done:after]
            sentence, done = [], after
    if sentence := sentence + tokens[done:]:
        yield sentence


def find_stops(block: str, tokens: list[CharacterSpan]) -> Iterator[Stop]:
    after = 0
    for mark in [index for index, (start, _) in enumerate(tokens) if block[start] in _MARK_STARTS]:
        if mark < after or not _MARK.fullmatch(block, *tokens[mark]):
            continue
        first, after = after, mark + 1
        if tail := _TAIL.match(block, tokens[mark][1]):
            after = bisect_left(tokens, (tail.end(), 0), after)
        yield _stop(block, tokens, first, mark, after)


def _stop(block: str, tokens: list[CharacterSpan], first: int, mark: int, after: int) -> Stop:
    """`first` is the first token after the stop before this one."""

    def token(index: int) -> str:
        start, end = tokens[index] if 0 <= index < len(tokens) else (0, 0)
        text = block[start:end][:LONGEST_WORD]
        return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_QUOTES)

    word, sign = token(mark - 1), token(mark)[:3]
    touches = mark > 0 and tokens[mark - 1][1] == tokens[mark][0]
    kind = _kind_of_word(word) if touches and sign == "." and word[-1].isalnum() else "none"
    if after == len(tokens):
        return Stop(mark, after, kind in _ABBREVIATIONS, True)
    is_whole_word = kind == "common" or (kind == "rare" and len(word) > 4)
    if is_whole_word and block[tokens[after][0]].isupper():  # most stops
        return Stop(mark, after, False, True)
    if kind != "none" and mark == first + 1 and _ITEM_NUMBER.fullmatch(word):
        return Stop(mark, after, True, False)
    ahead = next((i for i in range(after, after + 3) if not _OPENER.fullmatch(token(i))), after)
    around = _Surroundings(
        opening=token(first),
        length=mark - first,
        earlier=token(mark - 2),
        word=word,
        kind=kind,
        sign=sign,
        tail=token(mark + 1) if after > mark + 1 else "",
        is_spaced=tokens[after - 1][1] < tokens[after][0],
        opener=token(after) if ahead > after else "",
        coming=token(ahead),
        later=token(ahead + 1),
    )
    ruled = around.by_rule(has_capitals=not block[tokens[0][0]].islower())
    verdict = around.features() if ruled is None else ruled
    return Stop(mark, after, around.is_abbreviation(), verdict)


class _Surroundings(NamedTuple):
    """The tokens around a mark, in their order. One that is not there is empty."""

    opening: str  # the first since the last stop
    length: int  # the number since then
    earlier: str
    word: str
    kind: str
    sign: str
    tail: str  # the first of any closing quotes, brackets and footnotes
    is_spaced: bool
    opener: str  # an opening quote or bracket
    coming: str
    later: str

    def is_listed(self) -> bool:
        return self.kind in _ABBREVIATIONS or self.kind == "either"

    def is_short_and_unknown(self) -> bool:
        word = self.word
        is_unknown = self.kind in ("rare", "either") and not is_common(word)
        return is_unknown and len(word) <= (6 if word.islower() else 3)

    def is_abbreviation(self) -> bool:
        if self.kind in _ABBREVIATIONS or self.is_short_and_unknown():
            return True
        return self.kind == "either" and self.tail in ("", "[")

    def by_rule(self, has_capitals: bool) -> bool | None:
        """Whether the sentence ends, if that is plain."""
        word, tail, coming = self.word, self.tail, self.coming
        if self.sign[0] in _WIDE_STOPS:
            return True
        if not word or coming in ("", ",", ";", ":", "?", "!"):
            return False
        if coming.islower() and (tail or (self.sign in "!?" and word[0].isupper())):
            return False  # "Why?" she asked. We with_language_check Jeopardy! with them.
        if tail[:1].isdigit() and coming[:1].isupper():  # a footnote, but not No.5 Downing Street
            return self.kind == "dotted" or word.islower() or not self.is_listed()
        if tail:
            return None
        is_unit = word.islower() and self.earlier[:1].isdigit()  # 30 cm. often ends a sentence
        if self.kind in _ABBREVIATIONS and coming[:1].isupper() and not is_unit:
            is_initial = len(coming) == 1 and self.later == "."
            return not is_initial and _often_starts_sentences(coming)  # É. Moreau; plan B. The
        is_label = self.kind != "none" and word.istitle() and len(word) <= 3
        if coming[:1].isdigit() and (is_label or self.is_listed()):
            return False  # Tel. 555, or Okafor et al. (2011)
        if self.kind == "initial" and coming.islower():
            return False  # E. coli
        if has_capitals and (coming.islower() or coming[:1].isdigit()):
            return False if self.is_short_and_unknown() else None  # approx. five
        return None

    def features(self) -> list[str]:
        sign, word, tail, coming = self.sign, self.word, self.tail, self.coming
        is_short, goes_on, ahead = self.kind in _ABBREVIATIONS, coming.islower(), shape(coming)
        before = f"{sign} {self.kind} {shape(word)}"
        return [
            "stop",
            f"sign {sign}",
            f"before {before}",
            f"length {before} {min(len(word), 6)} {goes_on}",
            f"word {sign} {word}",
            f"lowered {sign} {word.lower()} {ahead[:1]}",
            f"earlier {before} {shape(self.earlier)}",
            f"following {sign} {shape(tail)} {self.is_spaced} {self.opener[:1]} {ahead}",
            f"next {sign} {ahead[:1]}",
            f"spaced {self.is_spaced}",
            f"both {before} {ahead[:1]}",
            f"first {coming}",  # shared with line breaks, of which there are far more examples
            f"common {not is_short and is_common(coming)} {ahead}",
            f"unsure {is_short or sign != '.'} {coming}",
            f"later {sign} {shape(tail)} {ahead} {shape(self.later)}",
            f"speech {sign} {tail} {self.later}" if tail else "no tail",
            f"style {sign} {shape(self.opening)[:1]} {goes_on}",
            f"run {sign} {is_short} {min(self.length.bit_length(), 4)}",
        ]


def _often_starts_sentences(word: str) -> bool:
    return (len(word) == 1 or is_common(word)) and log_odds([f"first {word}"]) > _STARTER


@lru_cache(1024)
def _kind_of_word(word: str) -> str:
    """What speaks for an abbreviation. `either` is one that may be a word too, such as `art`."""
    if _DOTTED.fullmatch(word):
        return "dotted"
    if not word.isalpha():
        return "other"
    if len(word) == 1:
        return "initial"
    if not _VOWEL.search(word) and not word.isupper():
        return "short"
    # sentencex does not show its list of abbreviations, but it ends no sentence after one.
    if len(sentencex.segment("en", f"see {word.lower()}. Xy z")) == 1:
        return "either" if word.islower() or is_common(word) else "short"
    return "common" if is_common(word) else "rare"
