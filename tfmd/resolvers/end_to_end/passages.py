"""A passage is the run of sentences that a resolver reads at once."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tfmd.document import Document, Mention
from tfmd.features.inputs import ContextualVectors, Vectors


@dataclass(frozen=True)
class Piece:
    """A sentence, or part of one that is longer than a passage."""

    sentence: int
    first: int
    offset: int
    """Of its first token, in the document."""
    tokens: list[str]


@dataclass(frozen=True)
class Passage:
    document: Document
    """Its text alone, with the mentions that lie within it, counted from its first token."""
    speakers: list[str]
    pieces: Sequence[Piece]

    @property
    def offset(self) -> int:
        return self.pieces[0].offset

    def view_of(self, vectors: ContextualVectors | None, index: int) -> ContextualVectors | None:
        """Its vectors, from those of the whole document, which `vectors` knows by `index`."""
        return vectors and _View(vectors, index, self.pieces)


@dataclass(frozen=True)
class _View:
    whole: ContextualVectors
    index: int
    pieces: Sequence[Piece]

    def read(self, document: int, sentence: int, first: int, out: Vectors) -> None:
        piece = self.pieces[sentence]
        self.whole.read(self.index, piece.sentence, piece.first + first, out)


class Passages:
    """Cuts one document into passages of up to `words` tokens."""

    def __init__(self, document: Document, words: int) -> None:
        self._key, self._speakers, self._words = document.doc_key, document.speakers, words
        self._mentions = sorted({m.span: m for m in document.mentions[::-1]}.values(), key=_span)
        placed = enumerate(zip(document.sentences, document.sentence_starts, strict=True))
        self.pieces = [
            Piece(index, first, offset + first, tokens[first : first + words])
            for index, (tokens, offset) in placed
            for first in range(0, len(tokens), words)
        ]

    def __iter__(self) -> Iterator[Passage]:
        first = 0
        while first < len(self.pieces):
            passage = self.starting_at(first, self._words)
            first += len(passage.pieces)
            yield passage

    def starting_at(self, first: int, most_pieces: int) -> Passage:
        start = self.pieces[first].offset
        pieces = [
            piece
            for piece in self.pieces[first : first + most_pieces]
            if piece.offset + len(piece.tokens) - start <= self._words
        ]
        stop = pieces[-1].offset + len(pieces[-1].tokens)
        low, high = (bisect_left(self._mentions, (edge, 0), key=_span) for edge in (start, stop))
        mentions = [shifted(m, -start) for m in self._mentions[low:high] if m.end < stop]
        document = Document(self._key, [piece.tokens for piece in pieces], mentions)
        return Passage(document, self._speakers[start:stop], pieces)


def shifted(mention: Mention, tokens: int) -> Mention:
    return replace(mention, start=mention.start + tokens, end=mention.end + tokens)


def _span(mention: Mention) -> tuple[int, int]:
    return mention.span
