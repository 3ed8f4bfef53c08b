"""Loads frozen embedders, and fills the feature cache with what it lacks."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from tfmd.corpora.bert_files import find_bert
from tfmd.corpora.choices import read_choices
from tfmd.corpora.embedder import BERT_LAYERS, ELMO_HANDLE, STAND_IN_BERT, Embedder
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.cache import CacheReader, FeatureCache, Vectors, stored_embedder
from tfmd.inference.detector import in_groups
from tfmd.progress import progress_bar

log = logging.getLogger(__name__)

_Embed = Callable[[Sequence[Document]], list[list[Vectors]]]
_WORDS_PER_COMMIT = 12_000  # the most work that a killed run loses
_SHORT_NAMES = {"elmo": ELMO_HANDLE, "bert": STAND_IN_BERT}


def identify(source: str) -> Embedder:
    """Open `elmo`, `bert`, a TF-Hub handle, a Hugging Face name, or a folder of either kind."""
    source = _SHORT_NAMES.get(source, source)
    folder = Path(source).expanduser()
    source = str(folder.resolve()) if folder.is_dir() else source
    if "://" in source or any((folder / f).exists() for f in ("tfhub_module.pb", "saved_model.pb")):
        from tfmd.nn.elmo import Elmo

        return Elmo(source).identity
    files = find_bert(source)
    return Embedder("bert", source, files.fingerprint(), files.shape.hidden_size, BERT_LAYERS)


def best_available(elmo: str = ELMO_HANDLE, bert: str = STAND_IN_BERT) -> Embedder:
    """ELMo, else the frozen BERT that stands in for it."""
    for source in (elmo, bert):
        try:
            return identify(source)
        except TfmdError as error:
            log.warning("%s", error)
    raise TfmdError(
        f"no contextual embeddings can be had; unpack {ELMO_HANDLE} and run ./setup_all.sh --elmo "
        f"FOLDER, or copy config.json, vocab.txt and model.safetensors of {STAND_IN_BERT} and run "
        "./setup_all.sh --bert FOLDER"
    )


def choose_embedder(source: str, cache_path: Path, documents: Sequence[Document]) -> Embedder:
    """`auto` is the set-up's choice, unless ELMo from the cache can serve these documents."""
    if source != "auto":
        return identify(source)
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
        embed = _load(self.cache.embedder)
        log.info("Adding %s to %s", self.cache.embedder, self.cache.path.name)
        total = sum(document.token_count for document in missing)
        with progress_bar(desc="Embedding", total=total, unit=" words") as progress:
            for group in in_groups(missing, _WORDS_PER_COMMIT):
                self.cache.add(list(zip(group, embed(group), strict=True)))
                progress.update(sum(document.token_count for document in group))
        return len(missing)

    def _locate(self, needed_for: Document) -> Embedder:
        wanted, chosen = self.cache.embedder, read_choices().embedder
        sources = [chosen.source] if chosen and chosen.matches(wanted) else []
        sources += [self._hint] if self._hint not in ("auto", "none") else []
        cause = ""
        for source in dict.fromkeys([*sources, wanted.source]):
            try:
                found = identify(source)
                if found.matches(wanted):
                    return found
                cause = f"{source} holds other weights"
            except TfmdError as error:
                cause = str(error).partition("; supply")[0]
        raise TfmdError(
            f"{self.cache.path}: has no vectors for '{needed_for.doc_key}' as it now reads; they "
            f"must come from {wanted}, but {cause}; name its folder with --set embedder=FOLDER"
        )


def _load(embedder: Embedder) -> _Embed:
    if embedder.kind == "elmo":
        from tfmd.nn.elmo import Elmo

        return Elmo(embedder.source)
    from tfmd.nn.frozen_bert import FrozenBert

    return FrozenBert(find_bert(embedder.source))
