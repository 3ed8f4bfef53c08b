"""CoNLL-U with CorefUD's `Entity` attribute."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from tfmd.document import Document
from tfmd.formats.builder import DocumentBuilder
from tfmd.formats.source import Source, split_columns

NODE_ID = re.compile(r"\d+(?P<kind>[-.]\d+)?")
COMMENT = re.compile(r"\s*+#\s*+(?P<key>[^=]*[^=\s]|)\s*+(?:=\s*+(?P<value>.*\S|)\s*+)?")
NEWDOC = ("newdoc", "newdoc id")
_BRACKET = re.compile(r"\((?P<opens>[^()]+)(?P<closed>\))?|(?P<closes>[^()]+)\)")
_PART = re.compile(r"\[(?P<number>\d+)/\d+\]$")
_COLUMNS = 10


def read(source: Source) -> Iterator[Document]:
    fields = ["eid", "etype", "head", "other"]
    for position, (key, extent) in enumerate(_split_documents(source)):
        builder = DocumentBuilder(source, key or source.default_key(position))
        speaker, has_more = "-", False
        for number, line in source.lines[extent.start - 1 : extent.stop - 1]:
            if not line.strip():
                builder.end_sentence()
                speaker = "-"
            elif comment := COMMENT.fullmatch(line):
                if comment["key"] == "global.Entity" and comment["value"]:
                    fields = comment["value"].split("-")
                elif comment["key"] == "speaker" and comment["value"]:
                    speaker = comment["value"]
            else:
                cells = split_columns(line)
                has_more = has_more or set(cells[2:-1]) != {"_"}
                _read_node(builder, cells, fields, speaker, number)
        yield builder.finish_with_lines("conllu", extent, has_more, entity_fields="-".join(fields))


def _split_documents(source: Source) -> Iterator[tuple[str | None, range]]:
    """A document begins with the run of comments that holds its `newdoc`."""
    key, first, comments_from, begun = None, 1, 1, False
    for number, line in source.lines:
        comment = COMMENT.fullmatch(line)
        if not comment:
            begun, comments_from = begun or bool(line.strip()), number + 1
        elif comment["key"] in NEWDOC:
            if begun:
                yield key, range(first, comments_from)
                first = comments_from
            key, begun, comments_from = comment["value"], True, number + 1
    if begun:
        yield key, range(first, len(source.lines) + 1)


def _read_node(
    builder: DocumentBuilder, cells: list[str], fields: list[str], speaker: str, line: int
) -> None:
    source = builder.source
    node = NODE_ID.fullmatch(cells[0])
    if len(cells) != _COLUMNS or not node:
        raise source.error(
            line,
            f"expected a word's number and 9 more tab-separated columns, found '{cells[0][:20]}' "
            f"and {len(cells) - 1}; mend the line, or name the right format with --from",
        )
    start = builder.token_count  # for an empty node, this is the next real word
    if not node["kind"]:
        if cells[0] == "1":
            builder.end_sentence()
        builder.add_token(cells[1], speaker, line)
    elif node["kind"].startswith("."):
        source.left_out["empty nodes"] += 1
    for attribute in cells[-1].split("|"):
        if attribute.startswith("Entity="):
            _read_brackets(builder, attribute.removeprefix("Entity="), fields, start, line)


def _read_brackets(
    builder: DocumentBuilder, value: str, fields: list[str], start: int, line: int
) -> None:
    if _BRACKET.sub("", value):
        raise builder.source.error(
            line, f"cannot read Entity={value}; write '(e1-person', 'e1)' or '(e1-person)'"
        )
    for bracket in _BRACKET.finditer(value):
        named = dict(zip(fields, (bracket["opens"] or "").split("-"), strict=False))
        entity = bracket["closes"] or named.get("eid") or named.get("GRP") or named[fields[0]]
        if part := _PART.search(entity):
            if bracket["opens"] and part["number"] == "1":
                builder.source.left_out["discontinuous mentions"] += 1
            continue
        if bracket["opens"]:
            builder.open_bracket(entity, start, line, unquote(named.get("etype", "")) or None)
        if bracket["closed"] or bracket["closes"]:
            builder.close_bracket(entity, line)
