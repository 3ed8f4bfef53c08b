"""Layered IOB: a token, then one column of tags per nesting level."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from tfmd.document import Document
from tfmd.formats.builder import DocumentBuilder
from tfmd.formats.sink import Sink
from tfmd.formats.source import Source, split_columns
from tfmd.formats.standoff import NO_LABEL

TAG = re.compile(r"O|(?P<position>[BIESLU])(?:-(?P<label>.+))?")
_DIVIDER = "-DOCSTART-"

_Lines = list[tuple[int, list[str]]]


def read(source: Source) -> Iterator[Document]:
    lines = [(number, split_columns(line)) for number, line in source.lines]
    parts = groupby(lines, key=lambda line: line[1][:1] == [_DIVIDER])
    documents = [list(part) for is_divider, part in parts if not is_divider]
    documents = [part for part in documents if any(cells for _, cells in part)]
    if not documents:
        return
    layers = _tag_columns(source, [line for part in documents for line in part if line[1]])
    for position, part in enumerate(documents):
        builder = DocumentBuilder(source, source.default_key(position))
        for has_tokens, sentence in groupby(part, key=lambda line: bool(line[1])):
            if has_tokens:
                _read_sentence(builder, list(sentence), layers)
        yield builder.finish()


def _tag_columns(source: Source, lines: _Lines) -> list[int]:
    """Find the columns that mostly hold tags, so that a part-of-speech column is passed over."""
    first_number, first = lines[0]
    for number, cells in lines:
        if len(cells) != len(first):
            raise source.error(
                number,
                f"{len(cells)} columns, but line {first_number} has {len(first)}; "
                "give every token a tag in every column, O where there is no entity",
            )
    layers = [
        column
        for column in range(1, len(first))
        if sum(bool(TAG.fullmatch(cells[column])) for _, cells in lines) * 2 >= len(lines)
    ]
    if not layers:
        raise source.error(first_number, "no column of tags such as B-X, I-X and O; check --from")
    source.left_out["columns without IOB tags"] += len(first) - 1 - len(layers)
    return layers


def _read_sentence(builder: DocumentBuilder, lines: _Lines, layers: list[int]) -> None:
    offset = builder.token_count
    for _, cells in lines:
        builder.add_token(cells[0])
    builder.end_sentence()
    for layer in layers:
        entities: list[tuple[int, int, str | None]] = []
        can_go_on = False
        for token, (number, cells) in enumerate(lines, offset):
            tag = TAG.fullmatch(cells[layer])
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
    """IOB2, the innermost level first. All documents are held, since they share their columns."""
    layered = []
    for document in documents:
        sink.lost["documents without tokens"] += not document.token_count
        layered += [(document, _layers(document, sink))] * bool(document.token_count)
    width = max((len(layers) for _, layers in layered), default=1)
    for document, layers in layered:
        layers += [{}] * (width - len(layers))
        if len(layered) > 1:
            sink.write_lines(_DIVIDER + "\tO" * width, "")
        for sentence, offset in zip(document.sentences, document.sentence_starts, strict=True):
            for token, word in enumerate(sentence, offset):
                sink.lost[f"{_DIVIDER} as a token (now _)"] += word == _DIVIDER
                tags = (layer.get(token, "O") for layer in layers)
                sink.write_lines("\t".join(["_" if word == _DIVIDER else sink.cell(word), *tags]))
            sink.write_lines(*[""] * bool(sentence))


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
