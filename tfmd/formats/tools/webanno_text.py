"""The text and tokens of a WebAnno TSV file, which gives them twice: by sentence and by row."""

import re
from dataclasses import dataclass, field

from tfmd.document import Document
from tfmd.document.offsets import Utf16
from tfmd.formats.source import Source, split_columns
from tfmd.languages.tokenised import CharacterSpan
from tfmd.limits import MAX_TEXT_CHARACTERS

_NAME = re.compile(r"\d+-\d+(\.\d+)?")
_OFFSETS = re.compile(r"([0-9]{1,12})-([0-9]{1,12})")
_CONTROLS = {"\t": "t", "\n": "n", "\r": "r", "\f": "f", "\b": "b"}
_UNESCAPED = {letter: character for character, letter in _CONTROLS.items()}
# INCEpTION escapes less in a sentence's text than in a column.
RESERVED_IN_TEXT = re.compile(r"[\\\t\r\f\x08]")
RESERVED_IN_COLUMNS = re.compile(r"[\\\[\]|_;*\t\n\r]|-(?=>)")


@dataclass(slots=True)
class Unit:
    """A row: a token, or a part of the token above it."""

    line: int
    cells: tuple[str, ...]
    start: int
    end: int

    @property
    def name(self) -> str:
        return self.cells[0]

    @property
    def is_part(self) -> bool:
        return "." in self.name


@dataclass
class _Sentence:
    lines: list[str] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)


def escape(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(lambda found: "\\" + _CONTROLS.get(found[0], found[0]), text)


def unescape(text: str) -> str:
    return re.sub(r"\\([\\\[\]|_;*tnrfb-])", lambda c: _UNESCAPED.get(c[1], c[1]), text)


def read_text(source: Source, width: int) -> tuple[Document, list[Unit]]:
    """Return the units with offsets in code points. Line breaks fill the gaps between sentences."""
    document = Document(source.default_key(0), [])
    texts: list[str] = []
    units: list[Unit] = []
    characters = counted = 0
    for sentence in _sentences(source, width):
        first = sentence.units[0]
        gap = first.start - counted
        if gap < 0 or first.start > 2 * MAX_TEXT_CHARACTERS:
            cause = f"offset {first.start} does not follow the sentence before"
            raise source.error(first.line, f"{cause}; export the file again")
        counted = max(unit.end for unit in sentence.units)
        text, places = _sentence_text(source, sentence)
        characters += gap
        document.sentences.append([])
        for unit, (start, end) in zip(sentence.units, places, strict=True):
            unit.start, unit.end = characters + start, characters + end
            if not unit.is_part:
                document.sentences[-1].append(text[start:end])
                document.token_starts.append(unit.start)
        units += sentence.units
        texts += ["\n" * gap, text]
        characters += len(text)
    document.text = "".join(texts)
    return document, units


def _sentences(source: Source, width: int) -> list[_Sentence]:
    sentences = [_Sentence()]
    for number, line in source.lines:
        if line.startswith("#Text="):
            if sentences[-1].units:
                sentences.append(_Sentence())
            sentences[-1].lines.append(line.removeprefix("#Text="))
        elif (cells := tuple(split_columns(line))) and not line.lstrip(' "').startswith("#"):
            offsets = _OFFSETS.fullmatch(cells[1]) if len(cells) > 1 else None
            if len(cells) < width or not offsets or not _NAME.fullmatch(cells[0]):
                raise source.error(
                    number,
                    f"expected {width} columns that begin like 1-1, 0-3 and Ada; "
                    "export the file again (a spreadsheet turns those into dates)",
                )
            sentences[-1].units.append(Unit(number, cells, int(offsets[1]), int(offsets[2])))
    return [sentence for sentence in sentences if sentence.units]


def _sentence_text(source: Source, sentence: _Sentence) -> tuple[str, list[CharacterSpan]]:
    """Writers differ in what they escape, so take the reading that the tokens agree with."""
    written, origin = "\n".join(sentence.lines), sentence.units[0].start
    trimmed = "\n".join(line.rstrip(" \t") for line in sentence.lines)  # an editor may pad lines
    for text in (unescape(written), written, unescape(trimmed)):
        at = Utf16(text).character
        places = [(at(unit.start - origin), at(unit.end - origin)) for unit in sentence.units]
        if (wrong := _first_misfit(text, sentence.units, places)) is None:
            return text[: max(end for _, end in places)], places
    assert wrong is not None
    raise source.error(
        wrong.line,
        f"the #Text above does not have '{wrong.cells[2][:40]}' at {wrong.cells[1]}; "
        "export the file again",
    )


def _first_misfit(text: str, units: list[Unit], places: list[CharacterSpan]) -> Unit | None:
    reached = 0
    for unit, (start, end) in zip(units, places, strict=True):
        in_order = (0 if unit.is_part else reached) <= start <= end <= len(text)
        readings = unit.cells[2].strip(), unescape(unit.cells[2]).strip()
        if not in_order or text[start:end].strip() not in readings:
            return unit
        reached = reached if unit.is_part else end
    return None
