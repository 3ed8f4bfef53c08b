"""Writes WebAnno TSV 3.3, in two layers that INCEpTION has built in."""

from collections import defaultdict
from collections.abc import Iterable

from tfmd.document import Document
from tfmd.document.mention import outermost_first
from tfmd.document.offsets import Utf16, token_places
from tfmd.formats.sink import Sink
from tfmd.formats.tools.webanno_text import RESERVED_IN_COLUMNS, RESERVED_IN_TEXT, escape

_TYPES = "de.tudarmstadt.ukp.dkpro.core.api"
_ENTITIES = f"#T_SP={_TYPES}.ner.type.NamedEntity|identifier|value"
_CHAINS = f"#T_CH={_TYPES}.coref.type.CoreferenceLink|referenceRelation|referenceType"


def write(documents: Iterable[Document], sink: Sink) -> None:
    (document,) = (document.with_text() for document in documents)
    text, places = document.text or "", token_places(document)
    columns = _entity_columns(document)
    linked = _chain_columns(document, sink)
    sink.write_lines("#FORMAT=WebAnno TSV 3.3", _ENTITIES, *[_CHAINS] * bool(linked), "")
    units, gaps, reached = Utf16(text).units, [], 0
    for number, tokens in enumerate(sink.visible_tokens(document), 1):
        gaps.append(text[reached : places[tokens[0]][0]].strip("\n"))
        reached = places[tokens[-1]][1]
        whole = escape(text[places[tokens[0]][0] : places[tokens[-1]][1]], RESERVED_IN_TEXT)
        sink.write_lines("", *(f"#Text={line}" for line in whole.split("\n")))
        for index, token in enumerate(tokens, 1):
            start, end = places[token]
            cells = [f"{number}-{index}", f"{units(start)}-{units(end)}"]
            cells.append(escape(text[start:end], RESERVED_IN_COLUMNS))
            cells += ["|".join(column.get(token, "_")) for column in columns + linked]
            sink.write_lines("\t".join(cells) + "\t")
    sink.lost["the white space around sentences"] += sum(map(bool, [*gaps, text[reached:]]))


def _entity_columns(document: Document) -> list[dict[int, list[str]]]:
    identifiers: dict[int, list[str]] = defaultdict(list)
    values: dict[int, list[str]] = defaultdict(list)
    for number, mention in enumerate(outermost_first(document.mentions), 1):
        label = escape(mention.label or "", RESERVED_IN_COLUMNS) or "*"
        for token in range(mention.start, mention.end + 1):
            identifiers[token].append(f"*[{number}]")
            values[token].append(f"{label}[{number}]")
    return [identifiers, values]


def _chain_columns(document: Document, sink: Sink) -> list[dict[int, list[str]]]:
    relations: dict[int, list[str]] = defaultdict(list)
    types: dict[int, list[str]] = defaultdict(list)
    for number, chain in enumerate(sink.chains(document), 1):
        for place, (start, end) in enumerate(chain, 1):
            for token in range(start, end + 1):
                relations[token].append(f"*->{number}-{place}")
                types[token].append(f"*[{number}]")
    return [relations, types] if relations else []
