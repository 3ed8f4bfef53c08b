"""Finds where a text's layout ends a sentence, whatever its punctuation."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from tfmd.languages.markup import BULLETS
from tfmd.languages.tokenised import CharacterSpan

LINE = re.compile(r"[^\r\n\v\f\x85\u2028\u2029]+")
_NEWLINE = r"(?>\r\n|[\r\n])"
_ELEMENT = r"(?i:p|div|li|[uo]l|t[dhr]|table|h[1-6r]|blockquote|title)"
_BLOCK_END = re.compile(
    r"(?=[\r\n\f\u2029<#|=`-])(?:"  # a quick way past most characters
    rf"{_NEWLINE}(?=[^\S\r\n]*+[\r\n])|[\f\u2029]"  # a blank line or a page break
    rf"|{_NEWLINE}(?=[ \t]*+(?:[{BULLETS}|]|#{{1,6}}|\d{{1,3}}[.)])[ \t])"  # before an item
    r"|(?<![^\r\n])(?:#{1,6}[ \t]|```|[-=]{3,}+(?![^\r\n]))[^\r\n]*"  # a heading, fence or rule
    rf"|(?:</{_ELEMENT}>\s*+)++|(?=<{_ELEMENT}[ >])"
    r"|(?:(?i:<br ?/?>)\s*+){1,9}+(?![a-z]))"
)
_LABEL = re.compile(r"\s*+(?:\[?\d\d?:\d\d|[^\W\d][\w.'’-]{0,20}+(?: [A-Z0-9][\w.-]{0,20}+){0,2}:)")
_FINISHED = re.compile(r"""[.!?…]["'”’)\]_*]{0,3}$""")
_NARROW = 45  # characters; little prose is wrapped more narrowly than this
_WIDE = 160  # or more widely than this
_NARROW_LIST = 30  # lines that are narrower may all be full by chance
_PLAINLY_SHORT = 0.75  # of the width; the lines of a printed page differ in length
UNWRAPPED, DOUBTFUL, WRAPPED = range(3)
Judge = Callable[[str, str, int], bool]
"""Whether a sentence ends between a line's last word and the next's first, by how full it is."""


def find_blocks(text: str, judge: Judge) -> Iterator[CharacterSpan]:
    """Yield the stretches of text that no sentence leaves."""
    start = 0
    for found in _BLOCK_END.finditer(text):
        yield from _cut_at_lines(text, start, found.end(), judge)
        start = found.end()
    yield from _cut_at_lines(text, start, len(text), judge)


def _cut_at_lines(text: str, start: int, stop: int, judge: Judge) -> Iterator[CharacterSpan]:
    found = [line for line in LINE.finditer(text, start, stop) if not line[0].isspace()]
    if len(found) < 2:
        return iter([(start, stop)])
    lines = [line[0].rstrip() for line in found]
    cuts = (found[index].start() for index in _lines_that_start_sentences(lines, judge))
    return pairwise([start, *cuts, stop])


def _lines_that_start_sentences(lines: list[str], judge: Judge) -> Iterator[int]:
    lowercase = [line.lstrip()[0].islower() for line in lines]
    is_list = _is_list(lines, sum(lowercase))
    has_labels = bool(_LABEL.match(lines[0]))
    for index in range(1, len(lines)):
        is_turn = has_labels and _LABEL.match(lines[index])  # a speaker, a header field or a time
        may_start = is_list or not lowercase[index]
        if is_turn or (may_start and _starts_anew(lines, index, is_list, judge)):
            yield index


def _is_list(lines: list[str], lowercase: int) -> bool:
    """Whether its lines are items: few start in lower case, or all are a word or two."""
    if len(lines) < 3:
        return False
    if lowercase * 5 >= len(lines):
        return all(len(line.split(None, 2)) < 3 and line[-1].isalnum() for line in lines)
    width = max(map(len, lines))
    if width >= _NARROW_LIST and all(_filled(*pair) > width for pair in pairwise(lines)):
        return False  # wrapped prose that is full of names
    return len(lines) > 4 or not any(_FINISHED.search(line[-4:]) for line in lines)


def _filled(line: str, following: str) -> int:
    """The line's length, if it had the next word too."""
    return len(line) + 1 + len(following.split(None, 1)[0])


def _starts_anew(lines: list[str], index: int, is_list: bool, judge: Judge) -> bool:
    """A line was not wrapped if the next word would have fitted on it."""
    line = lines[index - 1]
    last, first = line.rsplit(None, 1)[-1], lines[index].split(None, 1)[0]
    # A line of one word, such as an address, may be longer than the rest were allowed to be.
    near = lines[max(0, index - 3) : index + 2]
    width = max((len(other) for other in near if " " in other.lstrip()), default=0)
    filled = _filled(line, first)
    is_narrow = width < _NARROW
    is_item = is_list or (is_narrow and (line.istitle() or line.isupper()))
    is_unwrapped = is_item or len(line) > _WIDE or filled <= _PLAINLY_SHORT * width
    if last[-1] in "-\u00ad\u2010":
        return False
    if _FINISHED.search(last[-4:]):  # it may be an abbreviation, which is judged later
        return is_unwrapped and (is_list and is_narrow or not (last.istitle() and len(last) < 5))
    if is_unwrapped:
        return judge(last, first, UNWRAPPED)
    if is_narrow and filled <= width:
        return judge(last, first, DOUBTFUL)
    return (filled <= width or is_narrow or len(lines) == 2) and judge(last, first, WRAPPED)
