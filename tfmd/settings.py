"""An experiment's settings, typed and checked. docs/experiments.md explains each."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin

from tfmd.errors import TfmdError, suggest

Mode = Literal["high_recall", "high_f1", "balance"]
MODES: tuple[Mode, ...] = get_args(Mode)


@dataclass(frozen=True)
class VectorFile:
    """A file of word vectors. With no path there are none; with size 0 the file tells it."""

    path: str = ""
    size: int = 0


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Names are dali-md's wherever it has the setting, and defaults are the paper's."""

    train_path: str = ""
    eval_path: str = ""
    test_path: str = ""
    log_root: str = "logs"
    use_labels: bool = False

    encoder: Literal["bilstm", "bert"] = "bilstm"
    max_sentence_tokens: int = 300
    embedder: str = "auto"
    lm_path: str = "elmo_cache.hdf5"
    test_lm_path: str = ""
    lm_size: int = 0
    lm_layers: int = 0
    context_embeddings: VectorFile = VectorFile()
    head_embeddings: VectorFile = VectorFile()
    char_embedding_size: int = 0
    char_vocab_path: str = ""
    filter_widths: tuple[int, ...] = (3, 4, 5)
    filter_size: int = 50
    contextualization_size: int = 200
    contextualization_layers: int = 3
    lexical_dropout_rate: float = 0.5
    lstm_dropout_rate: float = 0.4
    bert_model: str = "google-bert/bert-base-cased"
    bert_dropout_rate: float = 0.1
    max_bert_sent_len: int = 512

    scorer: Literal["biaffine", "ffnn"] = "biaffine"
    max_span_width: int = 0
    ffnn_size: int = 150
    ffnn_depth: int = 2
    feature_size: int = 0
    model_heads: bool = False
    dropout_rate: float = 0.2

    mention_selection_method: Mode = "high_recall"
    top_span_ratio: float = 0.4
    mention_selection_threshold: float = 0.5
    score_singletons: bool = True

    start_from: str = ""
    teacher: str = ""
    teacher_weight: float = 0.5
    unlabelled_paths: tuple[str, ...] = ()
    unlabelled_words: tuple[int, ...] = ()

    seed: int = 0
    batching: Literal["document", "length"] = "document"
    max_training_sentences: int = 50
    batch_words: int = 600
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 0.001
    scorer_learning_rate: float = 0.0
    schedule: Literal["exponential", "linear"] = "exponential"
    decay_rate: float = 0.999
    decay_frequency: int = 100
    warmup_steps: int = 0
    max_gradient_norm: float = 5.0
    average_decay: float = 0.0
    max_step: int = 40000
    max_epochs: int = 0
    patience: int = 0
    eval_frequency: int = 500
    report_frequency: int = 100
    checkpoint_seconds: int = 120


GOLD, OWN = "gold", "own"


@dataclass(frozen=True, kw_only=True)
class DownstreamSettings(Settings):
    """Of a model that is given mentions."""

    mention_source: str = GOLD
    source_mode: Mode = "high_f1"
    source_ratio: float = 0.0
    folds: int = 2

    @property
    def detector(self) -> str:
        """The folder of the model whose mentions it is given, if there is one."""
        return "" if self.mention_source in (GOLD, OWN) else self.mention_source


@dataclass(frozen=True, kw_only=True)
class SingletonSettings(DownstreamSettings):
    """Defaults are the best of Haagsma (2016)."""

    task: str = "singletons"
    singleton_model: Literal["autoencoder", "context"] = "autoencoder"
    vector_size: int = 300
    context_words: int = 1
    context_mentions: int = 2
    hidden_size: int = 0
    autoencoder_learning_rate: float = 0.005
    autoencoder_epochs: int = 20
    batch_mentions: int = 32
    patience_share: float = 0.25
    token_model: str = ""
    evidence_words: int = 600
    singleton_threshold: float = 0.5


SINGLETON_FEATURES = ("probability", "mentions", "pairs")


@dataclass(frozen=True, kw_only=True)
class CorefSettings(DownstreamSettings):
    """Names are e2e-coref's wherever it has the setting, and defaults are Lee et al.'s (2018)."""

    task: str = "coreference"
    mention_source: str = OWN
    select_mentions: bool = False
    max_top_antecedents: int = 50
    coarse_to_fine: bool = True
    coref_depth: int = 2
    use_metadata: bool = True
    genre_pattern: str = "^[a-z]{2}(?=/)|(?<=^GUM_)[a-z]+"
    span_size: int = 0
    match_features: bool = False
    mention_loss_weight: float = 0.0
    passage_words: int = 3000
    remembered_spans: int = 1000
    singleton_source: str = ""
    singleton_filter: Literal["none", "mentions", "pairs"] = "none"
    filter_names: bool = True
    singleton_features: tuple[str, ...] = ()
    likely_singleton_below: float = 0.15
    likely_coreferential_above: float = 0.8

    @property
    def singletons(self) -> str:
        """The folder of the singleton model, if it is used."""
        used = self.singleton_features or self.singleton_filter != "none"
        return self.singleton_source if used else ""


