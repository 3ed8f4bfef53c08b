"""A stretch of direct speech, or a turn of a transcript, with its people."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tfmd.document.entities import Entity
from tfmd.document.mention import Span
from tfmd.document.section import Section, section_at
from tfmd.document.voices import Speech
from tfmd.languages.tokenised import TokenisedText

CUES = "cues"
"""The key of `extra` that holds a transcript's times, each with its place in the text."""


@dataclass(frozen=True, slots=True)
class Quotation:
    """Direct speech without its marks, or a turn of a transcript. A tag cuts a quotation in two.

    - `start` and `end` are its first and last token, and `text` is its words. If the document has
      a text, `start_char` and `end_char` give its place there.
    - `speaker` and `addressee` are each an `Entity`, or `None`.
    - `score` is the probability that the speaker is right. It is 1 if the input names the speaker.
    - `speaker_name` is the input's name for the speaker, or else the entity's. A transcript's
      speaker has a name even if no mention refers to them.
    - `start_time` and `end_time` are in seconds, if a transcript has times.
    - `section` is the `Section` in which it starts, if the document has chapters or pages.
    """

    start: int
    end: int
    start_char: int | None
    end_char: int | None
    text: str
    speaker: Entity | None
    addressee: Entity | None
    score: float | None
    speaker_name: str | None
    start_time: float | None = None
    end_time: float | None = None
    section: Section | None = None


def placed(
    document: TokenisedText, speeches: Sequence[Speech], cues: Any
) -> Iterator[tuple[Speech, dict[str, Any]]]:
    """Each with its characters and its times, as far as those are known."""
    tokens = document.tokens
    known = [c for c in cues if _is_cue(c)] if isinstance(cues, list) else []
    starts = [cue["start_char"] for cue in known]
    for speech in speeches:
        place: dict[str, Any] = {"start_char": None, "end_char": None}
        if document.text is not None:
            first = document.token_starts[speech.start]
            stop = document.token_starts[speech.end] + len(tokens[speech.end])
            place = {"start_char": first, "end_char": stop}
            own = known[max(0, bisect_left(starts, first + 1) - 1) : bisect_left(starts, stop)]
            times = {"start_time": own[:1], "end_time": own[-1:]}
            place |= {key: c[key] for key, cue in times.items() for c in cue if key in c}
        yield speech, place


def _is_cue(cue: Any) -> bool:
    if not isinstance(cue, dict) or type(cue.get("start_char")) is not int:
        return False
    return all(type(cue.get(key, 0)) in (int, float) for key in ("start_time", "end_time"))


def quotations_of(
    document: TokenisedText,
    speeches: Sequence[Speech],
    cues: Any,
    who: Mapping[Span | None, Entity],
    sections: Sequence[Section],
) -> list[Quotation]:
    tokens, found = document.tokens, []
    for speech, place in placed(document, speeches, cues):
        speaker = who.get(speech.speaker)
        if document.text is None:
            text = " ".join(tokens[speech.start : speech.end + 1])
        else:
            text = document.text[place["start_char"] : place["end_char"]]
        quotation = Quotation(
            speech.start,
            speech.end,
            text=text,
            speaker=speaker,
            addressee=who.get(speech.addressee),
            score=speech.score,
            speaker_name=speech.speaker_name or (speaker.name if speaker else None),
            section=section_at(sections, place["start_char"]),
            **place,
        )
        found.append(quotation)
    return found
