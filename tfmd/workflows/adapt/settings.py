"""The model that adapting starts from, and a schedule that suits the documents."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tfmd.corpora.bert_files import find_bert
from tfmd.detection.settings import DetectionSettings
from tfmd.detection.starting import find_start
from tfmd.document import Document
from tfmd.models.description import Description
from tfmd.models.names import DEFAULT_MODEL, name_of
from tfmd.runtime.stored import expand_model_name
from tfmd.settings.experiments import PACKAGED, experiment_from, load_experiment
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.tasks import MENTIONS
from tfmd.settings.typed import SHAPE, CommonSettings, settings_of

log = logging.getLogger(__name__)

_BATCH_WORDS = 400
_FEWEST_EPOCHS, _EPOCHS, _MOST_EPOCHS = 2, 6, 40
_ENOUGH_STEPS = 1500
_LEAST_STEPS = 600  # a new scorer needs about this many, however little text there is
_SMALL_ENCODER, _LARGE_ENCODERS_RATE = 384, 5e-5
_GENTLY: dict[str, Any] = {
    "learning_rate": 1e-4,
    "scorer_learning_rate": 1e-3,
    "lexical_dropout_rate": 0.1,
}


def language_of(overrides: Sequence[str], model: str | None, earlier: Description | None) -> str:
    """The one that is asked for, else that of the run that was begun, else the model's."""
    if asked := [override for override in overrides if _key(override) == "language"]:
        return str(experiment_from("", CommonSettings(), asked).settings.language)
    known = earlier or (find_start(expand_model_name(model)).description if model else None)
    return known.settings.language if known else ENGLISH


def starting_settings(
    model: str | None,
    encoder: str | None,
    overrides: Sequence[str],
    earlier: Description | None,
    language: str,
) -> DetectionSettings:
    """A run that was begun keeps its start, whichever model is the default by now."""
    if not (model or encoder) and earlier:
        model = getattr(earlier.settings, "start_from", None)
    elif not (model or encoder or _reshapes(overrides)) and language == ENGLISH:
        model = DEFAULT_MODEL
    return _onward(model) if model else _from_encoder(encoder, language)


def _key(override: str) -> str:
    return re.split(r"[\s=:.{]", override.strip())[0]


def _reshapes(overrides: Sequence[str]) -> bool:
    """Whether they ask for another network than a trained model has."""
    keys = set(map(_key, overrides))
    return any(s.change is SHAPE for key, s in settings_of(MENTIONS).items() if key in keys)


def _onward(model: str) -> DetectionSettings:
    start = find_start(expand_model_name(model))
    settings: DetectionSettings = start.description.settings.on_its_own(start.folder)
    if name_of(start.folder):  # a bundled model's own rates suit millions of words
        settings = replace(settings, **_GENTLY)
    return replace(settings, start_from=name_of(start.folder) or str(start.folder))


def _from_encoder(name: str | None, language: str) -> DetectionSettings:
    is_english = language == ENGLISH
    settings = load_experiment("minilm" if is_english else "multilingual_minilm", PACKAGED).settings
    if not name and not is_english:
        log.info("The encoder is %s; --encoder names another", settings.bert_model)
    if name and find_bert(name).shape.hidden_size > _SMALL_ENCODER:
        settings = replace(settings, learning_rate=_LARGE_ENCODERS_RATE)
    return replace(settings, bert_model=name or settings.bert_model)


def scheduled(base: DetectionSettings, documents: list[Document]) -> DetectionSettings:
    steps = max(1, sum(document.token_count for document in documents) // _BATCH_WORDS)
    epochs = min(_MOST_EPOCHS, max(_EPOCHS, math.ceil(_LEAST_STEPS / steps)))
    if base.language != ENGLISH:  # its encoder is slower, and its corpus often large
        epochs = min(epochs, max(_FEWEST_EPOCHS, math.ceil(_ENOUGH_STEPS / steps)))
    return replace(
        base,
        train_path="",
        eval_path="",
        test_path="",
        teacher="",
        unlabelled_paths=(),
        unlabelled_words=(),
        gold_repeats=1,
        gold_last=False,
        chain_paths=(),
        more_labels="",
        left_out_documents=(),
        link_weight=base.link_weight * any(d.chains and d.has_own_chains for d in documents),
        altered_share=0.0,
        bfloat16=base.encoder == "bert",
        mention_selection_method="high_f1",
        score_singletons=True,
        batching="length",
        batch_words=_BATCH_WORDS,
        schedule="linear",
        warmup_steps=steps * epochs // 20,
        average_decay=0.0,
        max_epochs=epochs,
        max_step=DetectionSettings.max_step,
        eval_frequency=0,
        patience=0,
    )
