"""CoNLL-U with CorefUD's `Entity` attribute, or with its forerunner or Stanza's."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from tfmd.document import Document
from tfmd.formats.corpora.builder import DocumentBuilder
from tfmd.formats.fields import SENTENCE_IDS
from tfmd.formats.source import Source, split_columns

NODE_ID = re.compile(r"\d+(?P<kind>[-.]\d+)?")
COMMENT = re.compile(r"\s*+#\s*+(?P<key>[^=]*[^=\s]|)\s*+(?:=\s*+(?P<value>.*\S|)\s*+)?")
OWN_LABEL = "mention_label"
"""In the field `other`, where a mention's label is not its entity's type."""
NEWDOC = ("newdoc", "newdoc id")
BRACKET = re.compile(r"\((?P<opens>[^()]+)(?P<closed>\))?|(?<![^()])(?P<closes>[^()]++)\)")
_PART = re.compile(r"\[(?P<number>\d+)/\d+\]$")
_TYPE_FIRST = re.compile(r"(?:^|\|)Entity=\([^\W\d]+-\d+(?![^-()|])")
_ENTITY = re.compile(r"[\s|]Entity=")
_OF_STANZA = re.compile(r"(unit|start|end)-(?:repr-)?id(\d+)")
_OLD_SPAN = re.compile(r"(\d{1,9})(\.\d+)?(?:-(\d{1,9})(?:\.\d+)?)?")
_HEAD = re.compile(r"[1-9][0-9]{0,8}")
_COLUMNS = 10

_Lines = list[tuple[int, str]]


def read(source: Source) -> Iterator[Document]:
    declared: list[str] = []
    for position, (key, lines) in enumerate(_split_documents(source)):
        builder = DocumentBuilder(source, key or source.default_key(position))
        fields = declared or _undeclared_fields(lines)
        ids: list[str | None] = []
        speaker, sentence_id, has_more = "-", None, False
        is_other = not any(_ENTITY.search(line) for _, line in lines)
        for number, line in lines:
            if not line.strip():
                builder.end_sentence()
                speaker = "-"
            elif comment := COMMENT.fullmatch(line):
                if comment["key"] == "global.Entity" and comment["value"]:
                    fields = declared = comment["value"].split("-")
                elif comment["key"] == "speaker" and comment["value"]:
                    speaker = comment["value"]
                elif comment["key"] == "sent_id":
                    sentence_id = comment["value"]
            else:
                cells = split_columns(line)
                has_more = has_more or set(cells[2:-1]) != {"_"}
                _read_node(builder, cells, fields, speaker, number)
                if is_other and "-" not in cells[0] and "=" in cells[-1]:
                    _read_other_layouts(builder, cells, number)
                if builder.sentence_count > len(ids):
                    ids.append(sentence_id)
                    sentence_id = None
        header = "" if is_other else "-".join(fields)
        found = builder.finish_with_lines("conllu", lines, has_more, entity_fields=header)
        if any(ids):
            found.extra[SENTENCE_IDS] = ids
        yield found


def _undeclared_fields(lines: _Lines) -> list[str]:
    """Before it had a header, GUM wrote `(person-1`, and closed that with `person-1)`."""
    first = next((line for _, line in lines if "Entity=(" in line and line[0] != "#"), "")
    is_old = _TYPE_FIRST.search(split_columns(first)[-1]) if first else False
    return ["entity", "GRP"] if is_old else ["eid", "etype", "head", "other"]


def _split_documents(source: Source) -> Iterator[tuple[str | None, _Lines]]:
    """A document begins with the run of comments that holds its `newdoc`."""
    key, comments_from, begun = None, 0, False
    lines: _Lines = []
    for number, line in source.each_line():
        lines.append((number, line))
        comment = COMMENT.fullmatch(line)
        if not comment:
            begun, comments_from = begun or bool(line.strip()), len(lines)
        elif comment["key"] in NEWDOC:
            if begun:
                yield key, lines[:comments_from]
                lines = lines[comments_from:]
            key, begun, comments_from = comment["value"], True, len(lines)
    if begun:
        yield key, lines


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
        builder.add_empty_node()
    for attribute in cells[-1].split("|"):
        if attribute.startswith("Entity="):
            _read_brackets(builder, attribute.removeprefix("Entity="), fields, start, line)


def _read_other_layouts(builder: DocumentBuilder, cells: list[str], line: int) -> None:
    """Stanza marks each word of a mention, and CorefUD 0.x gives the span at its head."""
    misc, token = dict(a.partition("=")[::2] for a in cells[-1].split("|")), builder.token_count - 1
    for position, entity in _OF_STANZA.findall(misc.get("coref_chains", "")):
        if position != "end":
            builder.open_bracket(entity, token + ("." in cells[0]), line)
        if position != "start":
            builder.close_bracket(entity, line)
    for index in (key.removeprefix("ClusterId") for key in misc if key.startswith("ClusterId")):
        span = _OLD_SPAN.fullmatch(misc.get(f"MentionSpan{index}") or cells[0])
        before = token - int(cells[0].partition(".")[0])
        start, end = (int(span[1]) + bool(span[2]), int(span[3] or span[1])) if span else (1, 0)
        if 0 < start <= end:
            label, entity = misc.get(f"ClusterType{index}"), misc[f"ClusterId{index}"]
            builder.add_mention(before + start, before + end, label, entity, token)
        else:
            builder.source.left_out["discontinuous mentions, or those of empty nodes alone"] += 1


def _read_brackets(
    builder: DocumentBuilder, value: str, fields: list[str], start: int, line: int
) -> None:
    if BRACKET.sub("", value):
        raise builder.source.error(
            line, f"cannot read Entity={value[:40]}; write '(e1-person', 'e1)' or '(e1-person)'"
        )
    for bracket in BRACKET.finditer(value):
        values = (bracket["opens"] or bracket["closes"]).split("-")
        named = dict(zip(fields, values, strict=False))
        entity = named.get("eid") or named.get("GRP") or values[0]
        if part := _PART.search(entity):
            if bracket["opens"] and part["number"] == "1":
                builder.source.left_out["discontinuous mentions"] += 1
            continue
        if bracket["opens"]:
            label = named.get("etype") or named.get("entity") or named.get("type") or ""
            if own := re.search(f"(?:^|,){OWN_LABEL}:([^,]*)", named.get("other", "")):
                label = own[1]
            head = int(named["head"]) if _HEAD.fullmatch(named.get("head", "")) else None
            builder.open_bracket(entity, start, line, unquote(label) or None, head)
        if bracket["closed"] or bracket["closes"]:
            builder.close_bracket(entity, line)
