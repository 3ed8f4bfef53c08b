"""Reads a UIMA CAS, in XMI or JSON, through dkpro-cassis, which also converts UTF-16 offsets."""

import io
import re
import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

from tfmd.document import Document
from tfmd.errors import TfmdError, first_line, needing_extra
from tfmd.formats.source import Source
from tfmd.formats.texts.text import as_chosen, require_fit
from tfmd.formats.tools import layers
from tfmd.formats.tools.standoff import Mark, annotate, is_coreference
from tfmd.io.textfile import decode

TYPE_SYSTEM = "TypeSystem.xml"
DKPRO = "de.tudarmstadt.ukp.dkpro.core.api"
TOKEN, SENTENCE = f"{DKPRO}.segmentation.type.Token", f"{DKPRO}.segmentation.type.Sentence"
_DECLARATION = re.compile(r"\s*(<\?xml[^>]*>)?")
_BUILT_IN = ("uima.", "de.tudarmstadt.ukp.clarin.", "de.tudarmstadt.ukp.inception.")

_ByType = dict[str, list[Any]]


def import_cassis() -> Any:
    with needing_extra("inception", "UIMA CAS"):
        import cassis.xmi
    return cassis


def read(source: Source) -> Iterator[Document]:
    text, by_type = _load(source)
    spans = [name for name, found in by_type.items() if _kind(found[0]) == "span"]
    chosen = layers.chosen(source, spans)
    marks = [_mark(annotation) for annotation in by_type.get(chosen or "", [])]
    ends: list[Mark] = []
    links: list[list[str]] = []
    for name, found in by_type.items():
        if _kind(found[0]) == "chain":
            ends += map(_mark, found)
            links += [[_mark(x).name, _mark(x.next).name] for x in found if x.next is not None]
        elif _kind(found[0]) == "relation" and _joins(found[0], chosen):
            same = [r for r in found if _joins(r, chosen) and is_coreference(_label(r) or "")]
            links += [[_mark(r.Governor).name, _mark(r.Dependent).name] for r in same]
            source.left_out["relations other than coreference"] += len(found) - len(same)
        elif name not in (chosen, TOKEN, SENTENCE):
            layers.leave_out(source, name, name in spans)
    yield annotate(source, tokenised(source, text, by_type), marks, links, ends)


def span_layers(source: Source) -> list[str]:
    return [name for name, found in _load(source)[1].items() if _kind(found[0]) == "span"]


@lru_cache(maxsize=4)
def type_system(description: bytes | None = None) -> Any:
    """DKPro Core's, unless one is described. All files of a project have the same."""
    cassis = import_cassis()
    if description is None:
        return cassis.load_dkpro_core_typesystem()
    return cassis.load_typesystem(plain_xml(decode(description, TYPE_SYSTEM)))


def plain_xml(text: str) -> io.BytesIO:
    """Without its declaration, which may name the encoding that it no longer has."""
    if "<!DOCTYPE" in text:
        raise ValueError("it has a DOCTYPE, which may declare entities")
    return io.BytesIO(_DECLARATION.sub("", text, count=1).encode())


def _load(source: Source) -> tuple[str, _ByType]:
    cassis, content = import_cassis(), source.text
    is_xmi = content.lstrip().startswith("<")
    described = is_xmi and (source.beside(TYPE_SYSTEM) or source.beside(TYPE_SYSTEM.lower()))
    if is_xmi and not described and "webanno/custom.ecore" in content:
        raise TfmdError(f"{source.name}: has layers of its own; put its {TYPE_SYSTEM} beside it")
    try:
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            if is_xmi:
                types = type_system(described or None)
                cas = cassis.load_cas_from_xmi(plain_xml(content), types, True, trusted=True)
            else:
                cas = cassis.load_cas_from_json(content)
        text, by_type = cas.sofa_string or "", defaultdict(list)
        for found in cas.select("uima.tcas.Annotation"):
            if not found.type.name.startswith(_BUILT_IN) and ".metadata." not in found.type.name:
                if not 0 <= found.begin <= found.end <= len(text):
                    raise ValueError(f"characters {found.begin}-{found.end} are not in its text")
                by_type[found.type.name].append(found)
    except Exception as error:  # cassis lets any kind through
        raise TfmdError(
            f"{source.name}: cannot be read as a UIMA CAS ({first_line(error)}); export it again"
        ) from None
    unknown = [str(c.message) for c in complaints if "not found" in str(c.message)]
    source.left_out[f"annotations of types that no {TYPE_SYSTEM} beside it describes"] += sum(
        not any(name in message for name in _BUILT_IN) for message in unknown
    )
    require_fit(text, source.name)
    return text, dict(by_type)


def _kind(annotation: Any) -> str:
    features = {feature.name for feature in annotation.type.all_features}
    if {"Governor", "Dependent"} <= features:
        return "relation"
    return "chain" if {"next", "referenceType"} <= features else "span"


def _joins(relation: Any, layer: str | None) -> bool:
    ends = relation.Governor, relation.Dependent
    return all(end is not None and end.type.name == layer for end in ends)


def _label(annotation: Any) -> str | None:
    names = [f.name for f in annotation.type.all_features if f.rangeType.name == "uima.cas.String"]
    name = next((name for name in (*layers.LABEL_FEATURES, *names) if name in names), None)
    return (name and annotation.get(name)) or None


def _mark(annotation: Any) -> Mark:
    name = f"{annotation.begin}-{annotation.end}"
    return Mark(name, annotation.begin, annotation.end, _label(annotation))


def tokenised(source: Source, text: str, by_type: _ByType) -> Document:
    """With the file's own tokens, if they cover its text."""
    places, reached, is_covered = [], 0, True
    for start, end in sorted((token.begin, token.end) for token in by_type.get(TOKEN, [])):
        if reached <= start < end:
            places.append((start, end))
            is_covered, reached = is_covered and not text[reached:start].strip(), end
    if not (places and is_covered and SENTENCE in by_type) or text[reached:].strip():
        return as_chosen(text, source.default_key(0), source.choices)
    firsts = sorted(sentence.begin for sentence in by_type[SENTENCE])
    runs = groupby(places, key=lambda place: bisect_right(firsts, place[0]))
    sentences = [[text[start:end] for start, end in run] for _, run in runs]
    starts = [start for start, _ in places]
    return Document(source.default_key(0), sentences, text=text, token_starts=starts)
