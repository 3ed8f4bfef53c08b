"""Trains a linker for an adapted detector, where the user's documents have chains."""

import logging
import math
from dataclasses import dataclass, replace
from pathlib import Path

from tfmd.corpora.reading import Corpus
from tfmd.document import Document
from tfmd.io.storage import value_digest
from tfmd.linker.settings import OWN_LINKER, LinkerSettings
from tfmd.metrics.report import coreference_report
from tfmd.models.folder import DESCRIPTION, read_description
from tfmd.models.names import BUNDLED_MODELS, DEFAULT_MODEL
from tfmd.nn.run_folder import TrainingRun
from tfmd.pipeline.loading import load
from tfmd.runtime.stored import WITHIN_DETECTOR, Place, StoredModel, find_model
from tfmd.settings.experiments import PACKAGED, Experiment, load_experiment
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.tasks import CHAINS

log = logging.getLogger(__name__)

_LEAST_STEPS, _MOST_EPOCHS = 300, 30
_ONWARD_RATE = 0.0005


@dataclass(frozen=True)
class AdaptedLinker:
    """CoNLL F1 on the held-out documents, with the adapted detector's mentions."""

    own: float | None = None
    bundled: float | None = None


def adapt_linker(
    folder: Path, start: str, training: Corpus, held_out: Corpus | None
) -> AdaptedLinker | None:
    """`folder` holds the detector, and `start` is the model that it was trained onward from."""
    found = load(folder, checks_language=False).pipe(training.documents)
    if not any(document.mentions for document in found):
        log.warning("The new model finds no mentions, so no linker is trained for it")
        return None
    own, detector = folder / OWN_LINKER, find_model(folder)
    language = detector.description.settings.language
    settings = replace(_settings(start, training, language), log_root=str(folder))
    log.info("The documents have chains, so a linker is trained too")
    restart = is_stale(own, detector)
    TrainingRun(Experiment(OWN_LINKER, settings), training, held_out, restart).execute()
    if not held_out:
        return AdaptedLinker()
    ours = _score(folder, own, held_out.documents)
    if language != ENGLISH:
        return AdaptedLinker(ours)
    bundled = _score(folder, DEFAULT_MODEL, held_out.documents)
    if ours < bundled:
        log.warning("The new linker is worse than the bundled one; use --linker %s", DEFAULT_MODEL)
    return AdaptedLinker(ours, bundled)


def is_stale(own: Path, detector: StoredModel) -> bool:
    """Whether the model in `own` reads the vectors of an earlier training of the detector."""
    earlier = (own / DESCRIPTION).exists() and vars(read_description(own))["tokens_from"]
    return bool(earlier) and earlier.digest != detector.identity.digest  # type: ignore[union-attr]


def with_chains(corpus: Corpus) -> Corpus | None:
    """A document without any would teach that nothing corefers."""
    documents = [d for d in corpus.documents if d.chains and d.has_own_chains]
    if 0 < len(documents) < len(corpus.documents):
        left_out = len(corpus.documents) - len(documents)
        log.warning("%s: the linker leaves out %d documents without chains", corpus.path, left_out)
    digest = value_digest([corpus.provenance.digest, [d.clusters for d in documents]])
    provenance = replace(corpus.provenance, digest=digest)
    return Corpus(corpus.path, documents, provenance) if documents else None


def _settings(start: str, corpus: Corpus, language: str) -> LinkerSettings:
    """The start's own linker knows vectors that are still close to the new detector's."""
    settings: LinkerSettings = load_experiment(
        "linker", PACKAGED, [f"language={language}"]
    ).settings
    is_bundled = start in BUNDLED_MODELS
    linker = start if is_bundled else str(Path(start, OWN_LINKER))
    if start and (CHAINS in BUNDLED_MODELS[start].folders if is_bundled else Path(linker).is_dir()):
        known = find_model(linker, task=CHAINS).description.settings
        if known.language == language:
            settings = replace(known, start_from=linker, learning_rate=_ONWARD_RATE)
    steps = max(1, sum(len(d.mentions) for d in corpus.documents) // settings.batch_mentions)
    epochs = min(_MOST_EPOCHS, max(6, math.ceil(_LEAST_STEPS / steps)))
    return replace(
        settings,
        token_model=WITHIN_DETECTOR,
        train_path="",
        eval_path="",
        test_path="",
        more_train_paths=(),
        more_eval_paths=(),
        partial_paths=(),
        teacher="",
        unlabelled_paths=(),
        unlabelled_words=(),
        left_out_documents=(),
        max_epochs=epochs,
        head_epochs=epochs,
        warmup_steps=steps * epochs // 20,
    )


def _score(detector: Path, linker: Place, gold: list[Document]) -> float:
    found = load(detector, chains=linker, checks_language=False).pipe(gold)
    pairs = list(zip(gold, found, strict=True))
    return float(coreference_report(pairs, singletons=False)["conll_f1"])
