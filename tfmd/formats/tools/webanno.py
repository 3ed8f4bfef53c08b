"""Reads WebAnno TSV 3, as INCEpTION exports it. Its offsets count UTF-16 units."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from tfmd.document import Document
from tfmd.formats.source import Source
from tfmd.formats.tools import layers
from tfmd.formats.tools.standoff import Mark, annotate, is_coreference
from tfmd.formats.tools.webanno_text import Unit, read_text, unescape

HEADER = re.compile(r'"?#FORMAT=WebAnno TSV (?P<version>\d*)')
_LAYER = re.compile(r'"?#T_(?P<kind>SP|CH|RL)=(?P<name>[^|]*)\|?(?P<features>[^"\t]*)')
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"(?P<value>(?:\\.|[^\[\\])*)(?:\[(?P<number>\d+)\])?")
_GOVERNOR = re.compile(r"(?P<unit>[\d.-]+)(?:\[(?P<source>\d+)_(?P<target>\d+)\])?")


@dataclass(frozen=True)
class _Layer:
    kind: str
    name: str
    columns: dict[str, int]
    """By feature. A link feature's two columns, its roles and its targets, are not among them."""
    width: int
    first: int

    @property
    def label_column(self) -> int:
        known = (self.columns[name] for name in layers.LABEL_FEATURES if name in self.columns)
        return next(known, min(self.columns.values(), default=self.first))


def span_layers(source: Source) -> list[str]:
    return [
        layer.name for layer in _layers(source, enumerate(source.opening())) if layer.kind == "SP"
    ]


def read(source: Source) -> Iterator[Document]:
    found = _layers(source, iter(source.lines))
    document, units = read_text(source, 3 + sum(layer.width for layer in found))
    chosen = layers.chosen(source, [layer.name for layer in found if layer.kind == "SP"])
    marks: list[Mark] = []
    ends: list[Mark] = []
    links: list[list[str]] = []
    for layer in found:
        if layer.kind == "SP" and layer.name == chosen:
            marks += _spans(source, layer, units)
        elif layer.kind == "RL" and f"BT_{chosen}" in layer.columns:
            links += _relations(source, layer, layer.columns[f"BT_{chosen}"], units)
        elif layer.kind == "CH" and "referenceRelation" in layer.columns:
            ends += _chain_links(source, layer, units)
        elif any(unit.cells[layer.first] != "_" for unit in units):
            layers.leave_out(source, layer.name, layer.kind == "SP")
    chains = defaultdict(list)
    for end in ends:
        chains[end.name.rpartition("-")[0]].append(end.name)
    yield annotate(source, document, marks, [*links, *chains.values()], ends)


def _layers(source: Source, lines: Iterator[tuple[int, str]]) -> list[_Layer]:
    top, first = next(((n, line) for n, line in lines if line.strip()), (1, ""))
    if not (header := HEADER.match(first.strip())) or header["version"] != "3":
        raise source.error(top, "this is not WebAnno TSV 3; export that version, or check --from")
    found, column = [], 3
    for number, line in lines:
        if line.startswith("#Text="):
            break
        if HEADER.match(line):
            raise source.error(number, "a second header; give each document a file of its own")
        if layer := _LAYER.match(line.strip()):
            features = layer["features"].split("|")  # with none, still a column
            columns = {
                name: column + index
                for index, (before, name) in enumerate(pairwise(["", *features]))
                if not name.startswith("ROLE_") and not before.startswith("ROLE_")
            }
            found.append(_Layer(layer["kind"], layer["name"], columns, len(features), column))
            column += len(features)
    return found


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
    if not layer.columns:  # only link features, whose cells do not show where a span ends
        layers.leave_out(source, layer.name)
        return []
    marks: dict[str, Mark] = {}
    for unit in units:
        for index, (label, number) in enumerate(_values(source, unit, layer.label_column)):
            _extend(marks, number or unit.name + "+" * index, unit, label)
    others = set(range(layer.first, layer.first + layer.width)) - {layer.label_column}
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
