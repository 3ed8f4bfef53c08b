"""Layered IOB: a token, then one column of tags per nesting level."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from tfmd.document import Document
from tfmd.formats.corpora.builder import DocumentBuilder
from tfmd.formats.corpora.iob_layout import DIVIDER, TAG, Layout, Rows, find_layout
from tfmd.formats.sink import Sink
from tfmd.formats.source import Source, aligned_columns
from tfmd.formats.tools.standoff import NO_LABEL
from tfmd.io.spool import Spool

_NEWDOC = re.compile(r"# ?newdoc(?: id *=(?P<key>.*)| *$)")
_NAMES_OF_WORDS = ("word", "words", "token", "tokens", "form", "text")
_COMMENT = re.compile(r"# [\w.]+ = [^\t]*$")


def read(source: Source) -> Iterator[Document]:
    """The first document shows which columns hold what."""
    layout, position = None, 0
    for key, lines in _split_documents(source):
        if not (filled := [line for line in lines if line[1]]):
            continue
        if layout is None and all(_is_comment(cells, None) for _, cells in filled):
            continue
        layout = layout or find_layout(source, filled)
        builder = DocumentBuilder(source, key or source.default_key(position))
        rows = (line for line in lines if _is_row(source, layout, *line))
        for has_tokens, sentence in groupby(rows, key=lambda line: bool(line[1])):
            if has_tokens:
                _read_sentence(builder, list(sentence), layout)
        if builder.token_count:
            position += 1
            yield builder.finish()


def _split_documents(source: Source) -> Iterator[tuple[str | None, Rows]]:
    key: str | None = None
    lines: Rows = []
    for number, line in source.each_line():
        cells, newdoc = aligned_columns(line), _NEWDOC.match(line)
        if newdoc or cells[:1] == [DIVIDER]:
            yield key, lines
            key, lines = (newdoc["key"] or "").strip() if newdoc else None, []
        elif not _COMMENT.match(line):
            lines.append((number, cells))
    yield key, lines


def _is_comment(cells: list[str], layout: Layout | None) -> bool:
    """A hashtag has its tags like any token."""
    is_tagged = layout.fits(cells) if layout else any(map(TAG.fullmatch, cells[1:]))
    return cells[0].startswith("#") and not is_tagged


def _is_row(source: Source, layout: Layout, number: int, cells: list[str]) -> bool:
    """Whether it is a token, or the blank line after a sentence."""
    if not cells:
        return True
    if _is_comment(cells, layout):
        source.left_out["comments"] += 1
        return False
    if len(cells) != layout.width:
        raise source.error(
            number,
            f"{len(cells)} columns, but line {layout.first_line} has {layout.width}; "
            "give every token a tag in every column, O where there is no entity",
        )
    may_be_names = not layout.is_bare or cells[layout.word].lower() in _NAMES_OF_WORDS
    if number == layout.first_line and may_be_names and not any(map(TAG.fullmatch, cells[1:])):
        source.left_out["rows of column names"] += 1
        return False
    return True


def _read_sentence(builder: DocumentBuilder, lines: Rows, layout: Layout) -> None:
    offset = builder.token_count
    for _, cells in lines:
        builder.add_token(cells[layout.word])
    builder.end_sentence()
    for layer in layout.layers:
        entities: list[tuple[int, int, str | None]] = []
        can_go_on = False
        for token, (number, cells) in enumerate(lines, offset):
            tag = TAG.fullmatch(cells[layer])
            if not tag and layout.is_bare and cells[layer][0].isalpha():
                tag = TAG.fullmatch(f"I-{cells[layer]}")
            if not tag:
                message = f"'{cells[layer]}' is no IOB tag; write B-label, I-label or O"
                raise builder.source.error(number, message)
            position, label = tag["position"], None if tag["label"] == NO_LABEL else tag["label"]
            if position in ("I", "E", "L") and can_go_on and entities[-1][2] == label:
                entities[-1] = (entities[-1][0], token, label)
            elif position:
                entities.append((token, token, label))
            can_go_on = position in ("B", "I")
        for entity in entities:
            builder.add_mention(*entity)


def write(documents: Iterable[Document], sink: Sink) -> None:
    """IOB2, the innermost level first. The rows wait on the disk until all columns are known."""
    width = 1
    with Spool() as spooled:
        for document in documents:
            sink.lost["documents without tokens"] += not document.token_count
            if document.token_count:
                layers = _layers(document, sink)
                width = max(width, len(layers))
                spooled.append((len(layers), list(_rows(document, layers, sink))))
        for columns, rows in spooled:
            if len(spooled) > 1:
                sink.write_lines(DIVIDER + "\tO" * width, "")
            sink.write_lines(*(row and row + "\tO" * (width - columns) for row in rows))


def _rows(document: Document, layers: list[dict[int, str]], sink: Sink) -> Iterator[str]:
    for sentence, offset in zip(document.sentences, document.sentence_starts, strict=True):
        for token, word in enumerate(sentence, offset):
            sink.lost[f"{DIVIDER} as a token (now _)"] += word == DIVIDER
            tags = (layer.get(token, "O") for layer in layers)
            yield "\t".join(["_" if word == DIVIDER else sink.cell(word), *tags])
        if sentence:
            yield ""


def _layers(document: Document, sink: Sink) -> list[dict[int, str]]:
    layers: list[dict[int, str]] = [{}]
    for mention in sorted(sink.within_sentences(document), key=lambda m: m.end - m.start):
        tokens = range(mention.start, mention.end + 1)
        free = next((layer for layer in layers if layer.keys().isdisjoint(tokens)), None)
        if free is None:
            layers.append(free := {})
        label = sink.cell(mention.label or NO_LABEL, "labels")
        free |= {token: f"{'I' if token > mention.start else 'B'}-{label}" for token in tokens}
    return layers
