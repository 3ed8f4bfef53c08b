"""What `import tfmd` offers: `load` puts a pipeline together from its stages."""

import copy
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar, overload

from tfmd.coreference.light.predict import LightLinker, find_linker
from tfmd.detection.decoding import Selection
from tfmd.detection.keep_types import KeepTypes
from tfmd.detection.settings import GOLD, MODES
from tfmd.document import Document
from tfmd.errors import TfmdError, brief, first_line
from tfmd.formats.text import from_text, require_unicode
from tfmd.runtime.arguments import each_of, is_switch, is_table, number, require_place, switch
from tfmd.runtime.contextual import VectorsFor
from tfmd.runtime.language_notice import watched
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stages import Progress, Stage, run_stages
from tfmd.runtime.stored import Place, StoredModel, find_model, meant_by
from tfmd.singletons.predict import DropSingletons, SingletonDetector, find_singleton_model
from tfmd.tasks import CHAINS, MENTIONS, RESOLVERS, SINGLETONS, task_module

Input = str | Sequence[Sequence[str]] | Document
Context = TypeVar("Context")


class Detector:
    """A pipeline, as `load` makes it. Threads may share one, and it can be pickled.

    `stages` lists its steps, `selection` says which spans it keeps, and `description` says what
    its model was trained on and which `labels` it has. `language` is its model's ISO 639 code. A
    call logs a warning if its texts do not look like that language, unless `checks_language` is
    set to `False`.
    """

    lines = False
    checks_language = True

    def __init__(
        self, source: StoredModel, selection: Selection, vectors: VectorsFor | None = None
    ) -> None:
        first = task_module(source.task, "predict").first_stage(source, selection, vectors)
        self.stages: list[Any] = [first]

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
            documents = watched(documents, self.description)
        return run_stages(self.stages, documents, progress)

    def then(self, stage: Stage) -> "Detector":
        """Return a pipeline that runs `stage` after this one's stages. The model is shared."""
        if not isinstance(stage, Stage):
            raise TfmdError(
                f"{brief(stage)} is no stage; give an instance of a tfmd.Stage subclass"
            )
        longer = copy.copy(self)
        longer.stages = [*self.stages, stage]
        return longer

    @property
    def description(self) -> Any:
        return self.stages[0].model.description

    @property
    def language(self) -> str:
        return str(self.description.settings.language)

    @property
    def selection(self) -> Any:
        return self.stages[0].selection

    @selection.setter
    def selection(self, selection: Selection) -> None:
        self.stages[0].selection = selection

    @property
    def singletons(self) -> SingletonDetector:
        for stage in self.stages:
            if isinstance(stage, SingletonDetector):
                return stage
        raise AttributeError("this detector was loaded without singletons")


