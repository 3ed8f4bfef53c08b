"""What this package reads of a `Document`, which names its entities with the word lists here."""

from typing import Protocol

CharacterSpan = tuple[int, int]
"""Code points, the end excluded."""


class TokenisedText(Protocol):
    sentences: list[list[str]]
    text: str | None
    token_starts: list[int]

    @property
    def tokens(self) -> list[str]: ...

    @property
    def sentence_starts(self) -> list[int]: ...
