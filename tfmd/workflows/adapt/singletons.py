"""Trains a singleton model for an adapted detector whose language no bundled one has."""

import logging
from dataclasses import replace
from pathlib import Path

from tfmd.corpora.reading import Corpus
from tfmd.nn.run_folder import Trained, TrainingRun
from tfmd.runtime.stored import WITHIN_DETECTOR, find_model
from tfmd.settings.experiments import PACKAGED, Experiment, load_experiment
from tfmd.settings.language_codes import ENGLISH
from tfmd.singletons.settings import OWN_SINGLETONS
from tfmd.workflows.adapt.linker import is_stale

log = logging.getLogger(__name__)


def adapt_singletons(folder: Path, corpus: Corpus, dev: Corpus | None) -> Trained | None:
    """`folder` holds the detector, and all the documents have chains."""
    detector = find_model(folder)
    language = detector.description.settings.language
    if language == ENGLISH:
        return None
    if not _has_singletons(corpus):
        log.warning("%s: marks no singletons, so no singleton model is trained", corpus.path)
        return None
    settings = replace(
        load_experiment("in_context", PACKAGED).settings,
        language=language,
        token_model=WITHIN_DETECTOR,
        vector_size=128,
        log_root=str(folder),
    )
    log.info("The documents have singletons, so a singleton model is trained too")
    held_out = dev if dev and _has_singletons(dev) else None
    restart = is_stale(folder / OWN_SINGLETONS, detector)
    return TrainingRun(Experiment(OWN_SINGLETONS, settings), corpus, held_out, restart).execute()


def _has_singletons(corpus: Corpus) -> bool:
    return any({m.span for m in d.mentions} - d.linked_spans for d in corpus.documents)
