"""Writes a UIMA CAS with DKPro Core's types, which INCEpTION has built in."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any

from tfmd.document import Document, Mention
from tfmd.document.offsets import token_places
from tfmd.formats.sink import Sink
from tfmd.formats.tools.cas import DKPRO, SENTENCE, TOKEN, import_cassis

_ENTITY = f"{DKPRO}.ner.type.NamedEntity"
_CHAIN, _LINK = f"{DKPRO}.coref.type.CoreferenceChain", f"{DKPRO}.coref.type.CoreferenceLink"
_STRING = "uima.cas.String"
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_xmi(documents: Iterable[Document], sink: Sink) -> None:
    (document,) = documents
    serializer = import_cassis().xmi.CasXmiSerializer()
    # It learns the namespaces from a sample. Else lxml gathers them at the end, in quadratic time.
    sample = Document("", [["a", "a"]], [Mention(0, 0), Mention(1, 1)], [[(0, 0), (1, 1)]])
    serializer.serialize(None, _cas(sample.with_text(), Sink.nowhere(), is_xml=True))
    sink.stream.write(serializer.serialize(None, _cas(document.with_text(), sink, True)).encode())


def write_json(documents: Iterable[Document], sink: Sink) -> None:
    (document,) = documents
    sink.write_lines(_cas(document.with_text(), sink, is_xml=False).to_json(ensure_ascii=True))


def description() -> bytes:
    """The type system that an XMI file needs beside it."""
    return str(_type_system().to_xml()).encode()


@cache
def _type_system() -> Any:
    """Only the part of DKPro Core's that is used. UIMA merges it with the rest."""
    types = import_cassis().TypeSystem()
    for name in (SENTENCE, TOKEN, _ENTITY, _LINK):
        types.create_type(name)
    types.create_type(_CHAIN, "uima.cas.AnnotationBase")
    for owner, feature, kind in (
        (_ENTITY, "value", _STRING),
        (_ENTITY, "identifier", _STRING),
        (_LINK, "next", _LINK),
        (_LINK, "referenceType", _STRING),
        (_LINK, "referenceRelation", _STRING),
        (_CHAIN, "first", _LINK),
    ):
        types.create_feature(owner, feature, kind)
    return types


def _cas(document: Document, sink: Sink, is_xml: bool) -> Any:
    def fitted(text: str) -> str:
        text, count = NOT_IN_XML.subn(" ", text) if is_xml else (text, 0)
        sink.lost["control characters (now spaces)"] += count
        return text

    types, places = _type_system(), token_places(document)
    cas = import_cassis().Cas(types, sofa_string=fitted(document.text or ""))

    # cassis's search for what is not indexed takes quadratic time, and here all is indexed.
    cas._find_all_fs = lambda *_, **__: cas.select_all_fs()

    def add(kind: str, first: int, last: int, **features: Any) -> Any:
        annotation = types.get_type(kind)(begin=places[first][0], end=places[last][1], **features)
        cas.add(annotation)
        return annotation

    for tokens in sink.visible_tokens(document):
        add(SENTENCE, tokens[0], tokens[-1])
        for token in tokens:
            add(TOKEN, token, token)
    for mention in document.mentions:
        add(_ENTITY, *mention.span, value=mention.label and fitted(mention.label))
    for chain in sink.chains(document):
        links = [add(_LINK, *span) for span in chain]
        for earlier, later in pairwise(links):
            earlier.next = later
        cas.add(types.get_type(_CHAIN)(first=links[0]))
    return cas