def load(
    model: Place | None = None,
    *,
    mode: str | None = None,
    ratio: float | None = None,
    threshold: float | None = None,
    embedder: str | None = None,
    word_vectors: Place | None = None,
    singletons: bool | Place | None = False,
    drop_singletons: float | None = None,
    given_mentions: bool = False,
    threads: int | None = None,
    types: Iterable[str] | str | None = None,
    lines: bool = False,
    chains: bool | Place | None = False,
) -> Detector:
    """Open a model, and return a `Detector` that runs it.

    - `model` is a name that `tfmd models` lists, or a folder that `tfmd train`, `tfmd adapt` or
      `tfmd export` made. Without it, the default model is used.
    - `mode` is `high_f1`, `high_recall` or `balance`. `ratio` is the number of mentions to keep
      per word, and `threshold` is the lowest score to keep. Each replaces the model's own choice.
    - `embedder` and `word_vectors` say where the model's embeddings are, if they have moved.
    - `singletons` gives each mention a `singleton_probability`. It is `True`, or a singleton
      model's name or folder.
    - `drop_singletons` leaves out the mentions whose probability is that high or higher.
    - `given_mentions` makes a resolver or a linker take the mentions that a `Document` already has.
    - `threads` is how many threads may work on the model. By default there is one for each core,
      but no more than eight for a bundled or exported model.
    - `types` keeps only the mentions with one of these labels. It changes nothing else: a ratio
      and the singleton probabilities still count the mentions of every type.
    - `lines` makes each line of a string one sentence.
    - `chains` links the mentions into `clusters`, and gives each a `head` and a `kind`. It is
      `True`, or a linker's name or folder.
    """
    ratio, threshold = number("ratio", ratio), number("threshold", threshold)
    drop_singletons = number("drop_singletons", drop_singletons)
    given_mentions, lines = switch("given_mentions", given_mentions), switch("lines", lines)
    if mode is not None and not isinstance(mode, str):
        raise TfmdError(f"mode cannot be {brief(mode)}; choose from {', '.join(MODES)}")
    named: Any = None if is_switch(singletons) else singletons
    require_place("singletons", named)
    linker: Any = None if is_switch(chains) else chains
    require_place("chains", linker)
    dropping = [] if drop_singletons is None else [DropSingletons(drop_singletons)]
    stored = _find(model, embedder, word_vectors, threads, MENTIONS)
    settings = stored.description.settings
    if stored.task == CHAINS:
        raise TfmdError(
            f"{model}: is a linker, which finds no mentions; give it as --linker (in Python: "
            "chains=)"
        )
    if stored.task in RESOLVERS:
        if linker:
            raise TfmdError(f"{model}: is a resolver, which links by itself; leave out the linker")
        if singletons or dropping or (mode, ratio, threshold) != (None,) * 3:
            raise TfmdError(
                f"{model}: is a resolver, which selects its mentions as it was trained to; leave "
                "out the mode, ratio, threshold and singleton options"
            )
        if given_mentions:
            settings = settings.on_given_mentions()
        elif settings.mention_source == GOLD:
            raise TfmdError(
                f"{model}: was trained on gold mentions and finds none itself; give it "
                "annotated files with --given-mentions (in Python: given_mentions=True)"
            )
    elif given_mentions and chains:
        if (mode, ratio, threshold) != (None,) * 3:
            raise TfmdError("given mentions are all kept; leave out the mode, ratio and threshold")
    elif given_mentions and stored.task == MENTIONS:
        raise TfmdError(
            f"{model or stored.name}: is a detector, which takes no mentions; name a "
            "resolver, ask for chains, or for singletons alone name no model (in Python: use "
            "load_singletons)"
        )
    selection = Selection.choose(settings, mode, ratio, threshold)
    labels = stored.description.labels
    keeping = [] if types is None else [KeepTypes.among(types, labels, model or stored.name)]
    linking = [find_linker(linker, stored)] if chains and stored.task == MENTIONS else []
    if linking:
        keeping = [replace(stage, from_chains=True) for stage in keeping]
    if linking and given_mentions:
        dropping = [replace(stage, from_chains=True) for stage in dropping]
        detector = Detector(linking.pop(), selection)
    else:
        detector = Detector(stored.with_settings(settings), selection)
    detector.lines = lines
    if singletons or dropping:
        detector.stages += [SingletonDetector(find_singleton_model(named, stored)), *dropping]
    detector.stages += [*map(LightLinker, linking), *keeping]
    return detector


def load_singletons(
    model: Place | None = None,
    *,
    embedder: str | None = None,
    word_vectors: Place | None = None,
    threads: int | None = None,
) -> SingletonDetector:
    """Open a singleton model alone, to score mentions that you already have.

    The arguments mean what they do for `load`.
    """
    return SingletonDetector(_find(model, embedder, word_vectors, threads, SINGLETONS))


def _find(
    model: Place | None, embedder: Any, word_vectors: Any, threads: int | None, task: str
) -> StoredModel:
    for name, place in {"model": model, "embedder": embedder, "word_vectors": word_vectors}.items():
        require_place(name, place)
    try:
        options = RunOptions.given(embedder and os.fspath(embedder), word_vectors, threads)
        return find_model(meant_by(model), options, task)
    except (OSError, RuntimeError) as error:  # such as a name that is too long, or ~nobody
        raise TfmdError(
            f"cannot open the model ({first_line(error)}); give a model's name or folder"
        ) from error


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
