"""Writes CoNLL-2012. A document that was read from it keeps all but its last column."""

import re
from collections.abc import Iterable, Iterator

from tfmd.document import Document, Original
from tfmd.formats.corpora.brackets import bracketed, brackets
from tfmd.formats.corpora.conll import BEGIN, END, row_cells
from tfmd.formats.sink import Sink, UniqueNames

_KEY = re.compile(r"(?s)(?P<name>.+)_(?P<part>0|[1-9][0-9]{0,8})")
_LAST_CELL = re.compile(r"(?<![^ \t])[^ \t]++(?=[ \t]*+$)")


def write(documents: Iterable[Document], sink: Sink) -> None:
    names: dict[int, UniqueNames] = {}
    for document in documents:
        numbered = bracketed(document, document.mentions, sink)
        marks = {token: "|".join(of_token) for token, of_token in brackets(numbered).items()}
        key = _KEY.fullmatch(document.doc_key)
        wanted, part = (key["name"], int(key["part"])) if key else (document.doc_key, 0)
        fitted = re.sub(r"^#|[\s\x00\ufeff]|^$", "_", wanted)
        name = names.setdefault(part, UniqueNames()).take(fitted)
        original = document.original_in("conll")
        rows = _rows(document, f"{name}\t{part}", marks, sink)
        lines = _edited(document, original, marks) if original else list(rows)
        if name != fitted:  # the scorer would take two documents of one name for one
            lines = [line for line in lines if not _holds([line], BEGIN)]
        if not (original and _holds(lines, BEGIN)):
            sink.lost["document keys as they were"] += name != wanted
            lines.insert(0, f"#begin document ({name}); part {part:03}")
        sink.write_lines(*lines, *["#end document"] * (not _holds(lines, END)))


def _holds(lines: list[str], pattern: re.Pattern[str]) -> bool:
    return any(pattern.match(line.lstrip(" ")) for line in lines)


def _rows(document: Document, name: str, marks: dict[int, str], sink: Sink) -> Iterator[str]:
    speakers = document.speakers
    for sentence, offset in zip(document.sentences, document.sentence_starts, strict=True):
        for index, token in enumerate(sentence):
            speaker = sink.cell(speakers[offset + index], "speakers")
            mark = marks.get(offset + index, "-")
            yield f"{name}\t{index}\t{sink.cell(token)}\t-\t*\t-\t-\t-\t{speaker}\t*\t{mark}"
        if sentence:
            yield ""


def _edited(document: Document, original: Original, marks: dict[int, str]) -> list[str]:
    lines = list(original.lines)
    if document.is_as_read:
        return lines
    last_cells = {row_cells(lines[index])[-1] for index in original.token_lines}
    nothing = "_" if "_" in last_cells and "-" not in last_cells else "-"
    for token, index in enumerate(original.token_lines):
        line = lines[index]
        cells = row_cells(line)
        after_word = len(cells) > original.word_column + 1
        is_bracket = after_word and bool({"(", ")"} & set(cells[-1]))
        mark = marks.get(token, nothing)
        if line.endswith("\t") and not is_bracket:  # LitBank leaves the column empty
            lines[index] = line + marks.get(token, "")
        elif after_word and cells[-1] != "*":
            last = _LAST_CELL.search(line)
            assert last is not None
            lines[index] = line[: last.start()] + mark + line[last.end() :]
        else:
            lines[index] = line.rstrip(" ") + ("\t" if "\t" in line else " ") + mark
    return lines
