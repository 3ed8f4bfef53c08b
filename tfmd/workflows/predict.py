"""Runs a model over files, for `tfmd predict`."""

import logging
from functools import partial
from typing import Any

from tfmd.document import Document
from tfmd.formats.page.html import SLIDER_FLOOR
from tfmd.pipeline.correcting import as_corrections
from tfmd.pipeline.loading import load, load_singletons
from tfmd.runtime.stages import run_stages
from tfmd.settings.tasks import MENTIONS
from tfmd.singletons.predict import DropSingletons
from tfmd.workflows.files import FileRun

log = logging.getLogger(__name__)


def predict_files(
    run: FileRun, types: str | None, language: str | None, loading: dict[str, Any]
) -> None:
    """`loading` is for `load`. Given mentions may have other types than the model knows."""
    is_given, is_page = loading["given_mentions"], run.format == "html"
    corrections = as_corrections(loading.get("corrections"))
    loading = loading | {"corrections": corrections}
    detector = load(
        **loading,
        types=None if is_given else types,
        unsure_down_to=SLIDER_FLOOR if is_page else None,
        checks_language=False,
    )
    if is_given:
        _note_bare_documents(run)
    run.read_for(detector.description, language)
    is_detector, writing = detector.description.settings.task == MENTIONS, dict[str, Any]()
    if run.format == "text":
        writing["chains"] = bool(loading["chains"]) or not is_detector
    elif is_page and is_detector:
        writing["threshold"] = detector.selection.threshold
    if is_page and corrections:
        writing["corrections"] = corrections.text
    run.write(detector.pipe, types if is_given else None, **writing)


def score_singletons(
    run: FileRun,
    types: str | None,
    language: str | None,
    drop_from: float | None,
    loading: dict[str, Any],
) -> None:
    """Of the inputs' own mentions. `loading` is for `load_singletons`."""
    dropping = [] if drop_from is None else [DropSingletons(drop_from, from_chains=True)]
    scorer = load_singletons(**loading)
    _note_bare_documents(run)
    run.read_for(scorer.description, language)
    run.write(partial(run_stages, [scorer, *dropping]), types)


def _note_bare_documents(run: FileRun) -> None:
    def noted(document: Document) -> Document:
        if not document.mentions:
            key = document.doc_key
            log.warning("'%s' has no mentions; leave out --given-mentions to find some", key)
        return document

    read = run.read
    run.read = lambda file: map(noted, read(file))
