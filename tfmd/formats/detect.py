"""Tells a file's format. Content decides, since four formats share the ending `.conll`."""

import re

from tfmd.errors import TfmdError
from tfmd.formats.archives import package_format
from tfmd.formats.corpora import conll, conllu, crac, iob_layout
from tfmd.formats.json_values import records
from tfmd.formats.source import OPENING_LINES, Source, ending_of, split_columns
from tfmd.formats.tables import delimited, parquet
from tfmd.formats.tools import brat, webanno

_JSON_START = re.compile(r'\[?\{["}]|\[\]$')
_XML_START = re.compile(r"\s*+(<\?xml|<!DOCTYPE\s|<set\b|<[\w:-]+\s[^<>]{0,999}\bxmlns[:=])")
_PAGE_START = re.compile(
    r"(?is)\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(!DOCTYPE\s+html|html\b)"
)
_FRAGMENT_START = re.compile(
    r"(?i)\s*+<(article|body|div|h[1-6]|head|main|meta|ol|p|section|span|table|title|ul)[\s>]"
)
_JATS = re.compile(r"<(front|sec|article-title)\b")
_GENIA = re.compile(r"<(cons|articleinfo)\b|<article>\s*+(<title>\s*+|<abstract>\s*+)?<sentence\b")
_WORD_CLASS, _HEAD = re.compile(r"[A-Z]+|_"), re.compile(r"\d+|_")
_LONGEST_ROW = 20_000  # a longer line is prose
_ENDINGS = {
    "jsonlines": ".jsonlines .jsonl .ndjson .json",
    "conllu": ".conllu",
    "xml": ".xml .nxml .tei",
    "html": ".html .htm .xhtml",
    "xmi": ".xmi",
    "iob": ".iob .iob2 .bio",
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "parquet": ".parquet .pq",
    "srt": ".srt",
    "vtt": ".vtt",
    "text": ".txt .text",
    "markdown": ".md .markdown .rmd .qmd",
    "epub": ".epub",
    "docx": ".docx .docm .dotx",
    "pdf": ".pdf",
}
BY_ENDING = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
_SUBTITLES = {"srt": r"\s*\d+\s+\d\d:\d\d:\d\d[,.]\d+ *-->", "vtt": r"\s*WEBVTT\b(?! +[a-z])"}
_UNREAD = {
    "SubStation subtitles": (".ass .ssa", r"\s*\[Script Info\]"),
    "Rich Text Format (RTF)": (".rtf", r"\s*\{\\rtf"),
    "LaTeX": (".tex", r"\s*\\documentclass\b"),
    "e-mail with MIME headers": (".eml .mbox", r"(?i)(Return-Path|Delivered-To|MIME-Version): "),
}
_LOOKALIKES = {
    "Universal Anaphora; convert it to CorefUD's CoNLL-U": re.compile(
        r"# *global\.columns *=.*\b(IDENTITY|BRIDGING)\b|[^#].*[(|=](EntityID|MarkableID)="
    ),
    "WebAnno TSV 2; export it as WebAnno TSV v3.3": re.compile(
        r"#FORMAT=WebAnno TSV 2| *# *(de\.tudarmstadt|webanno\.custom)\.[\w.]+ *(\||#|$)"
    ),
}


def detect_format(source: Source, otherwise: str | None = None) -> str:
    if source.parts or (
        source.data and source.data.opening.startswith(parquet.SIGNATURE + b"\x15")
    ):
        return "parquet"
    ending = ending_of(source.name)
    named = BY_ENDING.get(ending) or ("conll" if ending.endswith("conll") else None)
    if source.archive and (packaged := package_format(source.archive)):
        return packaged
    if source.data and source.data.opening.startswith(b"%PDF-"):
        return "pdf"
    if named in ("parquet", "epub", "docx", "pdf", "markdown"):
        return named
    if _JSON_START.match(source.first_characters(3)):
        return _of_json(source)
    lines: list[str] = []
    # A pipe is awaited only for as long as its format is in doubt.
    for least in (*range(1, 12), OPENING_LINES) if source.is_pipe else [OPENING_LINES]:
        lines = source.opening(least)
        if found := _from_content(source, lines, named):
            return found
    if found := named or otherwise or (None if lines else "jsonlines"):
        return found
    raise TfmdError(
        f"{source.name}: cannot tell its format; name it with --from (text, jsonlines, csv, conll, "
        "conllu, iob or another that --help lists)"
    )


