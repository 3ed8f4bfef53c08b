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
from tfmd.inference.opening import ModelSource, open_model
from tfmd.inference.visible import VisibleTokens

Input = str | Sequence[Sequence[str]] | Document
"""Text, sentences of tokens, or a document."""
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
    """Open the bundled model, or a folder that `tfmd train` or `tfmd export` made.

    `mode`, `ratio` and `threshold` replace the selection that the model was trained for.
    `embedder` and `word_vectors` say where its own embeddings now are, should they have moved.
    """
    source = ModelSource.of(BUNDLED if model is None else Path(model), embedder, word_vectors)
    return Detector(source, Selection.choose(source.description.settings, mode, ratio, threshold))


class Detector:
    """Made by `load`. Threads may share one; a pickled one opens its folder again."""

    def __init__(self, source: ModelSource, selection: Selection) -> None:
        self.selection = selection
        self.description = source.description
        self._source = source
        self._annotator = open_model(source)

    def __reduce__(self) -> tuple[Any, ...]:
        return Detector, (self._source, self.selection)

    def __call__(self, text: Input) -> Document:
        (document,) = self.pipe([text])
        return document

    def pipe(
        self, texts: Iterable[Input], progress: Callable[[int], object] | None = None
    ) -> Iterator[Document]:
        """Yield a document per input, in order, reading some thousand words ahead.

        `progress` is called with the number of words done since its last call.
        """
        if isinstance(texts, str):
            raise TfmdError("pipe takes a list of texts; for one text, call the detector itself")
        return self._pipe(texts, self.selection, progress)

    def _pipe(
        self, texts: Iterable[Input], selection: Selection, progress: Callable[[int], object] | None
    ) -> Iterator[Document]:
        waiting: deque[tuple[Document, int]] = deque()
        visible: deque[VisibleTokens] = deque()

        def parts() -> Iterator[Document]:
            for position, text in enumerate(texts):
                document = _as_document(text, f"text_{position}" if position else "text")
                own = _parts(document)
                waiting.append((document, len(own)))
                for part in own:
                    visible.append(VisibleTokens(part))
                    yield visible[-1].document

        scored: list[Candidates] = []
        for _, candidates in self._annotator.candidates(parts(), selection.floor):
            document, count = waiting[0]
            candidates = visible.popleft().among_all(candidates)
            scored.append(candidates.without_crossed() if count > 1 else candidates)
            if progress:
                progress(candidates.token_count)
            if len(scored) == count:
                found = self._annotator.decode(document, Candidates.join(scored), selection)
                waiting.popleft()
                scored = []
                annotated = [mention for mention in document.mentions if mention.score is None]
                yield replace(found, gold=annotated or document.gold)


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


def _parts(document: Document) -> list[Document]:
    """Cut between sentences, which no span crosses, so that the selection stays the same."""
    parts, size = [Document(document.doc_key, [])], 0
    for sentence in document.sentences:
        if size >= _PART_WORDS:
            parts.append(Document(document.doc_key, []))
            size = 0
        parts[-1].sentences.append(sentence)
        size += len(sentence)
    return parts
