"""Gives mentions their heads and kinds, and links all but the `I` and `you` of speech."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from tfmd.detection.decoding import Selection
from tfmd.detection.predict import MentionFinder
from tfmd.detection.stages.later_stage import LaterStage
from tfmd.document import Document, Mention
from tfmd.document.mention import HEAD, KIND, one_per_span
from tfmd.errors import TfmdError
from tfmd.io.progress import progress_bar
from tfmd.linker.decoding import decode
from tfmd.linker.lexicon import Lexicon
from tfmd.linker.links.table import make_table
from tfmd.linker.numpy_network import NumpyNetwork
from tfmd.linker.scoring import find_heads, score_links
from tfmd.linker.settings import HEADS, OWN_LINKER
from tfmd.linker.tokens import Tokens
from tfmd.linker.voices.scene import Scene
from tfmd.models.folder import WEIGHTS, read_arrays
from tfmd.models.names import BUNDLED_MODELS, DEFAULT_MODEL, bundled_with
from tfmd.runtime.language_notice import for_language_of
from tfmd.runtime.stages import Progress
from tfmd.runtime.stored import Place, StoredModel, expand_model_name, find_model
from tfmd.runtime.threads import limited_blas, usable_cores
from tfmd.settings.tasks import CHAINS


class SceneReader(LaterStage):
    def __init__(
        self, model: StoredModel, min_counted_score: float = 0.0, narrator: str | None = None
    ) -> None:
        super().__init__(model.require(CHAINS), min_counted_score)
        self.narrator = narrator
        self.lexicon = Lexicon.read(model.folder)
        self.heads = read_network(model.folder / HEADS, "token")
        self.links = read_network(model.folder, "mention")

    def scenes(
        self, documents: Iterable[Document], progress: Progress = None
    ) -> Iterator[tuple[Document, Scene]]:
        """Each document has its mentions' heads and kinds, but not yet its chains."""
        return starmap(self._read, self.with_vectors(documents, progress))

    def _read(self, document: Document, vectors: Any) -> tuple[Document, Scene]:
        description, settings = self.description, self.description.settings
        workers = self.model.options.threads or usable_cores()
        tokens = Tokens.of(document.tokens, vectors, description.words, self.lexicon)
        with limited_blas(1):  # blocks are scored side by side instead
            mentions = with_heads(self.heads, tokens, document.mentions, description, workers)
            counting = one_per_span(self.counted(mentions))
            table = make_table(document, counting, tokens, settings.language)
            links = score_links(self.links, table, description, workers)
            scene = decode(table, links, settings.link_threshold, self.narrator)
        for given, mention in zip(document.mentions, mentions, strict=True):
            # Linking needs heads by our own convention, but the input's stay in the output.
            mention.extra.update({k: given.extra[k] for k in (HEAD, KIND) if k in given.extra})
        return replace(document, mentions=mentions), scene


def scenes_of(detector: StoredModel, documents: list[Document]) -> Iterator[tuple[Document, Scene]]:
    """With the detector's mentions and its linker."""
    reader = SceneReader(find_linker(None, detector))
    finder = MentionFinder(detector, Selection.choose(detector.description.settings, "high_f1"))
    total = sum(document.token_count for document in documents)
    with progress_bar(desc="Linking", total=total, unit=" words", delay=3) as bar:
        yield from reader.scenes(finder.lead(documents, [reader], bar.update))


def with_heads(
    network: NumpyNetwork,
    tokens: Tokens,
    mentions: list[Mention],
    description: Any,
    workers: int = 1,
) -> list[Mention]:
    found = find_heads(network, tokens, [m.span for m in mentions], len(description.words), workers)
    headed = []
    for m, (head, kind) in zip(mentions, found, strict=True):
        extra = m.extra | {HEAD: head, KIND: kind}
        place = m.start_char, m.end_char  # a book has too many mentions for the slow replace
        headed.append(Mention(m.start, m.end, m.text, m.score, m.label, *place, extra, m.section))
    return headed


def read_network(folder: Path, first_layer: str) -> NumpyNetwork:
    weights = read_arrays(folder / WEIGHTS)
    if f"scorer/{first_layer}/kernel" not in weights:
        raise TfmdError(f"{folder / WEIGHTS}: is another model's; copy the model again")
    return NumpyNetwork({name: weight.astype(np.float32) for name, weight in weights.items()})


def find_linker(named: Place | None, detector: StoredModel) -> StoredModel:
    """The one that is named, else the detector's own, else the default one."""
    own = detector.folder / OWN_LINKER
    if named is None and own.is_dir():
        return find_model(own, detector.options).require(CHAINS)
    place = bundled_with(CHAINS, detector.folder) if named is None else expand_model_name(named)
    if place in BUNDLED_MODELS and CHAINS not in BUNDLED_MODELS[str(place)].folders:
        raise TfmdError(f"{place}: has no linker of its own; name {DEFAULT_MODEL}, or none")
    return for_language_of(detector, find_model(place, detector.options, CHAINS).require(CHAINS))
