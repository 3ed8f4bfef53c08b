"""Reads the lines of a corrections file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfmd.errors import TfmdError, suggest
from tfmd.io.textfile import split_lines

NOBODY = "?"
_MANY = 1000
_FORMS = {
    "join": (1, _MANY, "join Elizabeth Bennet | Lizzy"),
    "apart": (2, 2, "apart Mr. Bennet | Mrs. Bennet"),
    "move": (2, 2, "move said [she] coldly | Jane"),
    "rename": (2, 2, "rename Lizzy | Elizabeth Bennet"),
    "type": (2, 2, "type Longbourn | place"),
    "drop": (1, _MANY, "drop Heaven"),
    "speaker": (2, 3, "speaker I have lost my glove | Nora"),
    "document": (1, 1, "document emma"),
}
"""The fewest and the most parts of each kind of line, and an example."""
_VERB = re.compile(r"\s*([^\s:]*):?(.*)", re.DOTALL)
_PIECE = re.compile(r"\\[\\|\[\]@]|(?<!\S)@\d{1,12}(?=\s*(?:\||\Z))|.", re.DOTALL)


@dataclass(frozen=True)
class Part:
    """What stands between two bars: a name, a type, or words of the text."""

    words: str
    before: str = ""
    after: str = ""
    has_brackets: bool = False
    at: int | None = None
    """A character within `words`, for words that the text has several times."""

    @property
    def is_place(self) -> bool:
        return self.has_brackets or self.at is not None

    def __str__(self) -> str:
        words = f"{self.before}[{self.words}]{self.after}" if self.has_brackets else self.words
        return words.strip()


@dataclass(frozen=True)
class Line:
    number: int
    verb: str
    parts: tuple[Part, ...]
    document: str | None
    """The only one that it applies to."""


def parse(text: str, name: str) -> Iterator[Line]:
    document = None
    for number, line in enumerate(split_lines(text), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            verb, parts = _parse_line(line)
        except TfmdError as error:
            raise TfmdError(f"{name}:{number}: {error}") from None
        if verb == "document":
            document = None if str(parts[0]) == "*" else str(parts[0])
        else:
            yield Line(number, verb, parts, document)


def _parse_line(line: str) -> tuple[str, tuple[Part, ...]]:
    found = _VERB.match(line)
    assert found
    verb = found[1].lower()
    if verb not in _FORMS:
        raise TfmdError(f"a line cannot begin with '{found[1][:40]}'; {suggest(verb, _FORMS)}")
    fewest, most, example = _FORMS[verb]
    groups: list[list[str]] = [[]]
    for piece in _PIECE.findall(found[2]):
        groups.append([]) if piece == "|" else groups[-1].append(piece)
    parts = tuple(map(_part, groups))
    if not fewest <= len(parts) <= most or not all(part.words for part in parts):
        raise TfmdError(f"this {verb} line has too few or too many parts; write it as '{example}'")
    if verb in ("rename", "type") and parts[1].is_place:
        raise TfmdError("a new name or type is no place in the text; write \\ before [, ] and @")
    return verb, parts


def _part(pieces: list[str]) -> Part:
    brackets = [piece for piece in pieces if piece in ("[", "]")]
    if brackets not in ([], ["[", "]"]):
        raise TfmdError("a part has one pair of brackets or none; write the text's own as \\[ \\]")
    texts, at = [""], None
    for piece in pieces:
        if piece in brackets:
            texts.append("")
        elif piece[0] == "@" and piece[1:]:
            at = int(piece[1:])
        else:
            texts[-1] += piece[-1]
    before, words, after = texts if brackets else ("", texts[0], "")
    return Part(" ".join(words.split()), before, after, bool(brackets), at)
