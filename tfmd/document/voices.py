"""Who says what in a document, as it is stored. An entity is known by one of its spans."""

from dataclasses import dataclass

from tfmd.document.mention import Span


@dataclass(frozen=True, slots=True)
class Speech:
    start: int
    end: int
    speaker: Span | None = None
    addressee: Span | None = None
    score: float | None = None
    speaker_name: str | None = None
    """As the input gives it."""


@dataclass(frozen=True)
class Voices:
    speeches: list[Speech]
    narrator: Span | None = None
    narrator_name: str | None = None
    """As the user gives it."""
