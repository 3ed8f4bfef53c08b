"""Finds what Project Gutenberg puts around a book."""

import re

from tfmd.formats.source import Source
from tfmd.languages.tokenised import CharacterSpan

_START = re.compile(
    r"(?i)\*{3} ?START OF TH(?:E|IS) (?:COPYRIGHTED )?PROJECT GUTENBERG[^*]{0,300}+\*{3}"
    r"|\*END\*? ?THE SMALL PRINT![^\r\n]*"
)
_CREDIT = re.compile(
    r"\s*+(?:Produced|E-?text prepared|Transcribed from .{0,200}?) by "
    r"(?:\S|[ \t]|(?>\r\n|[\r\n])(?=\S)){1,400}+"
)
_END = re.compile(
    r"(?i)(?:\*{3} ?END OF TH(?:E|IS) (?:COPYRIGHTED )?PROJECT GUTENBERG"
    r"|End of (?:the |this )?Project Gutenberg(?:['’]s| E-?(?:book|text)))"
)
_LONGEST_HEADER, _LONGEST_LICENCE = 20_000, 45_000  # characters; anything longer is a text itself


def wrapping(text: str, source: Source) -> list[CharacterSpan]:
    """The header and the licence, of each book where several have been joined."""
    if "gutenberg" not in (text[:_LONGEST_HEADER] + text[-_LONGEST_LICENCE:]).lower():
        return []
    spans, reached = [], 0
    for start in [*filter(_begins_a_line, _START.finditer(text)), None]:
        stop = start.start() if start else len(text)
        ends = _END.finditer(text, max(reached, stop - _LONGEST_LICENCE), max(reached, stop))
        if end := next(filter(_begins_a_line, ends), None):
            first = end.start()
        elif start and not reached and stop <= _LONGEST_HEADER:
            first = 0
        else:
            continue
        reached = (_CREDIT.match(text, start.end()) or start).end() if start else len(text)
        spans.append((first, reached))
    words = sum(len(text[first:stop].split()) for first, stop in spans)
    source.left_out["words of Project Gutenberg's header and licence"] += words
    return spans


def _begins_a_line(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 40) : found.start()]
    return before.rstrip(" \t")[-1:] in ("", "\r", "\n")


def blanked(text: str, source: Source) -> str:
    """The header becomes spaces, so that offsets still count from the start of the file."""
    parts, reached = [], 0
    for first, stop in wrapping(text, source):
        blank = re.sub(r"[^\r\n]", " ", text[first:stop]) if stop < len(text) else ""
        parts += [text[reached:first], blank]
        reached = stop
    return "".join([*parts, text[reached:]])
