"""Reads WebVTT and SubRip. A voice goes on until another is named."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from tfmd.document import Document
from tfmd.formats.source import Source
from tfmd.formats.texts.transcript import NOBODY, Utterance, seconds, transcript
from tfmd.languages.labels import LABEL, TIME

_TIMING = re.compile(rf"\s*({TIME})\s*-->\s*({TIME})(\s.*)?")
_NO_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s>]+)?\s+([^>]*)>")
_MARKUP = re.compile(
    r"(?i)</?(?:[biucv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}"
)
_NEW_SPEAKER = re.compile(r"(?:>>|-(?![-\d]))\s*")
_SENTENCE_END = re.compile(r"""[.?!…\])♪]["'”’]?$""")

_Cue = tuple[dict[str, Any], list[str]]


def read(source: Source) -> Iterator[Document]:
    yield transcript(_utterances(list(_cues(source))), source.default_key(0), source.choices)


def _cues(source: Source) -> Iterator[_Cue]:
    blocks = (
        list(lines)
        for filled, lines in groupby(source.each_line(), lambda x: bool(x[1].strip()))
        if filled
    )
    for block in blocks:
        lines = [line.strip() for _, line in block]
        arrows = [n for n, line in enumerate(lines) if "-->" in line and line[:1].isdigit()]
        if not arrows and _NO_CUE.match(lines[0]):
            source.left_out["comments"] += lines[0].startswith("NOTE")
            continue
        if not arrows or (arrows[0] > 1 and not _NO_CUE.match(lines[0])):
            raise source.error(
                block[0][0],
                "this text belongs to no cue; remove the blank line above it, or give it times "
                "such as 00:00:01.000 --> 00:00:02.000",
            )
        for at, stop in zip(arrows, [*arrows[1:], len(lines)], strict=True):
            if not (timing := _TIMING.fullmatch(lines[at])):
                raise source.error(
                    block[at][0], "these are no times; write 00:00:01.000 --> 00:00:02.000"
                )
            stop -= stop < len(lines) and lines[stop - 1].isdigit()  # the next cue's number
            yield (
                {"start_time": seconds(timing[1]), "end_time": seconds(timing[2])},
                lines[at + 1 : stop],
            )


def _utterances(cues: list[_Cue]) -> Iterator[Utterance]:
    """A `Name:` that is used once must begin a sentence, since a line may begin anywhere."""
    every_line = [line for _, lines in cues for line in lines]
    has_voices = any(map(_VOICE.search, every_line))
    uses = Counter(label["name"] for line in every_line if (label := LABEL.match(_plain(line))))
    speaker, last = NOBODY, "."
    for times, lines in cues:
        spoken: list[tuple[str, str]] = []
        for line in lines:
            first, *rest = _VOICE.split(line)
            for voice, marked in zip([None, *rest[::2]], [first, *rest[1::2]], strict=True):
                words = _plain(marked)
                label = None if has_voices else LABEL.match(words)
                if voice is not None:
                    speaker = html.unescape(voice)
                elif label and (uses[label["name"]] > 1 or _SENTENCE_END.search(last)):
                    speaker, words = label["name"], words[label.end() :].strip()
                elif _NEW_SPEAKER.match(words) and _SENTENCE_END.search(last):
                    speaker = NOBODY
                if words:
                    spoken.append((speaker, last := words))
        for voice, run in groupby(spoken, lambda pair: pair[0]):
            yield Utterance(voice, " ".join(words for _, words in run), times)


def _plain(line: str) -> str:
    return html.unescape(_MARKUP.sub("", line)).strip()
