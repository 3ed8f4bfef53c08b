"""Fills the feature cache with what it lacks."""

import logging
from collections.abc import Sequence
from pathlib import Path

from tfmd.corpora.choices import read_choices
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.batching import in_groups
from tfmd.features.cache import CacheReader, FeatureCache, stored_embedder
from tfmd.io.progress import progress_bar
from tfmd.models.identities import STAND_IN_BERT, Embedder
from tfmd.runtime.embedders import best_available, identify, load_embedder, locate

log = logging.getLogger(__name__)

_WORDS_PER_COMMIT = 12_000  # the most work that a killed run loses


def choose_embedder(place: str, cache_path: Path, documents: Sequence[Document]) -> Embedder:
    """`auto` is the set-up's choice, unless ELMo from the cache can serve these documents."""
    if place != "auto":
        return identify(place)
    held, chosen = stored_embedder(cache_path), read_choices().embedder
    if held and held.kind == "elmo" and not (chosen and chosen.kind == "elmo"):
        if not FeatureCache(cache_path, held).missing(documents):
            return held
        return best_available(held.source, chosen.source if chosen else STAND_IN_BERT)
    return chosen or held or best_available()


class CachedFeatures:
    """One embedder's vectors: from the cache, computed first where it lacks them."""

    def __init__(self, path: Path, embedder: Embedder, hint: str = "auto") -> None:
        """`hint` is one more place to look for the embedder, should it have moved."""
        self.cache = FeatureCache(path, embedder)
        self._hint = hint

    def __call__(self, documents: Sequence[Document]) -> CacheReader:
        self.fill(documents)
        return self.cache.reader(documents)

    def fill(self, documents: Sequence[Document]) -> int:
        """Return how many documents had to be computed."""
        missing = self.cache.missing(documents)
        if not missing:
            return 0
        self.cache.embedder = self._locate(missing[0])
        embed = load_embedder(self.cache.embedder)
        log.info("Adding %s to %s", self.cache.embedder, self.cache.path.name)
        total = sum(document.token_count for document in missing)
        with progress_bar(desc="Embedding", total=total, unit=" words") as progress:
            for group in in_groups(missing, _WORDS_PER_COMMIT):
                self.cache.add(list(zip(group, embed(group), strict=True)))
                progress.update(sum(document.token_count for document in group))
        return len(missing)

    def _locate(self, needed_for: Document) -> Embedder:
        held = stored_embedder(self.cache.path)  # the user's own record, unlike a model's
        hint = held.source if held and self._hint == "auto" else self._hint
        try:
            return locate(self.cache.embedder, hint)
        except TfmdError as error:
            raise TfmdError(
                f"{self.cache.path}: has no vectors for '{needed_for.doc_key}' as it now reads; "
                f"they {error}; name its folder with --set embedder=FOLDER"
            ) from None