class SettingError(TfmdError):
    """A bad setting; whoever knows where it was written adds the place."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


# What dali-md's `model_type` means, where the experiment does not say otherwise.
_MODEL_TYPES: dict[str, dict[str, Any]] = {
    "biaffine": {"encoder": "bilstm", "scorer": "biaffine"},
    "lee": {"encoder": "bilstm", "scorer": "ffnn", "model_heads": True},
    "bert": {"encoder": "bert", "scorer": "ffnn"},
}
_DALI_MD_BERT = {
    "bert_url": "https://tfhub.dev/google/bert_cased_L-12_H-768_A-12/1",
    "bert_size": 768,
}
_FFNN_SPAN_WIDTH = 30
_POSITIVE = (
    "filter_size contextualization_size contextualization_layers ffnn_size ffnn_depth "
    "top_span_ratio max_training_sentences batch_words learning_rate decay_rate decay_frequency "
    "max_gradient_norm max_step report_frequency vector_size autoencoder_learning_rate "
    "autoencoder_epochs batch_mentions evidence_words max_top_antecedents coref_depth "
    "passage_words"
)
_SHARES = (
    "mention_selection_threshold teacher_weight patience_share singleton_threshold "
    "likely_singleton_below likely_coreferential_above"
)
_MINIMUM = {"max_sentence_tokens": 4, "max_bert_sent_len": 6}
TASKS: dict[str, type[Settings]] = {
    "mentions": Settings,
    "singletons": SingletonSettings,
    "coreference": CorefSettings,
}
TYPES: dict[str, Any] = {f.name: f.type for kind in TASKS.values() for f in fields(kind)}


def check_settings(given: Mapping[str, Any]) -> Settings:
    """Turn plain values into settings, or raise `SettingError`."""
    values = dict(given)
    task = _typed("task", values.pop("task", "mentions"), str)
    if task not in TASKS:
        raise SettingError("task", f"task cannot be '{task}'; {suggest(task, TASKS)}")
    model_type = _typed("model_type", values.pop("model_type", "biaffine"), str)
    if model_type not in _MODEL_TYPES:
        remedy = suggest(model_type, _MODEL_TYPES)
        raise SettingError("model_type", f"model_type cannot be '{model_type}'; {remedy}")
    for key, default in _DALI_MD_BERT.items():
        if values.pop(key, default) != default and "bert_model" not in values:
            raise SettingError(key, f"{key} is not read; name this encoder with bert_model")
    values = _MODEL_TYPES[model_type] | values
    for key, value in values.items():
        if key not in TYPES:
            raise SettingError(
                key, f"'{key}' is no setting; {suggest(key, [*TYPES, 'model_type'])}"
            )
        if not hasattr(TASKS[task], key):
            owner = next(name for name, kind in TASKS.items() if hasattr(kind, key))
            raise SettingError(key, f"{key} needs task = {owner}; set that, or leave {key} out")
        values[key] = _typed(key, value, TYPES[key])
        _check_range(key, values[key])
    if values["scorer"] == "ffnn" and not values.get("max_span_width"):
        values["max_span_width"] = _FFNN_SPAN_WIDTH
    settings = TASKS[task](**values)
    if isinstance(settings, DownstreamSettings):
        _check_downstream(settings)
    has_input = settings.context_embeddings.path or settings.char_embedding_size
    if settings.encoder == "bilstm" and settings.embedder == "none" and not has_input:
        raise SettingError(
            "embedder", "the BiLSTM has nothing to read; set context_embeddings or an embedder"
        )
    if settings.unlabelled_paths and not settings.teacher:
        raise SettingError(
            "unlabelled_paths", "unlabelled text needs a model to label it; set teacher"
        )
    if len(settings.unlabelled_words) not in (0, len(settings.unlabelled_paths)):
        raise SettingError(
            "unlabelled_words", "unlabelled_words needs a number for each of unlabelled_paths"
        )
    return settings


def _check_downstream(settings: DownstreamSettings) -> None:
    for key in ("teacher", "start_from", "use_labels"):
        if getattr(settings, key):
            raise SettingError(key, f"{key} is for mention detectors; leave it out")
    if settings.folds == 1:
        raise SettingError("folds", "folds cannot be 1; make it 2 or more, or 0 for none")
    if not settings.mention_source:
        raise SettingError("mention_source", "mention_source is empty; write gold or a folder")
    if settings.source_ratio and settings.source_mode == "high_f1":
        raise SettingError("source_ratio", "a ratio needs source_mode = high_recall; set that")
    if isinstance(settings, SingletonSettings):
        _check_singletons(settings)
    elif isinstance(settings, CorefSettings):
        _check_coreference(settings)


def _check_singletons(settings: SingletonSettings) -> None:
    if settings.mention_source == OWN:
        raise SettingError(
            "mention_source", "this model finds no mentions; write gold or a detector's folder"
        )
    if settings.singleton_model == "autoencoder":
        if not settings.context_embeddings.path:
            raise SettingError(
                "context_embeddings", "the autoencoder reads word vectors; set context_embeddings"
            )
    elif settings.embedder == "none" and not settings.token_model:
        raise SettingError("embedder", "this model reads contextual vectors; name an embedder")


def _check_coreference(settings: CorefSettings) -> None:
    if settings.scorer != "ffnn":
        raise SettingError("scorer", "the resolver builds on LEE MD's spans; set scorer = ffnn")
    for feature in set(settings.singleton_features) - set(SINGLETON_FEATURES):
        remedy = suggest(feature, SINGLETON_FEATURES)
        raise SettingError("singleton_features", f"'{feature}' is no singleton feature; {remedy}")
    if settings.singleton_features or settings.singleton_filter != "none":
        key = "singleton_features" if settings.singleton_features else "singleton_filter"
        if settings.mention_source == OWN:
            raise SettingError(key, f"{key} needs given mentions; set mention_source")
        if not settings.singleton_source:
            raise SettingError(key, f"{key} needs a singleton model; set singleton_source")
    try:
        re.compile(settings.genre_pattern)
    except re.error as error:
        raise SettingError("genre_pattern", f"genre_pattern: {error}; mend it") from None


def _typed(key: str, value: Any, expected: Any) -> Any:
    if get_origin(expected) is Literal:
        if value not in get_args(expected):
            remedy = suggest(str(value), get_args(expected))
            raise SettingError(key, f"{key} cannot be '{value}'; {remedy}")
        return value
    if expected is VectorFile:
        value = {"path": value} if isinstance(value, str) else value
        if isinstance(value, Mapping) and set(value) <= {"path", "size"}:
            path, size = dict(value).get("path", ""), dict(value).get("size", 0)
            return VectorFile(_typed(key, path, str), _typed(key, size, int))
    elif expected == tuple[str, ...]:
        value = [value] if isinstance(value, str) else value
        if isinstance(value, list | tuple) and all(isinstance(v, str) for v in value):
            return tuple(filter(None, value))
    elif get_origin(expected) is tuple:
        if isinstance(value, list | tuple) and all(type(v) is int for v in value):
            return tuple(value)
    elif expected is str and value is None:
        return ""
    elif type(value) is expected:
        return value
    elif expected is float and type(value) is int:
        return float(value)
    elif expected is int and type(value) is float and value.is_integer():
        return int(value)
    wanted = {
        int: "a whole number",
        float: "a number",
        bool: "true or false",
        str: "text in quotes",
        VectorFile: "{ path = FILE, size = N }",
        tuple[str, ...]: f"a list of {'paths' if 'path' in key else 'names'} in quotes",
    }.get(expected, "a list of whole numbers")
    raise SettingError(key, f"{key} cannot be {value!r}; write {wanted}")


def _check_range(key: str, value: Any) -> None:
    if key == "filter_widths":
        allowed, wanted = min(value, default=0) > 0, "widths above 0"
    elif key == "unlabelled_words":
        allowed, wanted = min(value, default=0) >= 0, "at least 0"
    elif type(value) not in (int, float):
        return
    elif key.endswith("dropout_rate") or key == "average_decay":
        allowed, wanted = 0 <= value < 1, "at least 0 and below 1"
    elif key in _SHARES.split():
        allowed, wanted = 0 <= value <= 1, "from 0 to 1"
    elif key in _POSITIVE.split():
        allowed, wanted = 0 < value < math.inf, "above 0"
    else:
        minimum = _MINIMUM.get(key, 0)
        allowed, wanted = minimum <= value < math.inf, f"at least {minimum}"
    if not allowed:
        raise SettingError(key, f"{key} cannot be {value}; make it {wanted}")