def refuse_lookalikes(source: Source, lines: list[str]) -> None:
    for format, pattern in _LOOKALIKES.items():
        if any(pattern.match(line[:_LONGEST_ROW].rstrip()) for line in lines):
            raise TfmdError(f"{source.name}: tfmd does not read {format}")


def _from_content(source: Source, lines: list[str], named: str | None) -> str | None:
    opening, choices = "".join(lines), source.choices
    for format, start in _SUBTITLES.items():
        if named == format or re.match(start, opening[:200]):
            return format
    for format, (endings, start) in _UNREAD.items():
        if ending_of(source.name) in endings.split() or re.match(start, opening[:200]):
            raise TfmdError(
                f"{source.name}: this is {format}, which tfmd does not read; save it as plain "
                "text, or read it with its markup by --from text"
            )
    if found := _of_markup(opening, named):
        if named == "text" and found in ("html", "xml"):
            raise TfmdError(
                f"{source.name}: is named like plain text, but begins like {found.upper()}; add "
                f"--from text to keep its tags, or --from {found} to leave them out"
            )
        return found
    rows = [line.rstrip("\r\n").strip(" ")[:_LONGEST_ROW] for line in lines]
    if rows and webanno.HEADER.match(rows[0]):
        refuse_lookalikes(source, rows[:1])
        return "webanno"
    if ending_of(source.name) == ".ann" or (
        rows and "\t" in rows[0] and brat.TEXT_BOUND.match(rows[0])
    ):
        return "brat"
    if named == "csv" or (
        (choices.text_column or choices.speaker_column or choices.header is not None)
        and named in (None, "tsv", "text")
    ):
        is_corpus = named is None and any(map(conll.BEGIN.match, rows))
        return "conll" if is_corpus else "tsv" if named == "tsv" else "csv"
    if any("\t" in row for row in rows) or named != "text":
        refuse_lookalikes(source, rows)
    if found := _of_columns(rows):
        return found
    is_table = named in (None, "text") and delimited.looks_like_a_table(source, lines)
    return "csv" if is_table else None


def _of_json(source: Source) -> str:
    _, record = next(records(source, keep=True), (0, None))
    keys = record if isinstance(record, dict) else {}
    if {"cells", "nbformat"} <= keys.keys():
        raise TfmdError(f"{source.name}: this is a Jupyter notebook; save its text as plain text")
    if "%FEATURE_STRUCTURES" in keys:
        return "casjson"
    data = keys["data"] if isinstance(keys.get("data"), dict) else {}
    has_list = any(isinstance(v, list) and v and isinstance(v[0], dict) for v in data.values())
    has_text = any(isinstance(value, str | None) for value in data.values())
    is_marked = "text" in data or {"annotations", "predictions", "completions"} & keys.keys()
    is_ours = source.choices.records or {"sentences", "text"} & keys.keys()
    is_task = (has_text and (is_marked or not has_list)) or (data and "annotations" in keys)
    return "labelstudio" if is_task and not is_ours else "jsonlines"


def _of_markup(opening: str, named: str | None) -> str | None:
    if _PAGE_START.match(opening) or named == "html":
        return "html"
    is_fragment = named in (None, "xml") and _FRAGMENT_START.match(opening)
    if not (_XML_START.match(opening) or is_fragment or named == "xml"):
        return None
    if "uima/cas.ecore" in opening:
        return "xmi"
    if _GENIA.search(opening):
        return "genia"
    is_xml = named == "xml" or _XML_START.match(opening) or _JATS.search(opening)
    return "xml" if is_xml else "html"


def _of_columns(lines: list[str]) -> str | None:
    if any(map(conll.BEGIN.match, lines)):
        return "conll"
    if any(crac.HEADER.match(line) or crac.TAGGED.match(line) for line in lines):
        return "crac"
    first = next((split_columns(line) for line in lines if not line.startswith("#")), [])
    # Prose can have ten words that start with a number.
    is_node = len(first) == 10 and conllu.NODE_ID.fullmatch(first[0]) and _HEAD.fullmatch(first[6])
    if is_node and (_WORD_CLASS.fullmatch(first[3]) and (first[8] == "_" or ":" in first[8])):
        return "conllu"
    return "iob" if iob_layout.looks_like_iob(lines) else None
