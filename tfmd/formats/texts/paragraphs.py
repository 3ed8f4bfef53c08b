"""Collects the text between tags into paragraphs."""

import re

from tfmd.errors import LimitError
from tfmd.limits import MAX_NESTING

APART = "\0"  # becomes a space where two words would run together
_SPACES, _TOUCHING = re.compile(r"[ \t\r\n\f]+"), re.compile(r"(?<=[\w.,;:!?)\]”])\0++(?=\w)")


class Paragraphs:
    """Collects text, in which a run of white space is one space."""

    def __init__(self) -> None:
        self.done: list[str] = []
        self._lines: list[list[str]] = [[]]

    def add(self, text: str, keeps_lines: bool = False) -> None:
        first, *others = text.split("\n") if keeps_lines else [text]
        self._lines[-1].append(first)
        self._lines += ([line] for line in others)

    def end(self) -> None:
        lines = (_TOUCHING.sub(" ", "".join(line)).replace(APART, "") for line in self._lines)
        if paragraph := "\n".join(_SPACES.sub(" ", line).strip() for line in lines).strip():
            self.done.append(paragraph)
        self._lines = [[]]


def too_deep() -> LimitError:
    return LimitError(f"its elements nest deeper than the limit of {MAX_NESTING:,}; check it")
