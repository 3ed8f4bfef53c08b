"""Transcripts: the words become the text, and the speakers and times are kept beside it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from tfmd.document import Document
from tfmd.document.quotation import CUES
from tfmd.formats.source import Choices, Source
from tfmd.formats.texts.text import as_chosen
from tfmd.languages.labels import LABEL, TIME

NOBODY = "-"
_TIME_ALONE = re.compile(rf"\s*[\[(]?({TIME})[\])]?\s*")


@dataclass(frozen=True)
class Utterance:
    speaker: str
    words: str
    facts: dict[str, Any] = field(default_factory=dict)
    """Its times, or a table's other columns."""


def read(source: Source) -> Iterator[Document]:
    """A line without a label goes on with the turn before it."""
    utterances, speaker, time = [], NOBODY, None
    for _, line in source.each_line():
        if alone := _TIME_ALONE.fullmatch(line):
            time = alone[1]
            continue
        if label := LABEL.match(line):
            speaker, line = label["name"], line[label.end() :]
            time = label["time"] or label["later_time"] or time
            source.left_out["notes in brackets after a speaker's name"] += bool(label["note"])
        if line.strip():
            utterances.append(
                Utterance(speaker, line, {"start_time": seconds(time)} if time else {})
            )
            time = None
    if utterances and speaker == NOBODY:
        cause = "no line begins with a speaker; write 'Name: words', or read it with --from text"
        raise source.error(1, cause)
    yield transcript(utterances, source.default_key(0), source.choices)


def seconds(time: str) -> float:
    """Of `1:02:03.5` or `02:03,5`."""
    parts = reversed(time.replace(",", ".").split(":"))
    return round(sum(float(part) * 60.0**power for power, part in enumerate(parts)), 3)


def transcript(utterances: Iterable[Utterance], doc_key: str, choices: Choices) -> Document:
    """Each turn is a paragraph. Names that differ only in case are one speaker's."""
    speakers: list[str] = []
    parts, starts, cues, size = [], [], [], 0
    spellings: dict[str, str] = {}
    for utterance in utterances:
        name = " ".join(utterance.speaker.split()) or NOBODY
        speaker, words = spellings.setdefault(name.casefold(), name), utterance.words.strip()
        gap = (
            ""
            if not speakers
            else "\n\n"
            if speakers[-1] != speaker
            else "\n"
            if choices.lines
            else " "
        )
        parts += [gap, words]
        starts.append(size + len(gap))
        speakers.append(speaker)
        size = starts[-1] + len(words)
        if utterance.facts:
            cues.append({"start_char": starts[-1], "end_char": size, **utterance.facts})
    document = as_chosen("".join(parts), doc_key, choices)
    if set(speakers) - {NOBODY}:
        each = (speakers[bisect_right(starts, place) - 1] for place in document.token_starts)
        document.extra["speakers"] = [list(islice(each, len(s))) for s in document.sentences]
    if cues:
        document.extra[CUES] = cues
    return document
