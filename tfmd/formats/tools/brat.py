"""brat standoff: `NAME.ann` beside `NAME.txt`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tfmd.document import Document, Span
from tfmd.document.mention import outermost_first
from tfmd.errors import TfmdError
from tfmd.formats.sink import Sink
from tfmd.formats.source import Source
from tfmd.formats.texts.text import as_chosen
from tfmd.formats.tools.standoff import NO_LABEL, Mark, QuotedText, annotate, is_coreference
from tfmd.io.textfile import decode, read_bytes

TEXT_BOUND = re.compile(
    r"(?P<name>T\S+)\s+(?P<type>\S+) (?P<places>[0-9]{1,12} [0-9]{1,12}(;[0-9]{1,12} [0-9]{1,12})*)"
    r"(\s(?P<text>.*))?"
)
_OTHER = re.compile(r"(?P<kind>[REAMN#*])\S*\s+(?P<type>\S+)(?P<arguments>.*)")
_LINE_PART = re.compile(r"\S([^\r\n\t\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_LITBANK_TYPE, _LITBANK_ENTITY = re.compile(r"(PROP|NOM|PRON)_[A-Z]{3}"), re.compile(r".*-\d+")
_UNFIT_FOR_A_TYPE = re.compile(r"[^a-zA-Z0-9_-]")


def brat_text(annotations: str | Path) -> Path:
    """The text that an `.ann` file points into."""
    path, shouted = (Path(annotations).with_suffix(ending) for ending in (".txt", ".TXT"))
    return shouted if shouted.exists() and not path.exists() else path


def read(source: Source) -> Iterator[Document]:
    path = brat_text(source.name)
    if not path.is_file():
        raise source.error(1, f"brat annotations need their text; put it in {path}")
    text = decode(read_bytes(path), str(path), source.encoding)
    marks, links, quoted = [], [], QuotedText(text)
    for number, line in source.lines:
        if bound := TEXT_BOUND.fullmatch(line.strip()):
            marks += _read_mark(source, number, bound, quoted)
        elif not (other := _OTHER.fullmatch(line.strip())):
            if line.strip():
                raise source.error(number, "cannot read this; write: T1<tab>person 0 3<tab>Ada")
        elif other["kind"] in "R*" and is_coreference(other["type"]):
            links.append([argument.rpartition(":")[2] for argument in other["arguments"].split()])
        else:
            source.left_out["events, attributes, notes and other relations"] += 1
    # In LitBank, a mention's second label, such as `Nora-0`, is its entity, whatever the links say.
    ends, entities = [], defaultdict(list)
    if any(_LITBANK_TYPE.fullmatch(mark.label or "") for mark in marks):
        for mark in (mark for mark in marks if _LITBANK_ENTITY.fullmatch(mark.label or "")):
            entities[mark.label].append(mark.name)
            ends.append(replace(mark, label=None))
        marks = [mark for mark in marks if mark.label not in entities]
    source.left_out["events, attributes, notes and other relations"] += len(links) * bool(ends)
    document = as_chosen(text, source.default_key(0), source.choices)
    yield annotate(source, document, marks, entities.values() or links, ends)


def _read_mark(source: Source, line: int, bound: re.Match[str], text: QuotedText) -> list[Mark]:
    given = [tuple(map(int, fragment.split())) for fragment in bound["places"].split(";")]
    try:
        try:
            edges = text.locate(list(chain(*given)), bound["text"])
        except TfmdError:  # the quote may have the fragments in the text's order
            edges = text.locate(list(chain(*sorted(given))), bound["text"])
    except TfmdError as error:
        raise source.error(line, str(error)) from None
    starts, ends = sorted(edges[::2]), sorted(edges[1::2])
    if any(text.text[a:b].strip() for a, b in zip(ends, starts[1:], strict=False)):
        source.left_out["discontinuous mentions"] += 1
        return []
    return [Mark(bound["name"], starts[0], ends[-1], bound["type"])]


def write(documents: Iterable[Document], sink: Sink) -> None:
    """Write one document's annotations. brat takes no line break in a span, so those are cut."""
    (document,) = (document.with_text() for document in documents)
    names: dict[Span, str] = {}
    for number, mention in enumerate(outermost_first(document.mentions), 1):
        assert mention.start_char is not None and mention.end_char is not None
        parts = list(_LINE_PART.finditer(document.text or "", mention.start_char, mention.end_char))
        if not parts:
            sink.lost["mentions of white space alone"] += 1
            continue
        places = ";".join(f"{part.start()} {part.end()}" for part in parts)
        kind = type_name(mention.label)
        sink.lost["characters of labels (now _)"] += kind != (mention.label or NO_LABEL)
        names.setdefault(mention.span, f"T{number}")
        sink.write_lines(f"T{number}\t{kind} {places}\t{' '.join(part[0] for part in parts)}")
    for spans in sink.chains(document):
        if len(members := [names[span] for span in spans if span in names]) > 1:
            sink.write_lines(f"*\tEquiv {' '.join(members)}")


def type_name(label: str | None) -> str:
    return _UNFIT_FOR_A_TYPE.sub("_", label or NO_LABEL)


def configuration(labels: Iterable[str | None]) -> str:
    """An `annotation.conf` under which brat accepts these types, nested, and chains of them."""
    types = "\n".join(sorted({type_name(label) for label in labels} or {NO_LABEL}))
    return (
        f"[entities]\n{types}\n\n[relations]\n"
        "Equiv\tArg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive\n"
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n\n[events]\n\n[attributes]\n"
    )
