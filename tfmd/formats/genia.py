"""GENIA term XML, read with the conventions of the nested NER literature."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from tfmd.document import Document
from tfmd.errors import LimitError, TfmdError
from tfmd.formats.builder import DocumentBuilder
from tfmd.formats.source import Source
from tfmd.limits import MAX_NESTING

_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")
_CATEGORY = re.compile(r"G#(DNA|RNA|protein|cell_line|cell_type)")


def read(source: Source) -> Iterator[Document]:
    try:
        root = ElementTree.fromstring(source.text.lstrip())
    except ParseError as error:
        raise source.error(error.position[0], f"broken XML ({error}); mend it there") from None
    except DefusedXmlException:
        raise TfmdError(
            f"{source.name}: declares XML entities, which are not expanded; write them out"
        ) from None
    _require_shallow(root)
    articles = list(root.iter("article"))
    if not articles:
        raise source.error(1, "no <article> element, so this is not GENIA XML; check --from")
    for position, article in enumerate(articles):
        key = article.findtext("articleinfo/bibliomisc", "").strip()
        builder = DocumentBuilder(source, key or source.default_key(position))
        for sentence in article.iter("sentence"):
            _read_sentence(builder, sentence)
        yield builder.finish()


def _require_shallow(root: Element) -> None:
    level = [root]
    for _ in range(MAX_NESTING):
        level = [child for element in level for child in element]
    if level:
        raise LimitError(f"its elements nest deeper than the limit of {MAX_NESTING}; check it")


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
