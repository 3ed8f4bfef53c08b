"""The networks of many documents, as the rows that every format writes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tfmd.across.joining import Register
from tfmd.corrections.applying import Corrections
from tfmd.document import Document
from tfmd.document.network import EDGE_KINDS, NAMED_WITH, Node, network_of
from tfmd.document.section import section_at, section_cells
from tfmd.errors import TfmdError
from tfmd.formats.sink import Sink
from tfmd.formats.tables.mention_table import Summary

_TABLE_COLUMNS: dict[str, type] = {
    "source": str,
    "target": str,
    "kind": str,
    "weight": int,
    "doc_key": str,
    "source_entity": int,
    "target_entity": int,
}
_Cells = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Wanted:
    """What the options of `tfmd network` ask for."""

    kinds: Collection[str] = EDGE_KINDS
    types: Collection[str] | None = None
    min_mentions: int = 1
    min_weight: int = 1
    by_chapter: bool = False
    across: bool = False
    corrections: Corrections | None = None


class Tie(NamedTuple):
    kind: str
    source: int
    target: int
    section: _Cells


@dataclass
class Graph:
    """A node's id is its place in `nodes`."""

    nodes: list[dict[str, Any]] = field(default_factory=list)
    weights: Counter[Tie] = field(default_factory=Counter)

    def add(self, document: Document, wanted: Wanted) -> dict[int, int]:
        """Returns the node of each entity."""
        if wanted.by_chapter and not document.sections:
            raise TfmdError(
                f"{document.doc_key}: has no chapters or pages; give each chapter a heading, or "
                "leave out --by-chapter"
            )
        network = network_of(document, wanted.types, 1 if wanted.across else wanted.min_mentions)
        ids = {node.id: place for place, node in enumerate(network.nodes, len(self.nodes))}
        self.nodes += [_cells(node, document.doc_key) for node in network.nodes]
        sections = document.sections if wanted.by_chapter else []
        for edge in (edge for edge in network.edges if edge.kind in wanted.kinds):
            for passage in edge.passages:
                section = tuple(section_cells(section_at(sections, passage.start_char)).items())
                self.weights[Tie(edge.kind, ids[edge.source.id], ids[edge.target.id], section)] += 1
        return ids

    def merge(self, register: Register, ids: list[dict[int, int]], min_mentions: int) -> None:
        """`ids` are what `add` returned for each document."""
        new: dict[int, int | None] = {}
        for number, shared in enumerate(register.joined()):
            own = [ids[a.document].get(a.entity) for a in shared.appearances]
            if not (places := [place for place in own if place is not None]):
                continue
            new |= dict.fromkeys(places, places[0] if shared.mentions >= min_mentions else None)
            self.nodes[places[0]] = {
                **{"name": shared.name, "other_names": "; ".join(shared.other_names)},
                **{"type": shared.label, "mentions": shared.mentions, "entity": number},
                "speeches": sum(appearance.speeches for appearance in shared.appearances),
                "documents": len(shared.counts),
            }
        weights, self.weights = self.weights, Counter()
        for (kind, *pair, section), weight in weights.items():
            ends = [end for place in pair if (end := new.get(place, place)) is not None]
            if len(set(ends)) == 2:
                source, target = sorted(ends) if kind == NAMED_WITH else ends
                self.weights[Tie(kind, source, target, section)] += weight

    def pairs(self, is_directed: bool) -> dict[tuple[int, int, _Cells], Counter[str]]:
        """Gephi and networkx take no graph in which only some edges have a direction."""
        pairs: dict[tuple[int, int, _Cells], Counter[str]] = defaultdict(Counter)
        for (kind, source, target, section), weight in self.weights.items():
            pairs[source, target, section][kind] = weight
            if kind == NAMED_WITH and is_directed:
                pairs[target, source, section][kind] = weight
        return pairs


def graph_of(documents: Iterable[Document], sink: Sink, wanted: Wanted) -> Graph:
    graph, register, ids = Graph(), Register(wanted.corrections), []
    for document in documents:
        ids.append(graph.add(document, wanted))
        sink.lost["documents without a network"] += not ids[-1]
        if wanted.across:
            register.add(document, document.entities)
    if wanted.across:
        graph.merge(register, ids, wanted.min_mentions)
    heaviest = sorted(graph.weights.items(), key=lambda item: (item[0].section, -item[1]))
    graph.weights = Counter({tie: n for tie, n in heaviest if n >= wanted.min_weight})
    return graph


def edge_table(wanted: Wanted) -> Summary:
    def rows(documents: Iterable[Document], sink: Sink) -> Iterator[dict[str, Any]]:
        graph = graph_of(documents, sink, wanted)
        for tie, weight in graph.weights.items():
            source, target = graph.nodes[tie.source], graph.nodes[tie.target]
            place = source.get("doc_key") or target.get("doc_key")
            numbers = source["entity"], target["entity"]
            cells = source["name"], target["name"], tie.kind, weight, place, *numbers
            yield dict(zip(_TABLE_COLUMNS, cells, strict=True)) | dict(tie.section)

    return Summary(_TABLE_COLUMNS, rows)


def _cells(node: Node, doc_key: str) -> dict[str, Any]:
    cells = {"name": node.name, "doc_key": doc_key, "entity": None}
    if not (entity := node.entity):
        return cells
    names = {"other_names": "; ".join(entity.other_names), "type": entity.label}
    counts = {"mentions": len(entity.mentions), "speeches": entity.speeches}
    return cells | {"entity": entity.id} | names | counts
