"""GENIA term XML, read with the conventions of the nested NER literature."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from tfmd.document import Document
from tfmd.formats.corpora.builder import DocumentBuilder
from tfmd.formats.source import Source
from tfmd.formats.texts.markup import elements

_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")
_CATEGORY = re.compile(r"G#(DNA|RNA|protein|cell_line|cell_type)")


def read(source: Source) -> Iterator[Document]:
    not_genia = "so this is not GENIA XML; read its text with --from xml"
    position = -1
    for position, article in enumerate(elements(source, "article")):
        key = article.findtext("articleinfo/bibliomisc", "").strip()
        builder = DocumentBuilder(source, key or source.default_key(position))
        for sentence in article.iter("sentence"):
            _read_sentence(builder, sentence)
        if not builder.token_count and not key and "".join(article.itertext()).strip():
            raise source.error(1, f"an <article> has no <sentence>, {not_genia}")
        yield builder.finish()
    if position < 0:
        raise source.error(1, f"no <article> element, {not_genia}")


def _read_sentence(builder: DocumentBuilder, sentence: Element) -> None:
    token_starting_at, token_ending_at = {}, {}
    for token in _TOKEN.finditer("".join(sentence.itertext())):
        token_starting_at[token.start()] = token_ending_at[token.end()] = builder.token_count
        builder.add_token(token[0])
    builder.end_sentence()
    left_out = builder.source.left_out
    for offset, term in _terms(sentence):
        meaning, text = term.get("sem", ""), "".join(term.itertext())
        if category := _CATEGORY.match(meaning):
            start = token_starting_at.get(offset + len(text) - len(text.lstrip()))
            end = token_ending_at.get(offset + len(text.rstrip()))
            if start is None or end is None or start > end:
                left_out["terms that start or end inside a token"] += 1
            else:
                builder.add_mention(start, end, category[1])
        elif meaning.startswith("("):
            left_out["coordinations"] += 1
        elif meaning:
            left_out["terms outside the five categories"] += 1


def _terms(sentence: Element) -> Iterator[tuple[int, Element]]:
    """Yield each `<cons>` with its character offset in the sentence."""
    pending = [(0, sentence)]
    while pending:
        offset, element = pending.pop()
        if element.tag == "cons":
            yield offset, element
        offset += len(element.text or "")
        for child in element:
            pending.append((offset, child))
            offset += sum(map(len, child.itertext())) + len(child.tail or "")
