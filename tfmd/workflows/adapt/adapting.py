"""Trains on a few corrected documents, with settings chosen for them."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfmd.corpora.reading import Corpus
from tfmd.corpora.split_files import find_split_files
from tfmd.detection.candidates import find_mentions
from tfmd.detection.decoding import Selection
from tfmd.detection.settings import DetectionSettings
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import stream_documents
from tfmd.io.storage import value_digest
from tfmd.languages.familiar import LanguageCheck
from tfmd.metrics.mentions import count_mentions
from tfmd.models.folder import DESCRIPTION, read_description
from tfmd.models.identities import Provenance
from tfmd.nn.run_folder import Trained, TrainingRun
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import open_runner
from tfmd.runtime.stored import Place, find_model
from tfmd.settings.experiments import Experiment, experiment_from
from tfmd.settings.language_codes import ENGLISH, language_code
from tfmd.workflows.adapt.linker import AdaptedLinker, adapt_linker, with_chains
from tfmd.workflows.adapt.settings import language_of, scheduled, starting_settings
from tfmd.workflows.adapt.singletons import adapt_singletons

log = logging.getLogger(__name__)

_FEWEST_TO_HOLD_OUT = 5
Scores = dict[str, float]


@dataclass(frozen=True)
class Adapted:
    trained: Trained
    before: Scores | None
    """On the dev documents, of the model that it began from."""
    after: Scores | None
    linker: AdaptedLinker | None = None
    singletons: Trained | None = None


def adapt(
    files: Sequence[str],
    folder: Path,
    *,
    model: str | None = None,
    encoder: str | None = None,
    dev: str | None = None,
    overrides: Sequence[str] = (),
    restart: bool = False,
    chains: bool = True,
    **reading: Any,
) -> Adapted:
    """Train `folder` onward from `model`, or from `encoder`. `reading` is for `read_documents`."""
    folder = folder.expanduser().resolve()
    is_new = not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*")))
    if not is_new and not (folder / DESCRIPTION).exists():
        raise TfmdError(f"{folder}: exists and is no model's folder; name a new one")
    earlier = None if is_new or restart else read_description(folder)
    if asked := reading.pop("language", None):
        overrides = [f"language={language_code(asked)}", *overrides]
    language = language_of(overrides, model, earlier)
    dev_files = [dev] if dev else []
    is_begun_whole = earlier and earlier.corpus and earlier.corpus.name == files[0]
    if split := len(files) == 1 and not is_begun_whole and find_split_files(files[0]):
        files, dev_files = split.train, dev_files or split.dev
    name, reading["language"] = _name(files), language
    documents = _annotated(files, reading)
    if language == ENGLISH and LanguageCheck(None).is_foreign_after(_together(documents)):
        log.warning("%s: does not look like English; if it is not, add --language CODE", name)
    base = starting_settings(model, encoder, overrides, earlier, language)
    held_out = _annotated(dev_files, reading) if dev_files else []
    base = replace(base, language=language, use_labels=_are_labelled(documents, held_out, split))
    if not dev_files and len(documents) >= _FEWEST_TO_HOLD_OUT:
        seed = experiment_from(folder.name, base, overrides).settings.seed
        count = (len(documents) + _FEWEST_TO_HOLD_OUT) // 10  # a tenth, rounded
        places = sorted(random.Random(seed).sample(range(len(documents)), count))
        held_out = [documents[place] for place in places]
        documents = [document for place, document in enumerate(documents) if place not in places]
        log.info("Held out to pick the best epoch: %s", ", ".join(d.doc_key for d in held_out))
    settings = experiment_from(folder.name, scheduled(base, documents), overrides).settings
    experiment = Experiment(folder.name, replace(settings, log_root=str(folder.parent)))
    dev_name = _name(dev_files) if dev_files else f"held-out documents of {name}"
    dev_corpus = _corpus(dev_name, held_out) if held_out else None
    run = TrainingRun(
        experiment, _corpus(name, documents), dev_corpus, restart, reading.get("encoding")
    )
    if not held_out:
        log.warning(
            "With under %d documents, none is held out to score the model on; --dev names some",
            _FEWEST_TO_HOLD_OUT,
        )
    start = settings.start_from
    before = _score(start, held_out, settings) if start and held_out else None
    if before:
        log.info("Before training, %s scores %s", start, describe_scores(before))
    adapted = Adapted(
        run.execute(), before, _score(folder, held_out, settings) if held_out else None
    )
    _warn_if_worse(adapted, start)
    linked = with_chains(run.corpus) if chains else None
    if not linked:
        return adapted
    linked_dev = with_chains(dev_corpus) if dev_corpus else None
    linker = adapt_linker(folder, start, linked, linked_dev)
    return replace(adapted, linker=linker, singletons=adapt_singletons(folder, linked, linked_dev))


def _score(place: Place, gold: list[Document], settings: DetectionSettings) -> Scores:
    runner = open_runner(find_model(place, RunOptions.of(settings)))
    pairs = list(zip(gold, find_mentions(runner, gold, Selection.choose(settings)), strict=True))
    scores = {"F1 on spans": count_mentions(pairs).f1}
    if any(document.labels.intersection(runner.description.labels) for document in gold):
        scores["F1 with labels"] = count_mentions(pairs, True).f1
    return scores


def describe_scores(scores: Scores) -> str:
    return ", ".join(f"{name} {100 * value:.2f}" for name, value in scores.items())


def _warn_if_worse(adapted: Adapted, start: str) -> None:
    before, after = adapted.before or {}, adapted.after or {}
    if worse := [name for name in before if after.get(name, 1) < before[name]]:
        log.warning(
            "The new model is worse than %s in %s; keep that one, correct more documents, or "
            "check that they are all marked in the same way",
            start,
            " and ".join(worse),
        )


def _name(files: Sequence[str]) -> str:
    return files[0] + (f" and {len(files) - 1} more" if files[1:] else "")


def _annotated(files: Sequence[str], reading: dict[str, Any]) -> list[Document]:
    """A document that nobody annotated would teach that there are no mentions."""
    documents = []
    for document in stream_documents(files, **reading):
        place = f"{_name(files)}: '{document.doc_key}'"
        if not document.mentions:
            log.warning("%s has no mentions, so it is left out", place)
            continue
        if all(mention.score is not None for mention in document.mentions):
            log.warning("%s holds only a model's predictions; was it corrected?", place)
        documents.append(document)
    if not documents:
        raise TfmdError(f"{files[0]}: has no mentions; give annotated documents")
    return documents


def _together(documents: list[Document]) -> Document:
    return Document("", [sentence for document in documents for sentence in document.sentences])


def _are_labelled(training: list[Document], dev: list[Document], is_published: object) -> bool:
    """A gap in a user's own labels is an error, later. A published corpus cannot be mended."""
    if not any(document.labels for document in training):
        return False
    if is_published and not all(m.label for d in training + dev for m in d.mentions):
        log.warning("Only some mentions have a type, so the model learns no types")
        return False
    return True


def _corpus(name: str, documents: list[Document]) -> Corpus:
    content = [[d.sentences, [(m.span, m.label) for m in d.mentions]] for d in documents]
    return Corpus(Path(name), documents, Provenance(name, value_digest(content)))
