"""One layer of a document that INCEpTION sends: its annotations, and suggestions for it."""

from bisect import bisect_right
from dataclasses import replace
from typing import Any

import cassis
from cassis.xmi import CasXmiSerializer
from defusedxml import DTDForbidden, ElementTree

from tfmd.document import Document
from tfmd.errors import TfmdError, first_line, suggest
from tfmd.formats.source import Source
from tfmd.formats.tools import cas as cas_format
from tfmd.formats.tools.standoff import Mark, annotate

_PREDICTED = "inception_internal_predicted"
_ANNOTATION, _STRING, _STRINGS = "uima.tcas.Annotation", "uima.cas.String", "uima.cas.StringArray"


class Layer:
    """A span layer, and the feature that holds its labels."""

    def __init__(self, type_system: str, name: str, feature: str) -> None:
        try:
            self.types = cas_format.type_system(_without_entities(type_system).encode())
        except Exception as error:  # cassis lets any kind through
            raise _unreadable("typeSystem", error) from None
        known = {kind.name: kind for kind in self.types.get_types()}
        if name not in known:
            raise TfmdError(f"the type system has no layer '{name}'; {suggest(name, known)}")
        self.type = known[name]
        self.features = {f.name: f.rangeType.name for f in self.type.all_features}
        if not self.types.is_instance_of(name, _ANNOTATION) or "Governor" in self.features:
            raise TfmdError(f"'{name}' is no span layer; choose one for the recommender")
        self.score = f"{feature}_score"
        self.feature = f"{feature}_" if feature in ("type", "self") else feature  # as cassis does
        if self.features.get(self.feature) not in (_STRING, _STRINGS):
            raise TfmdError(
                f"'{name}' has no string feature '{feature}'; choose one for the recommender"
            )


class LayerOfDocument:
    def __init__(self, layer: Layer, xmi: str, name: str) -> None:
        self._layer, self._source = layer, Source(name, "")
        try:
            content = cas_format.plain_xml(_without_entities(xmi))
            self._cas = cassis.load_cas_from_xmi(content, layer.types, trusted=True)
            self.text: str = self._cas.sofa_string or ""
            units = {kind: self._select(kind) for kind in (cas_format.TOKEN, cas_format.SENTENCE)}
            self._annotations = self._select(layer.type.name)
        except Exception as error:  # cassis lets any kind through
            raise _unreadable(name, error) from None
        self._units = {kind: found for kind, found in units.items() if found}

    def _select(self, kind: str) -> list[Any]:
        found = list(self._cas.select(kind)) if self._layer.types.contains_type(kind) else []
        for span in (x for x in found if not 0 <= x.begin <= x.end <= len(self.text)):
            raise ValueError(f"characters {span.begin}-{span.end} are not in its text")
        return found

    def unannotated(self) -> Document:
        """With INCEpTION's own tokens and sentences, to which it fits every suggestion."""
        return cas_format.tokenised(self._source, self.text, self._units)

    def corrected(self) -> Document | None:
        """Only from the first annotated sentence to the last, since the rest may be unread."""
        marks = [
            Mark("", annotation.begin, annotation.end, label)
            for annotation in self._annotations
            if not getattr(annotation, _PREDICTED, False)
            for label in self._labels(annotation) or [None]
        ]
        document = annotate(self._source, self.unannotated(), marks, [])
        return _annotated_part(document) if document.mentions else None

    def _labels(self, annotation: Any) -> list[Any]:
        value = annotation.get(self._layer.feature)
        return list(filter(None, getattr(value, "elements", [value]) or []))

    def with_suggestions(self, document: Document) -> str:
        """Return the XMI, with all that it held."""
        layer = self._layer
        if _PREDICTED not in layer.features:
            raise TfmdError(
                f"'{layer.type.name}' lacks the feature {_PREDICTED}, which marks a suggestion; "
                "send the type system as INCEpTION does"
            )
        for mention in document.mentions:
            label: Any = mention.label
            if layer.features[layer.feature] == _STRINGS:
                label = layer.types.get_type(_STRINGS)(elements=[label])
            values = {layer.feature: label, _PREDICTED: True}
            values |= {layer.score: mention.score} if layer.score in layer.features else {}
            self._cas.add(layer.type(begin=mention.start_char, end=mention.end_char, **values))
        return self._xmi()

    def _xmi(self) -> str:
        """A sample teaches it the namespaces. Else lxml gathers them last, in quadratic time."""
        serializer, sample = CasXmiSerializer(), cassis.Cas(self._layer.types, sofa_string="")
        for name in {annotation.type.name for annotation in self._cas.select(_ANNOTATION)}:
            sample.add(self._layer.types.get_type(name)(begin=0, end=0))
        serializer.serialize(None, sample)
        return str(serializer.serialize(None, self._cas, pretty_print=False))


class _Nothing:
    """A parser's target that builds no tree."""


def _without_entities(xml: str) -> str:
    """cassis's own parser would resolve them, in any encoding that the text claims to have."""
    parser = ElementTree.DefusedXMLParser(target=_Nothing(), forbid_dtd=True)
    parser.feed(xml.lstrip())
    parser.close()
    return xml


def _unreadable(name: str, error: Exception) -> TfmdError:
    if isinstance(error, DTDForbidden):
        return TfmdError(f"{name}: has a DOCTYPE, which may declare entities; remove that")
    return TfmdError(f"{name}: cannot be read ({first_line(error)}); send it as INCEpTION does")


def _annotated_part(document: Document) -> Document:
    starts, mentions = document.sentence_starts, document.mentions
    first = bisect_right(starts, mentions[0].start) - 1
    stop = bisect_right(starts, max(mention.end for mention in mentions))
    part, shift = replace(document, sentences=document.sentences[first:stop]), starts[first]
    return replace(
        part,
        token_starts=document.token_starts[shift : shift + part.token_count],
        mentions=[replace(m, start=m.start - shift, end=m.end - shift) for m in mentions],
        clusters=[],
    )
