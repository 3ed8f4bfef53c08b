"""Finds the sentences and tokens of a text. docs/sentences.md gives the rules."""

from collections.abc import Iterator

from tfmd.languages import general
from tfmd.languages.english import line_breaks
from tfmd.languages.english.stops import split_at_stops
from tfmd.languages.english.tokens import find_tokens
from tfmd.languages.layout import LINE, find_blocks
from tfmd.languages.tokenised import CharacterSpan
from tfmd.settings.language_codes import ENGLISH

Sentences = Iterator[list[CharacterSpan]]


def segment(text: str, lines: bool = False, language: str = ENGLISH) -> Sentences:
    """Yield each sentence's tokens. Every character but white space is in exactly one token.

    With `lines`, each line that is not blank is exactly one sentence.
    """
    if not lines:
        rules = line_breaks if language == ENGLISH else general
        for start, stop in find_blocks(text, rules.ends_at_line_break):
            yield from _sentences(text[start:stop], start, language)
        return
    for line in LINE.finditer(text):
        parts = _sentences(line[0], line.start(), language)
        if tokens := [token for part in parts for token in part]:
            yield tokens


def _sentences(block: str, offset: int, language: str) -> Sentences:
    if language == ENGLISH:
        found = split_at_stops(block, find_tokens(block))
    else:
        found = general.find_sentences(block, language)
    for sentence in found:
        yield [(offset + start, offset + end) for start, end in sentence]
