"""Reads a stored description, and refuses one that lacks a key or holds a wrong value."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tfmd.errors import TfmdError, first_line
from tfmd.models.description import IF_ABSENT, Description
from tfmd.models.names import DEFAULT_ALIAS, STORED_ALIAS_MEANS
from tfmd.settings.tasks import CHAINS, MENTIONS, task_module
from tfmd.settings.typed import check_settings, settings_of

# The first release stored all of these that a task has. A key that is added later stays out of
# this list, so that its default holds for the models from before it.
_STORED = frozenset(
    """settings labels corpus dev_corpus embedder context_vectors head_vectors characters bert
    wordpieces started_from teacher calibration mentions_from tokens_from singletons_from genres

    train_path eval_path test_path log_root seed batching max_training_sentences batch_words
    optimizer learning_rate scorer_learning_rate schedule decay_rate decay_frequency warmup_steps
    max_gradient_norm average_decay max_step max_epochs patience eval_frequency report_frequency
    checkpoint_seconds max_sentence_tokens max_bert_sent_len max_span_width filter_widths lm_path
    test_lm_path lm_size lm_layers context_embeddings head_embeddings char_vocab_path scorer
    ffnn_size ffnn_depth feature_size model_heads dropout_rate encoder char_embedding_size
    filter_size contextualization_size contextualization_layers lexical_dropout_rate
    lstm_dropout_rate bert_model bert_dropout_rate use_labels mention_selection_method
    top_span_ratio mention_selection_threshold score_singletons start_from teacher_weight
    unlabelled_paths unlabelled_words mention_source source_mode source_ratio folds

    select_mentions max_top_antecedents coarse_to_fine coref_depth use_metadata genre_pattern
    span_size match_features mention_loss_weight passage_words remembered_spans singleton_source
    singleton_filter filter_names singleton_features likely_singleton_below
    likely_coreferential_above

    singleton_model vector_size context_words context_mentions hidden_size autoencoder_epochs
    autoencoder_learning_rate batch_mentions patience_share token_model evidence_words
    singleton_threshold

    path size strip_accents layer_norm_eps split stands_in_for""".split()  # noqa: SIM905
)
_NOT_IN_THE_EARLIEST = frozenset(
    """started_from teacher calibration start_from teacher_weight unlabelled_paths
    unlabelled_words""".split()  # noqa: SIM905
)
_NOT_IN_THE_FIRST_LINKERS = frozenset(["teacher", "unlabelled_paths", "unlabelled_words"])


def checked_description(stored: dict[str, Any], path: Path, remedy: str) -> Description:
    if not isinstance(stored.get("settings"), dict):
        raise damaged(path, "it lacks 'settings'", remedy)
    try:
        description = _parsed(stored)
    except (KeyError, TypeError, ValueError, TfmdError) as error:
        raise TfmdError(
            f"{path}: is damaged or from a newer release ({first_line(error)}); "
            f"upgrade tfmd, {remedy}"
        ) from error
    is_earliest = "started_from" not in stored and "start_from" not in stored["settings"]
    needed = _STORED - _NOT_IN_THE_EARLIEST if is_earliest else _STORED
    needed -= _NOT_IN_THE_FIRST_LINKERS if description.settings.task == CHAINS else set()
    for fault in chain(_faults(stored, description, needed), _contradictions(description)):
        raise damaged(path, fault, remedy)
    return description


def _parsed(stored: dict[str, Any]) -> Description:
    values = dict(stored["settings"])
    task = values.get("task", MENTIONS)
    for key, setting in settings_of(task).items():
        if setting.names_model and values.get(key) == DEFAULT_ALIAS:
            values[key] = STORED_ALIAS_MEANS
    kind = task_module(task, "settings").DESCRIPTION_CLASS
    parsed = stored | {"settings": check_settings(values)}
    for part in fields(kind):
        if part.name in stored and part.name != "settings":
            parsed[part.name] = typed_as(part.type, stored[part.name], part.name)
        elif IF_ABSENT in part.metadata:
            parsed[part.name] = part.metadata[IF_ABSENT]
    return kind(**parsed)


def typed_as(kind: Any, value: Any, name: str = "") -> Any:
    """Turn JSON into a dataclass, or raise `ValueError`. Unlike msgspec, it skips no key."""
    try:
        typed = msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{name}: {error}".removeprefix(": ")) from None
    for key in value.keys() - vars(typed) if is_dataclass(typed) else ():
        raise ValueError(f"there is no '{f'{name}.{key}'.removeprefix('.')}'")
    return typed


def require_finite(results: NDArray[Any]) -> None:
    """No input makes a whole model give NaN, but an older one has no checksum to show its harm."""
    if not np.isfinite(results).all():
        raise TfmdError("the model's scores are not numbers, so it is damaged; copy it again")


def damaged(path: Path, fault: str, remedy: str) -> TfmdError:
    return TfmdError(f"{path}: is damaged ({fault}); {remedy}")


def _faults(stored: Any, record: Any, needed: frozenset[str], above: str = "") -> Iterator[str]:
    """What the types do not show: a lost key whose default took its place, or a wild number."""
    for key in (part.name for part in fields(record)):
        value = getattr(record, key)
        if not isinstance(stored, dict) or (key not in stored and key in needed):
            yield f"it lacks '{above}{key}'"
        elif key in stored and is_dataclass(value):
            yield from _faults(stored[key], value, needed, f"{above}{key}.")
        elif (type(value) is int and value < 0) or (type(value) is float and not isfinite(value)):
            yield f"'{above}{key}' cannot be {value}"


def _contradictions(description: Description) -> Iterator[str]:
    settings: Any = description.settings
    if settings.task == MENTIONS and settings.encoder == "bert" and not description.bert:
        yield "its encoder is a BERT, but 'bert' is empty"
    if bool(description.bert) != bool(description.wordpieces):
        yield "it has only one of 'bert' and 'wordpieces'"
    if description.bert and description.wordpieces:
        pieces = description.wordpieces.pieces
        if not 0 < len(pieces) <= description.bert.vocab_size:
            yield "'wordpieces.pieces' is not its BERT's vocabulary"
    if settings.task == MENTIONS and settings.use_labels and not description.labels:
        yield "it was trained with labels, but 'labels' is empty"
