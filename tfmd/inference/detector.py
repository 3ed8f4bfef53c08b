"""The Python interface: text or tokens in, a document with its mentions out."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfmd.decoding import Candidates, Selection
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.text import from_text, require_unicode
from tfmd.inference.annotator import VectorsFor
from tfmd.inference.opening import ModelSource, open_model
from tfmd.inference.visible import VisibleTokens

Input = str | Sequence[Sequence[str]] | Document
"""Text, sentences of tokens, or a document."""
Progress = Callable[[int], object] | None
BUNDLED = Path(__file__).parents[1] / "pretrained" / "english"
_PART_WORDS = 10_000  # a longer document is scored in parts, so that memory does not grow with it


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    mode: str | None = None,
    ratio: float | None = None,
    threshold: float | None = None,
    embedder: str | None = None,
    word_vectors: str | os.PathLike[str] | None = None,
) -> "Detector":
    """Open a mention detector alone. `tfmd.load` takes the same arguments, and more."""
    source = ModelSource.of(BUNDLED if model is None else Path(model), embedder, word_vectors)
    return Detector(source, Selection.choose(source.description.settings, mode, ratio, threshold))


class Detector:
    """Made by `load`. Threads may share one; a pickled one opens its folder again."""

    def __init__(
        self, source: ModelSource, selection: Selection, vectors: VectorsFor | None = None
    ) -> None:
        self.selection = selection
        self.description = source.description
        self._source = source
        self._annotator = open_model(source, vectors)

    def __reduce__(self) -> tuple[Any, ...]:
        return Detector, (self._source, self.selection)

    def __call__(self, text: Input) -> Document:
        (document,) = self.pipe([text])
        return document

    def pipe(self, texts: Iterable[Input], progress: Progress = None) -> Iterator[Document]:
        """Yield a document per input, in order, reading some thousand words ahead.

        `progress` is called with the number of words done since its last call.
        """
        require_several(texts)
        selection = self.selection
        scored = self._scored(texts, selection.floor, progress)
        return (self._decoded(document, candidates, selection) for document, candidates in scored)

    def _decoded(
        self, document: Document, candidates: Candidates, selection: Selection
    ) -> Document:
        found = self._annotator.decode(document, candidates, selection)
        annotated = [mention for mention in document.mentions if mention.score is None]
        return replace(found, gold=annotated or document.gold)

    def _scored(
        self, texts: Iterable[Input], floor: float, progress: Progress
    ) -> Iterator[tuple[Document, Candidates]]:
        waiting: deque[tuple[Document, int]] = deque()
        visible: deque[VisibleTokens] = deque()

        def parts() -> Iterator[Document]:
            for document in as_documents(texts):
                own = cut_into_parts(document)
                waiting.append((document, len(own)))
                for part in own:
                    visible.append(VisibleTokens(part))
                    yield visible[-1].document

        scored: list[Candidates] = []
        for _, candidates in self._annotator.candidates(parts(), floor):
            document, count = waiting[0]
            candidates = visible.popleft().among_all(candidates)
            scored.append(candidates.without_crossed() if count > 1 else candidates)
            if progress:
                progress(candidates.token_count)
            if len(scored) == count:
                waiting.popleft()
                whole, scored = Candidates.join(scored), []
                yield document, whole


def require_several(texts: Iterable[Input]) -> None:
    if isinstance(texts, str):
        raise TfmdError("pipe takes a list of texts; for one text, call the detector itself")


def as_documents(texts: Iterable[Input]) -> Iterator[Document]:
    for position, text in enumerate(texts):
        yield _as_document(text, f"text_{position}" if position else "text")


def _as_document(text: Input, key: str) -> Document:
    if isinstance(text, Document):
        return text
    if isinstance(text, str):
        return from_text(text, key)
    if isinstance(text, Sequence) and all(
        isinstance(sentence, list | tuple) and all(isinstance(token, str) for token in sentence)
        for sentence in text
    ):
        document = Document(key, [list(sentence) for sentence in text])
        require_unicode(" ".join(document.tokens), key)
        return document
    raise TfmdError(
        f'{key}: {text!r:.40} is no text; give a string, or sentences of tokens: [["Ada", "ran"]]'
    )


def cut_into_parts(document: Document) -> list[Document]:
    """Cut between sentences, which no span crosses, so that the selection stays the same."""
    parts, size = [Document(document.doc_key, [])], 0
    for sentence in document.sentences:
        if size >= _PART_WORDS:
            parts.append(Document(document.doc_key, []))
            size = 0
        parts[-1].sentences.append(sentence)
        size += len(sentence)
    return parts
