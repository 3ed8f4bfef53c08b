"""The columns of the CRAC 2018 shared task: one document per file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfmd.document import Document
from tfmd.formats.builder import DocumentBuilder
from tfmd.formats.source import Source, split_columns

HEADER = re.compile(r"\s*TOKEN\s+MARKABLE\b", re.IGNORECASE)
MARKABLE = re.compile(r"(?P<position>[BI])-(?P<markable>markable_[^=@\s]+)(?:=(?P<set>[^@\s]+))?")


@dataclass
class _Markable:
    start: int
    end: int
    entity: str | None


def read(source: Source) -> Iterator[Document]:
    builder = DocumentBuilder(source, source.default_key(0))
    markables: dict[str, _Markable] = {}
    for number, line in source.lines:
        cells = split_columns(line)
        if not cells:
            builder.end_sentence()
        elif not HEADER.match(line):
            builder.add_token(cells[0])
            if len(cells) > 1 and cells[1] not in ("-", "_", "O", ""):
                _read_markables(source, cells, builder.token_count - 1, markables, number)
        elif builder.token_count:
            raise source.error(number, "a second header; give each document a file of its own")
    for markable in markables.values():
        builder.add_mention(markable.start, markable.end, entity=markable.entity)
    if builder.token_count:
        yield builder.finish()


def _read_markables(
    source: Source, cells: list[str], token: int, markables: dict[str, _Markable], line: int
) -> None:
    references = dict(enumerate(cells[3].split("@"))) if len(cells) > 3 else {}
    for position, tag in enumerate(cells[1].split("@")):
        match = MARKABLE.fullmatch(tag)
        if not match:
            raise source.error(line, f"cannot read '{tag}'; write it as B-markable_1=set_1")
        if known := markables.get(match["markable"]):
            # The shared task's scorer also takes a markable from its first word to its last.
            if token > known.end + 1:
                source.left_out["gaps inside discontinuous markables"] += 1
            known.end = token
        elif match["position"] == "B":
            refers = references.get(position) != "non_referring"
            markables[match["markable"]] = _Markable(token, token, match["set"] if refers else None)
        else:
            source.flaw(line, f"{match['markable']} goes on but never began", "start it with B-")
