"""Every format: how it is read and written, and what it can carry."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path, PurePath

from tfmd.document import Document
from tfmd.errors import TfmdError, needing_extra, suggest
from tfmd.formats import jsonlines
from tfmd.formats.answers import resolved, xml_graphs
from tfmd.formats.corpora import conll, conll_writer, conllu, conllu_writer, crac, genia, iob
from tfmd.formats.fields import OF_CORPORA
from tfmd.formats.page import html
from tfmd.formats.source import Source, unpacked_name
from tfmd.formats.tables import csv, delimited, parquet
from tfmd.formats.texts import marked, markup, subtitles, text, transcript
from tfmd.formats.tools import (
    brat,
    cas,
    cas_writer,
    labelstudio,
    span_records_writer,
    webanno,
    webanno_writer,
)


@dataclass(frozen=True)
class Writable:
    write: Callable[..., None]
    ending: str
    lacks: str = ""
    """The keys of `_HELD` that it cannot carry."""
    one_document: bool = False


def _read_with(module: str, source: Source) -> Iterator[Document]:
    """For a reader whose library is slow to import, or is an extra."""
    with needing_extra("documents", f"{source.name}: reading this"):
        reader = import_module(f"tfmd.formats.{module}")
    yield from reader.read(source)


READERS: dict[str, Callable[[Source], Iterator[Document]]] = {
    "text": text.read,
    "jsonlines": jsonlines.read,
    "conll": conll.read,
    "conllu": conllu.read,
    "crac": crac.read,
    "genia": genia.read,
    "iob": iob.read,
    "brat": brat.read,
    "webanno": webanno.read,
    "labelstudio": labelstudio.read,
    "doccano": jsonlines.read,
    "prodigy": jsonlines.read,
    "xmi": cas.read,
    "casjson": cas.read,
    "csv": delimited.read,
    "tsv": partial(delimited.read, usual="\t"),
    "parquet": parquet.read,
    "html": partial(_read_with, "texts.web_page"),
    "xml": markup.read_xml,
    "epub": partial(_read_with, "books.epub"),
    "docx": partial(_read_with, "books.word"),
    "pdf": partial(_read_with, "books.pdf.reader"),
    "markdown": partial(_read_with, "books.markdown"),
    "transcript": transcript.read,
    "vtt": subtitles.read,
    "srt": subtitles.read,
}
_KEEPS_HEADS = "columns of_mentions singletons kinds stale quotations sections "
_KEEPS_FIELDS = _KEEPS_HEADS + "heads "
_ALL_BUT_JSON = _KEEPS_FIELDS + "other "
WRITERS = {
    "text": Writable(partial(marked.write, chains=True), ".txt", "stale"),
    "html": Writable(html.write, ".html", "stale"),
    "jsonlines": Writable(jsonlines.write, ".jsonlines", "columns"),
    "conll": Writable(conll_writer.write, ".conll", _ALL_BUT_JSON + "labels scores text"),
    "conllu": Writable(conllu_writer.write, ".conllu", _KEEPS_HEADS + "other scores text"),
    "crac": Writable(
        crac.write, ".CONLL", _ALL_BUT_JSON + "labels scores text speakers sentences", True
    ),
    "iob": Writable(iob.write, ".iob", _ALL_BUT_JSON + "scores text speakers chains keys"),
    "brat": Writable(brat.write, ".ann", _ALL_BUT_JSON + "scores speakers tokens", True),
    "webanno": Writable(webanno_writer.write, ".tsv", _ALL_BUT_JSON + "scores speakers", True),
    "xmi": Writable(cas_writer.write_xmi, ".xmi", _ALL_BUT_JSON + "scores speakers", True),
    "casjson": Writable(cas_writer.write_json, ".json", _ALL_BUT_JSON + "scores speakers", True),
    "labelstudio": Writable(labelstudio.write, ".json", _KEEPS_FIELDS + "speakers tokens"),
    "doccano": Writable(
        span_records_writer.write_doccano, ".jsonl", _KEEPS_FIELDS + "speakers tokens scores chains"
    ),
    "prodigy": Writable(span_records_writer.write_prodigy, ".jsonl", _KEEPS_FIELDS + "speakers"),
    "csv": Writable(csv.write, ".csv", "stale"),
    "tsv": Writable(partial(csv.write, separator="\t"), ".tsv", "stale"),
    "parquet": Writable(parquet.write, ".parquet", "stale"),
}
ANSWERS = {
    "gexf": Writable(xml_graphs.write_gexf, ".gexf"),
    "graphml": Writable(xml_graphs.write_graphml, ".graphml"),
    "resolved": Writable(resolved.write_text, ".txt"),
    "resolved_records": Writable(resolved.write_records, ".jsonlines"),
}
"""Those that one command writes, and that hold no documents."""
_BY_ENDING = {
    **{writable.ending: name for name, writable in WRITERS.items()},
    **{".json": "jsonlines", ".jsonl": "jsonlines", ".tsv": "webanno", ".tab": "tsv"},
    **{".iob2": "iob", ".bio": "iob", ".htm": "html", ".pq": "parquet", ".ndjson": "jsonlines"},
    "": "jsonlines",
}
_PACKED = ".zip .bz2 .xz .zst .7z .tar .tgz .lz4"


def _having(document: Document, *names: str) -> int:
    return sum(getattr(m, name) is not None for m in document.mentions for name in names)


def _keys_of_mentions(document: Document) -> int:
    count = sum(len(mention.extra) for mention in document.mentions)
    return count - _having(document, "singleton_probability", "head", "kind")


_HELD: dict[str, tuple[str, Callable[[Document, str], int]]] = {
    "labels": ("labels", lambda d, _: _having(d, "label")),
    "scores": ("scores", lambda d, _: _having(d, "score")),
    "singletons": ("singleton probabilities", lambda d, _: _having(d, "singleton_probability")),
    "heads": ("heads", lambda d, _: _having(d, "head")),
    "kinds": ("kinds", lambda d, _: _having(d, "kind")),
    "chains": ("chains", lambda d, _: len(d.chains) * d.has_own_chains),
    "stale": (
        "chains of the input's mentions",
        lambda d, _: len(d.chains) * (not d.has_own_chains),
    ),
    "text": ("documents' spacing and offsets", lambda d, _: d.text is not None),
    "tokens": ("documents' own tokenisation", lambda d, _: d.text is None and d.token_count > 0),
    "sentences": ("sentence breaks", lambda d, _: len([s for s in d.sentences if s][1:])),
    "speakers": ("documents' speakers", lambda d, _: "speakers" in d.extra),
    "quotations": ("quotations", lambda d, _: len(d.voices.speeches) if d.voices else 0),
    "sections": ("chapters or pages", lambda d, _: len({s.number for s in d.sections})),
    "keys": ("document keys", lambda d, _: 1),
    "other": ("other JSON keys or columns", lambda d, _: len(d.extra.keys() - OF_CORPORA)),
    "of_mentions": ("other JSON keys of mentions", lambda d, _: _keys_of_mentions(d)),
    "columns": (
        "documents' other CoNLL columns and comments",
        lambda d, format: bool(d.original and d.original.has_more and not d.original_in(format)),
    ),
}


def writer_of(format: str) -> Writable:
    return WRITERS.get(format) or ANSWERS[format]


def not_carried(document: Document, format: str) -> Counter[str]:
    held = (_HELD[key] for key in writer_of(format).lacks.split())
    return Counter({name: int(count(document, format)) for name, count in held})


def output_format(path: object, format: str | None = None) -> str:
    """Return `format` if it can be written. Without it, choose one by the ending of `path`."""
    name = "" if str(path).endswith(("/", os.sep)) or Path(str(path)).is_dir() else str(path)
    ending = PurePath(unpacked_name(name)).suffix
    if ending.lower() in _PACKED.split():
        raise TfmdError(f"{path}: tfmd packs files with gzip only; end the name in .gz")
    by_ending = _BY_ENDING.get(ending) or _BY_ENDING.get(ending.lower())
    format = format or by_ending
    if not format or ending.lower() == ".xlsx":
        raise TfmdError(
            f"{path}: tfmd does not write {ending} files; end the name in .csv, which Excel opens, "
            "or in .parquet, .html or .jsonlines, or name a format with --to"
        )
    if format not in WRITERS:
        raise TfmdError(f"cannot write the format '{format}'; {suggest(format, WRITERS)}")
    return format
