"""Sentences and tokens for a language that has no rules of its own."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import sentencex

from tfmd.languages import patterns
from tfmd.languages.layout import UNWRAPPED
from tfmd.languages.markup import APOSTROPHE, BROKEN_WORD
from tfmd.languages.patterns import LETTERS
from tfmd.languages.tokenised import CharacterSpan

_ELIDED = rf"(?i:\p{{L}}|qu|(?:jus|lors|puis|quoi)qu|un|(?:a|da|de|ne|que|su)ll|quest){APOSTROPHE}"
_SHORT_FORMS = dict.fromkeys(("ca", "fr", "it"), rf"{_ELIDED}(?=\p{{L}})") | {
    "nl": rf"(?<!\w){APOSTROPHE}[kmnrst](?=\s)"
}
"""Words of their own in these languages' treebanks, as `l'` in `l'homme` and `'t` are."""
_INSIDE_A_WORD = (
    *patterns.INSIDE_A_WORD,
    rf"{APOSTROPHE}(?=\p{{L}})",
    rf"(?<=\p{{Ll}}\p{{M}}?){BROKEN_WORD}(?=\p{{Ll}})",
    "[-\u2010\u2011]",
)
_WORD = rf"{LETTERS}(?:(?:{'|'.join(_INSIDE_A_WORD)}){LETTERS})*+(?:-(?=[ ,]))?+"
_SPACE = re.compile(r"\s*+")
# sentencex ends no sentence between quotes or brackets, however far apart they are.
_NOT_SHOWN = re.compile(r"""[\s"'«»‹›„“”‚‘’()\[\]「」『』]""")
_OPENING, _CLOSING = frozenset("«„‚(「『"), frozenset(")]」』")
_ABBREVIATION = re.compile(r"[^\W\d]|[^\W\d]{1,3}(?:\.[^\W\d]{1,3})+")


def ends_at_line_break(last: str, first: str, line: int) -> bool:
    return line == UNWRAPPED


def find_sentences(block: str, language: str) -> Iterator[list[CharacterSpan]]:
    tokens = list(_tokens(block, _SHORT_FORMS.get(language)))
    starts = [start for start, _ in tokens]
    found = sentencex.get_sentence_boundaries(language, _NOT_SHOWN.sub(" ", block))
    cuts = {0, len(tokens)}
    for sentence in found[1:]:
        if cut := _first_token(block, tokens, bisect_left(starts, sentence["start_index"])):
            cuts.add(cut)
    for first, stop in pairwise(sorted(cuts)):
        yield _with_abbreviations(block, tokens[first:stop])


@cache
def _any_token(short_form: str | None) -> patterns.Matcher:
    words = filter(None, (patterns.TIME_OR_FRACTION, short_form, _WORD))
    return patterns.matcher(*patterns.ADDRESSES, *words, *patterns.SIGNS)


def _tokens(block: str, short_form: str | None) -> Iterator[CharacterSpan]:
    any_token, reached = _any_token(short_form), 0
    while (reached := _SPACE.match(block, reached).end()) < len(block):  # type: ignore[union-attr]
        start, reached = any_token(block, reached).span()
        yield start, reached


def _first_token(block: str, tokens: list[CharacterSpan], near: int) -> int | None:
    """Of the sentence that sentencex starts there, with its opening quotes. It may be none."""

    def text(index: int) -> str:
        return block[slice(*tokens[index])]

    word = near
    while word < len(tokens) and _NOT_SHOWN.fullmatch(text(word)):
        word += 1
    if word == len(tokens) or text(word) in ",;:" or _goes_on(block, text(word)):
        return None
    mark = word - 1
    while mark > 0 and _NOT_SHOWN.fullmatch(text(mark)):
        mark -= 1
    is_attached = mark > 0 and text(mark) == "." and tokens[mark - 1][1] == tokens[mark][0]
    if is_attached and mark + 1 == word and _ABBREVIATION.fullmatch(text(mark - 1)):
        return None
    first = word
    while first > mark + 1 and text(first - 1) not in _CLOSING:
        if tokens[first - 1][1] < tokens[first][0] and text(first - 1) not in _OPENING:
            break
        first -= 1
    return first


def _goes_on(block: str, word: str) -> bool:
    """In a text that has no capitals, a small letter says nothing."""
    return word[0].islower() and not block[:200].islower()


def _with_abbreviations(block: str, sentence: list[CharacterSpan]) -> list[CharacterSpan]:
    """A full stop that a word follows in its sentence belongs to the word before it."""
    joined = sentence[:1]
    for index, (start, end) in enumerate(sentence[1:], 1):
        ahead = sentence[index + 1 : index + 3]
        is_inner = block[start:end] == "." and any(block[s].isalnum() for s, _ in ahead)
        if is_inner and joined[-1][1] == start and block[start - 1].isalnum():
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return joined
