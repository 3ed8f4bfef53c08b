"""Reads WebAnno TSV 3, as INCEpTION exports it. Its offsets count UTF-16 units."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tfmd.document import Document
from tfmd.formats.source import Source
from tfmd.formats.standoff import Mark, annotate, is_coreference
from tfmd.formats.webanno_text import Unit, read_text, unescape

HEADER = re.compile(r'"?#FORMAT=WebAnno TSV (?P<version>\d*)')
_LAYER = re.compile(r'"?#T_(?P<kind>SP|CH|RL)=(?P<name>[^|]*)\|?(?P<features>[^"\t]*)')
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"(?P<value>(?:\\.|[^\[\\])*)(?:\[(?P<number>\d+)\])?")
_GOVERNOR = re.compile(r"(?P<unit>[\d.-]+)(?:\[(?P<source>\d+)_(?P<target>\d+)\])?")
_MENTION_LAYER = re.compile("entit|mention|markable|referent|span", re.IGNORECASE)
_LABEL_FEATURES = ("value", "label", "entity", "type", "referenceType")
_TOKEN_LAYERS = (".lexmorph.", ".segmentation.", ".syntax.", ".transform.")


@dataclass(frozen=True)
class _Layer:
    kind: str
    name: str
    columns: dict[str, int]
    """By feature."""

    @property
    def label_column(self) -> int:
        known = (self.columns[name] for name in _LABEL_FEATURES if name in self.columns)
        return next(known, min(self.columns.values()))


def read(source: Source) -> Iterator[Document]:
    layers = _layers(source)
    width = 3 + sum(len(layer.columns) for layer in layers)
    document, units = read_text(source, width)
    spans = [x for x in layers if x.kind == "SP" and not any(t in x.name for t in _TOKEN_LAYERS)]
    spans.sort(key=lambda layer: not _MENTION_LAYER.search(layer.name.rpartition(".")[2]))
    marks: list[Mark] = []
    links: list[list[str]] = []
    for layer in layers:
        if spans and layer is spans[0]:
            marks += _spans(source, layer, units)
        elif layer.kind == "RL" and spans and f"BT_{spans[0].name}" in layer.columns:
            links += _relations(source, layer, layer.columns[f"BT_{spans[0].name}"], units)
        elif layer.kind != "CH" and any(u.cells[layer.label_column] != "_" for u in units):
            source.left_out[f"the layer {layer.name.rpartition('.')[2]}"] += 1
    named = {(mark.start, mark.end): mark for mark in marks}
    for layer in layers:
        if layer.kind == "CH" and "referenceRelation" in layer.columns:
            members = defaultdict(list)
            for link in _chain_links(source, layer, units):
                if (known := named.setdefault((link.start, link.end), link)) is link:
                    marks.append(link)
                members[link.name.rpartition("-")[0]].append(known.name)
            links += members.values()
    yield annotate(source, document, marks, links)


def _layers(source: Source) -> list[_Layer]:
    top, first = next(((n, line) for n, line in source.lines if line.strip()), (1, ""))
    if not (header := HEADER.match(first.strip())) or header["version"] != "3":
        raise source.error(top, "this is not WebAnno TSV 3; export that version, or check --from")
    layers, column = [], 3
    for number, line in source.lines[top:]:
        if line.startswith("#Text="):
            break
        if HEADER.match(line):
            raise source.error(number, "a second header; give each document a file of its own")
        if found := _LAYER.match(line.strip()):
            features = dict.fromkeys(found["features"].split("|"))  # with none, still a column
            columns = {name: index for index, name in enumerate(features, column)}
            layers.append(_Layer(found["kind"], found["name"], columns))
            column += len(columns)
    return layers


def _stack(unit: Unit, column: int) -> list[str]:
    return [] if unit.cells[column] == "_" else _STACKED.findall(unit.cells[column])


def _values(source: Source, unit: Unit, column: int) -> Iterator[tuple[str | None, str | None]]:
    """Yield each annotation's label and number."""
    for item in _stack(unit, column):
        if not (found := _VALUE.fullmatch(item)):
            raise source.error(unit.line, f"cannot read '{item[:40]}'; write person or person[1]")
        yield (unescape(found["value"]) or None) if found["value"] != "*" else None, found["number"]


def _extend(marks: dict[str, Mark], name: str, unit: Unit, label: str | None) -> None:
    """A span that starts or ends inside a token is on that token's row too; the part counts."""
    known = marks.get(name)
    if known is None or (known.start == unit.start and unit.is_part and known.end >= unit.end):
        marks[name] = Mark(name, unit.start, unit.end, label)
    else:
        marks[name] = replace(known, end=unit.end)


def _spans(source: Source, layer: _Layer, units: list[Unit]) -> list[Mark]:
    marks: dict[str, Mark] = {}
    for unit in units:
        for index, (label, number) in enumerate(_values(source, unit, layer.label_column)):
            _extend(marks, number or unit.name + "+" * index, unit, label)
    others = set(layer.columns.values()) - {layer.label_column}
    source.left_out["features other than the label"] += sum(
        any(not item.startswith("*") for unit in units for item in _stack(unit, column))
        for column in others
    )
    return list(marks.values())


def _chain_links(source: Source, layer: _Layer, units: list[Unit]) -> list[Mark]:
    """Each is named `LAYER CHAIN-PLACE`."""
    marks: dict[str, Mark] = {}
    for unit in units:
        labels = [label for label, _ in _values(source, unit, layer.label_column)]
        for index, link in enumerate(_stack(unit, layer.columns["referenceRelation"])):
            label = labels[index] if index < len(labels) else None
            _extend(marks, f"{layer.name} {link.rpartition('->')[2]}", unit, label)
    return list(marks.values())


def _relations(source: Source, layer: _Layer, column: int, units: list[Unit]) -> list[list[str]]:
    links = []
    for unit in units:
        kinds = _stack(unit, layer.label_column) if layer.label_column != column else []
        for index, item in enumerate(_stack(unit, column)):
            if not (found := _GOVERNOR.fullmatch(item)):
                raise source.error(unit.line, f"cannot read '{item[:40]}'; write 1-2 or 1-2[3_4]")
            if is_coreference(kinds[index].strip("*") if index < len(kinds) else ""):
                ends = (found["source"], found["unit"]), (found["target"], unit.name)
                links.append([name if number in (None, "0") else number for number, name in ends])
            else:
                source.left_out["relations other than coreference"] += 1
    return links
