"""A pipeline of stages, and what it takes for a text."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, TypeVar, overload

from tfmd.detection.decoding import Selection
from tfmd.document import Document
from tfmd.errors import TfmdError, brief
from tfmd.formats.texts.text import from_text, require_unicode
from tfmd.pipeline.arguments import each_of, is_table, switch
from tfmd.runtime.language_notice import with_language_check
from tfmd.runtime.stages import Progress, Stage, run_stages

Input = str | Sequence[Sequence[str]] | Document
Context = TypeVar("Context")


class Detector:
    """A pipeline, as `load` makes it. Threads may share one, and it can be pickled.

    `stages` lists its steps, `selection` says which spans it keeps, and `description` says what
    its model was trained on and which `labels` it has. `language` is its model's ISO 639 code. A
    call logs a warning if its texts do not look like that language, unless `checks_language` is
    set to `False`.
    """

    def __init__(
        self,
        stages: Sequence[Any],
        selection: Selection,
        lines: bool = False,
        checks_language: bool = True,
    ) -> None:
        self.stages, self.selection = list(stages), selection
        self.lines, self.checks_language = lines, checks_language

    def __call__(self, text: Input) -> Document:
        """Return the document for a string, a list of sentences of tokens, or a `Document`."""
        (document,) = list(self.pipe([text]))
        return document

    @overload
    def pipe(
        self, texts: Iterable[Input], progress: Progress = ..., *, as_tuples: Literal[False] = ...
    ) -> Iterator[Document]: ...

    @overload
    def pipe(
        self,
        texts: Iterable[tuple[Input, Context]],
        progress: Progress = ...,
        *,
        as_tuples: Literal[True],
    ) -> Iterator[tuple[Document, Context]]: ...

    def pipe(
        self, texts: Iterable[Any], progress: Progress = None, *, as_tuples: bool = False
    ) -> Iterator[Any]:
        """Yield a document for each text, in order, reading about 10,000 words ahead.

        With `as_tuples`, it takes `(text, context)` pairs and yields `(document, context)` pairs.
        `progress` is called with the number of words done since its last call.
        """
        items = each_of(texts)
        if progress is not None and not callable(progress):
            raise TfmdError(f"progress cannot be {brief(progress)}; give a function, or none")
        if switch("as_tuples", as_tuples):
            contexts: deque[Any] = deque()
            found = self.pipe(_set_contexts_aside(items, contexts), progress)
            return ((document, contexts.popleft()) for document in found)
        how = self.lines, self.language
        documents: Iterable[Document] = (
            _as_document(text, _key(n), *how) for n, text in enumerate(items)
        )
        if self.checks_language:
            documents = with_language_check(documents, self.description)
        return run_stages(self.stages, documents, progress)

    def then(self, stage: Stage) -> "Detector":
        """Return a pipeline that runs `stage` after this one's stages. The model is shared."""
        if not isinstance(stage, Stage):
            raise TfmdError(
                f"{brief(stage)} is no stage; give an instance of a tfmd.Stage subclass"
            )
        return Detector([*self.stages, stage], self.selection, self.lines, self.checks_language)

    @property
    def description(self) -> Any:
        return self.stages[0].model.description

    @property
    def language(self) -> str:
        return str(self.description.settings.language)


def _key(position: int) -> str:
    return f"text_{position}" if position else "text"


def _set_contexts_aside(pairs: Iterable[Any], contexts: deque[Any]) -> Iterator[Any]:
    for position, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TfmdError(
                f"{_key(position)}: {brief(pair)} is no (text, context) pair; give pairs, or "
                "leave out as_tuples"
            )
        contexts.append(pair[1])
        yield pair[0]


def _as_document(text: Any, key: str, lines: bool, language: str) -> Document:
    if isinstance(text, str):
        return from_text(text, key, lines, language)
    if isinstance(text, Document):
        if not _are_sentences(text.sentences):
            raise TfmdError(
                f"{text.doc_key}: its sentences are {brief(text.sentences)}; give lists of tokens: "
                '[["Ada", "ran"]]'
            )
        return text
    if not _are_sentences(text):
        raise TfmdError(f"{key}: {brief(text)} is no text; {_remedy(text)}")
    document = Document(key, [list(sentence) for sentence in text])
    require_unicode(" ".join(document.tokens), key)
    return document


def _are_sentences(value: Any) -> bool:
    return (
        isinstance(value, Sequence)
        and not isinstance(value, str | bytes)
        and all(
            isinstance(sentence, list | tuple) and all(isinstance(token, str) for token in sentence)
            for sentence in value
        )
    )


def _remedy(text: Any) -> str:
    if is_table(text):
        return 'name a column: detector.pipe(table["text"])'
    if isinstance(text, tuple) and len(text) == 2:
        return "for (text, context) pairs, call pipe with as_tuples=True"
    if text is None or isinstance(text, float) or repr(text) == "<NA>":
        return 'give "" for a missing text, as column.fillna("") does'
    return 'give a string, or sentences of tokens: [["Ada", "ran"]]'
