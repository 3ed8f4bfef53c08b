"""Trains on a few corrected documents, with settings chosen for them."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfmd.config import PACKAGED, Experiment, load_experiment, with_overrides
from tfmd.corpora.bert_files import find_bert
from tfmd.corpora.provenance import Provenance
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import read_documents
from tfmd.formats.folders import find_inputs
from tfmd.model_folder import DESCRIPTION, Description
from tfmd.settings import Settings
from tfmd.storage import value_digest
from tfmd.workflows.data import Corpus
from tfmd.workflows.starting import Start
from tfmd.workflows.train import train_on

log = logging.getLogger(__name__)

_BATCH_WORDS = 400
_EPOCHS, _MOST_EPOCHS = 6, 40
_LEAST_STEPS = 600  # a new scorer needs about this many, however little text there is
_FEWEST_TO_HOLD_OUT = 5
_SMALL_ENCODER, _LARGE_ENCODERS_RATE = 384, 5e-5


def adapt(
    files: Sequence[str],
    folder: Path,
    *,
    model: str | None = None,
    encoder: str | None = None,
    dev: str | None = None,
    overrides: Sequence[str] = (),
    restart: bool = False,
    **reading: Any,
) -> tuple[Description, dict[str, Any]]:
    """Train `folder` onward from `model`, or from `encoder`. `reading` is for `read_documents`."""
    folder = folder.expanduser().resolve()
    is_new = not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*")))
    if not is_new and not (folder / DESCRIPTION).exists():
        raise TfmdError(f"{folder}: exists and is no model's folder; name a new one")
    name = files[0] + (f" and {len(files) - 1} more" if files[1:] else "")
    documents = _annotated(files, reading)
    held_out = _annotated([dev], reading) if dev else []
    if not dev and len(documents) >= _FEWEST_TO_HOLD_OUT:
        places = range(_FEWEST_TO_HOLD_OUT - 1, len(documents), 10)
        held_out = [documents[place] for place in places]
        documents = [document for place, document in enumerate(documents) if place not in places]
        log.info("Held out to pick the best epoch: %s", ", ".join(d.doc_key for d in held_out))
    base = _onward(model) if model else _from_encoder(encoder)
    settings = with_overrides(_scheduled(base, documents), overrides)
    experiment = Experiment(folder.name, replace(settings, log_root=str(folder.parent)))
    dev_corpus = _corpus(dev or f"held-out documents of {name}", held_out) if held_out else None
    return train_on(
        experiment, _corpus(name, documents), dev_corpus, restart, reading.get("encoding")
    )


def _annotated(files: Sequence[str], reading: dict[str, Any]) -> list[Document]:
    """A document that nobody annotated would teach that there are no mentions."""
    documents = []
    for file in find_inputs(files):
        for document in read_documents(file.path, **reading):
            place = f"{file.path}: '{document.doc_key}'"
            if not document.mentions:
                log.warning("%s has no mentions, so it is left out", place)
                continue
            if all(mention.score is not None for mention in document.mentions):
                log.warning("%s holds only a model's predictions; was it corrected?", place)
            documents.append(document)
    if not documents:
        raise TfmdError(f"{files[0]}: has no mentions; give annotated documents")
    return documents


def _corpus(name: str, documents: list[Document]) -> Corpus:
    content = [[d.sentences, [(m.span, m.label) for m in d.mentions]] for d in documents]
    return Corpus(Path(name), documents, Provenance(name, value_digest(content)))


def _onward(model: str) -> Settings:
    """The model may be a stranger's, so it does not say which cache or embedder to open."""
    settings = Start.read(model).model.settings
    return replace(settings, start_from=model, embedder="auto", lm_path=Settings.lm_path)


def _from_encoder(name: str | None) -> Settings:
    settings = load_experiment("minilm", PACKAGED).settings
    if name and find_bert(name).shape.hidden_size > _SMALL_ENCODER:
        settings = replace(settings, learning_rate=_LARGE_ENCODERS_RATE)
    return replace(settings, bert_model=name or settings.bert_model)


def _scheduled(base: Settings, documents: list[Document]) -> Settings:
    steps = max(1, sum(document.token_count for document in documents) // _BATCH_WORDS)
    epochs = min(_MOST_EPOCHS, max(_EPOCHS, math.ceil(_LEAST_STEPS / steps)))
    return replace(
        base,
        train_path="",
        eval_path="",
        test_path="",
        teacher="",
        unlabelled_paths=(),
        unlabelled_words=(),
        use_labels=any(document.labels for document in documents),
        mention_selection_method="high_f1",
        score_singletons=True,
        batching="length",
        batch_words=_BATCH_WORDS,
        schedule="linear",
        warmup_steps=steps * epochs // 20,
        average_decay=0.0,
        max_epochs=epochs,
        max_step=Settings.max_step,
        eval_frequency=0,
        patience=0,
    )
