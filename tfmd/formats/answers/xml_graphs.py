"""Writes GEXF 1.2 and GraphML, which Gephi and networkx read."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from xml.etree import ElementTree

from tfmd.document import Document
from tfmd.document.network import SPEAKS_TO
from tfmd.formats.answers.graph import Wanted, graph_of
from tfmd.formats.sink import Sink
from tfmd.formats.tools.cas_writer import NOT_IN_XML

_GEXF, _GRAPHML = "http://www.gexf.net/1.2draft", "http://graphml.graphdrawing.org/xmlns"
_Items = list[tuple[dict[str, str], dict[str, Any]]]
"""Each node's or edge's own attributes in XML, and its values."""


class _Parts(NamedTuple):
    direction: str
    nodes: _Items
    edges: _Items


def write_gexf(documents: Iterable[Document], sink: Sink, wanted: Wanted) -> None:
    parts = _parts(documents, sink, wanted)
    root = ElementTree.Element("gexf", xmlns=_GEXF, version="1.2")
    graph = _add(root, "graph", defaultedgetype=parts.direction, mode="static")
    kinds = (("node", parts.nodes, "label"), ("edge", parts.edges, "weight"))
    for kind, items, built_in in kinds:
        declared = _add(graph, "attributes", **{"class": kind})
        for name, is_number in _columns(items).items():
            if name != built_in:
                type_name = "integer" if is_number else "string"
                _add(declared, "attribute", id=f"{kind}_{name}", title=name, type=type_name)
    for kind, items, built_in in kinds:
        listed = _add(graph, f"{kind}s")
        for own, values in items:
            item = _add(listed, kind, **own, **{built_in: str(values.pop(built_in))})
            given = _add(item, "attvalues")
            for name, value in values.items():
                _add(given, "attvalue", **{"for": f"{kind}_{name}", "value": str(value)})
    _write(root, sink)


def write_graphml(documents: Iterable[Document], sink: Sink, wanted: Wanted) -> None:
    parts = _parts(documents, sink, wanted)
    root = ElementTree.Element("graphml", xmlns=_GRAPHML)
    kinds = (("node", parts.nodes), ("edge", parts.edges))
    for kind, items in kinds:
        for name, is_number in _columns(items).items():
            type_name = "double" if name == "weight" else "int" if is_number else "string"
            key = {"for": kind, "attr.name": name, "attr.type": type_name}
            _add(root, "key", id=name, **key)  # Gephi knows `label` and `weight` by their ids
    graph = _add(root, "graph", edgedefault=parts.direction)
    for kind, items in kinds:
        for own, values in items:
            item = _add(graph, kind, **own)
            for name, value in values.items():
                _add(item, "data", key=name).text = str(value)
    _write(root, sink)


def _parts(documents: Iterable[Document], sink: Sink, wanted: Wanted) -> _Parts:
    def fitted(values: dict[str, Any]) -> dict[str, Any]:
        kept = {name: value for name, value in values.items() if value not in (None, "")}
        for name in (name for name, value in kept.items() if isinstance(value, str)):
            kept[name], count = NOT_IN_XML.subn("\ufffd", kept[name])
            sink.lost["characters that XML forbids"] += count
        return kept

    graph, is_directed = graph_of(documents, sink, wanted), SPEAKS_TO in wanted.kinds
    pairs = graph.pairs(is_directed)
    edges = [
        (
            {"id": f"e{number}", "source": f"n{source}", "target": f"n{target}"},
            fitted({"weight": n.total(), **{kind: n[kind] for kind in wanted.kinds}, **dict(at)}),
        )
        for number, ((source, target, at), n) in enumerate(pairs.items())
    ]
    nodes = []
    for place in sorted({place for source, target, _ in pairs for place in (source, target)}):
        values = dict(graph.nodes[place])
        nodes.append(({"id": f"n{place}"}, fitted({"label": values.pop("name") or "?", **values})))
    return _Parts("directed" if is_directed else "undirected", nodes, edges)


def _columns(items: _Items) -> dict[str, bool]:
    """Whether each holds numbers."""
    return {name: isinstance(value, int) for _, values in items for name, value in values.items()}


def _add(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, attributes)


def _write(root: ElementTree.Element, sink: Sink) -> None:
    ElementTree.indent(root)
    sink.stream.write(ElementTree.tostring(root, "UTF-8", xml_declaration=True) + b"\n")
