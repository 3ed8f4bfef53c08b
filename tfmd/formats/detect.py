"""Tells a file's format. Content decides, since four formats share the ending `.conll`."""

import re
from itertools import islice

from tfmd.errors import TfmdError
from tfmd.formats import conll, conllu, crac, iob
from tfmd.formats.source import Source, split_columns

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')
_XML_START = re.compile(r"\s*<(\?xml|!DOCTYPE|set\b|article\b)")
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
}


def detect_format(source: Source) -> str:
    if found := _from_content(source):
        return found
    name = source.name.lower().removesuffix(".gz")
    for ending, format in _ENDINGS.items():
        if name.endswith(ending):
            return format
    raise TfmdError(
        f"{source.name}: cannot tell its format; name it with --from "
        "(jsonlines, conll, conllu, crac, genia or iob)"
    )


def _from_content(source: Source) -> str | None:
    if _JSON_START.match(source.text) or not source.text.strip():
        return "jsonlines"
    if _XML_START.match(source.text):
        return "genia"
    lines = list(islice((line.strip(" ") for _, line in source.lines if line.strip()), 200))
    if any(conll.BEGIN.match(line) for line in lines):
        return "conll"
    if any(crac.HEADER.match(line) or crac.MARKABLE.search(line) for line in lines):
        return "crac"
    rows = [split_columns(line) for line in lines if not line.startswith("#")]
    if rows and len(rows[0]) == 10 and conllu.NODE_ID.fullmatch(rows[0][0]):
        return "conllu"
    if sum(len(row) > 1 and bool(iob.TAG.fullmatch(row[-1])) for row in rows) * 2 > len(rows):
        return "iob"
    return None
