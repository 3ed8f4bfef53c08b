"""Tells a file's format. Content decides, since four formats share the ending `.conll`."""

import re
from itertools import islice

from tfmd.errors import TfmdError
from tfmd.formats import brat, conll, conllu, crac, iob, webanno
from tfmd.formats.jsonlines import records
from tfmd.formats.source import Source, split_columns

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')
_XML_START = re.compile(r"\s*<(\?xml|!DOCTYPE|set\b|article\b)")
_HEAD = re.compile(r"\d+|_")
_ENDINGS = {
    ".jsonlines": "jsonlines",
    ".jsonl": "jsonlines",
    ".json": "jsonlines",
    ".conllu": "conllu",
    "conll": "conll",  # OntoNotes has .v4_gold_conll
    ".xml": "genia",
    ".iob": "iob",
    ".iob2": "iob",
    ".bio": "iob",
    ".txt": "text",
    ".text": "text",
    ".md": "text",
}


def detect_format(source: Source, otherwise: str | None = None) -> str:
    if found := _from_content(source):
        return found
    name = source.name.lower().removesuffix(".gz")
    for ending, format in _ENDINGS.items():
        if name.endswith(ending):
            return format
    if otherwise or not source.text.strip():
        return otherwise or "jsonlines"
    raise TfmdError(
        f"{source.name}: cannot tell its format; name it with --from "
        "(text, jsonlines, conll, conllu, crac, genia, iob, brat, webanno or labelstudio)"
    )


def _from_content(source: Source) -> str | None:
    if _JSON_START.match(source.text):
        _, first = next(records(source), (0, None))
        record = first if isinstance(first, dict) else {}
        is_task = isinstance(record.get("data"), dict) and not {"sentences", "text"} & record.keys()
        return "labelstudio" if is_task else "jsonlines"
    if _XML_START.match(source.text):
        return "genia"
    lines = list(islice((line.strip(" ") for _, line in source.lines if line.strip()), 200))
    if lines and webanno.HEADER.match(lines[0]):
        return "webanno"
    if source.name.lower().endswith(".ann") or (
        lines and "\t" in lines[0] and brat.TEXT_BOUND.match(lines[0])
    ):
        return "brat"
    if any(conll.BEGIN.match(line) for line in lines):
        return "conll"
    if any(crac.HEADER.match(line) or crac.MARKABLE.search(line) for line in lines):
        return "crac"
    rows = [split_columns(line) for line in lines if not line.startswith("#")]
    # Prose can have ten words that start with a number, or end in "I".
    first = rows[0] if rows else []
    if len(first) == 10 and conllu.NODE_ID.fullmatch(first[0]) and _HEAD.fullmatch(first[6]):
        return "conllu"
    tags = [row[-1] for row in rows if len(row) > 1 and iob.TAG.fullmatch(row[-1])]
    if len(tags) * 2 > len(rows) and (len(tags) > 2 or any("-" in tag for tag in tags)):
        return "iob"
    return None
