"""Cuts a text into passages that can each be read alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from tfmd.document.entities import is_word
from tfmd.document.mention import NAME
from tfmd.document.resolving.replacing import Replacement, Replacer, Resolved
from tfmd.document.section import Section
from tfmd.errors import TfmdError, brief
from tfmd.languages.paragraphs import paragraph_starts
from tfmd.languages.tokenised import TokenisedText

_OPENING_TOKENS = 30  # within which a pronoun that stays leaves a reader lost


def require_length(words: object) -> None:
    if type(words) is not int or words < 1:
        raise TfmdError(f"a passage cannot have {brief(words)} words; give a number such as 200")


def passages(
    document: TokenisedText,
    replacer: Replacer,
    words: int,
    sections: Sequence[Section],
) -> Iterator[Resolved]:
    """Each has up to so many words of the original, unless one sentence has more."""
    require_length(words)
    starts, tokens = replacer.starts, replacer.tokens
    chapters = (bisect_left(starts, s.start_char) for s in sections if s.kind == "chapter")
    cuts = _cuts(document, replacer, words, sorted({0, *chapters, len(tokens)}))
    for start, stop in pairwise([*cuts, len(tokens)]):
        end = starts[stop - 1] + len(tokens[stop - 1])
        yield replacer.applied(_replacements(replacer, start, stop), starts[start], end)


def _cuts(
    document: TokenisedText,
    replacer: Replacer,
    words: int,
    chapters: list[int],
) -> Iterator[int]:
    """In the second half of its room, a passage ends where the next one begins most clearly."""
    sentences = sorted({*document.sentence_starts, *chapters})
    paragraphs = set(paragraph_starts(document))
    counts = list(accumulate(map(is_word, replacer.tokens), initial=0))

    def clearness(cut: int) -> tuple[bool, bool, bool, int]:
        opening = replacer.between(cut, cut + _OPENING_TOKENS)
        stays = any(
            m.span in replacer.pronouns and not replacer.of_pronoun(m, e) for m, e in opening
        )
        return not {cut - 1, cut} <= replacer.spoken, not stays, cut in paragraphs, cut

    for start, stop in pairwise(chapters):
        while start < stop:
            yield start
            first = bisect_right(sentences, start)
            last = bisect_right(sentences, counts[start] + words, first, key=counts.__getitem__)
            fitting = sentences[first : max(last, first + 1)]
            late = [cut for cut in fitting if 2 * (counts[cut] - counts[start]) >= words]
            start = stop if stop <= fitting[-1] else max(late or fitting[-1:], key=clearness)


def _replacements(replacer: Replacer, start: int, stop: int) -> Iterator[Replacement]:
    """The first time that a passage names someone, it has the full name."""
    named, covered = set[int](), -1
    for mention, entity in replacer.between(start, stop):
        is_first = entity.id not in named
        found = replacer.of_pronoun(mention, entity, is_first)
        if is_first and mention.kind == NAME and entity.is_named and mention.start > covered:
            found = replacer.of_short_name(mention, entity)
        if found or mention.kind == NAME:
            named.add(entity.id)
            covered = max(covered, mention.end)
        if found:
            yield found
