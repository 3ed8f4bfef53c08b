"""CoNLL-U with CorefUD's `Entity` attribute."""

import re
from collections.abc import Iterator

from tfmd.document import Document
from tfmd.formats.builder import DocumentBuilder
from tfmd.formats.source import Source, split_columns

NODE_ID = re.compile(r"\d+(?P<kind>[-.]\d+)?")
_COMMENT = re.compile(r"#\s*(?P<key>[^=]*?)\s*(?:=\s*(?P<value>.*?))?\s*")
_BRACKET = re.compile(r"\((?P<opens>[^()]+)(?P<closed>\))?|(?P<closes>[^()]+)\)")
_PART = re.compile(r"\[(?P<number>\d+)/\d+\]$")
_COLUMNS = 10


def read(source: Source) -> Iterator[Document]:
    builder = DocumentBuilder(source, source.default_key(0))
    declared = False
    position = 0
    fields = ["eid", "etype", "head", "other"]
    speaker = "-"
    for number, line in source.lines:
        if not line.strip():
            builder.end_sentence()
            speaker = "-"
        elif comment := _COMMENT.fullmatch(line.lstrip()):
            key, value = comment["key"], comment["value"]
            if key in ("newdoc", "newdoc id"):
                if declared or builder.token_count:
                    yield builder.finish()
                    position += 1
                builder = DocumentBuilder(source, value or source.default_key(position))
                declared = True
            elif key == "global.Entity" and value:
                fields = value.split("-")
            elif key == "speaker" and value:
                speaker = value
        else:
            _read_node(builder, split_columns(line), fields, speaker, number)
    if declared or builder.token_count:
        yield builder.finish()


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
        builder.add_token(cells[1], speaker)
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
            builder.open_bracket(entity, start, line, named.get("etype") or None)
        if bracket["closed"] or bracket["closes"]:
            builder.close_bracket(entity, line)
