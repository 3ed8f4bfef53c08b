"""A detector's settings. Names are dali-md's wherever it has the setting."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from tfmd.errors import TfmdError
from tfmd.models.description import Description
from tfmd.nn.settings import EncoderSettings, ScorerSettings, TrainingSettings
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.typed import (
    EVALUATED,
    FREE,
    MODEL,
    POSITIVE,
    SHARE,
    Range,
    SettingError,
)

Mode = Literal["high_recall", "high_f1", "balance"]
MODES: tuple[Mode, ...] = get_args(Mode)
GOLD, ALL_SPANS, RULES = "gold", "own", "corenlp"
"""The values of `mention_source` that name no detector."""
_FFNN_SPAN_WIDTH = 30
_FOR_LATER_STAGES = "window_tokens", "share_embedder", "link_weight", "left_out_documents"
COUNTS = Range(lambda counts: min(counts, default=0) >= 0, "at least 0")


def check_unlabelled(settings: Any) -> None:
    if settings.unlabelled_paths and not settings.teacher:
        raise SettingError(
            "unlabelled_paths", "unlabelled text needs a model to label it; set teacher"
        )
    if len(settings.unlabelled_words) not in (0, len(settings.unlabelled_paths)):
        raise SettingError(
            "unlabelled_words", "unlabelled_words needs a number for each of unlabelled_paths"
        )


@dataclass(frozen=True, kw_only=True)
class DetectionSettings(EncoderSettings, ScorerSettings, TrainingSettings):
    """Other models and unlabelled text are compared by their content, so their places are free."""

    use_labels: bool = False
    mention_selection_method: Annotated[Mode, EVALUATED] = "high_recall"
    top_span_ratio: Annotated[float, POSITIVE, EVALUATED] = 0.4
    mention_selection_threshold: Annotated[float, SHARE, EVALUATED] = 0.5
    score_singletons: Annotated[bool, EVALUATED] = True
    averaged_with: Annotated[tuple[str, ...], FREE] = ()
    start_from: Annotated[str, MODEL, FREE] = ""
    teacher: Annotated[str, MODEL, FREE] = ""
    teacher_weight: Annotated[float, SHARE] = 0.5
    unlabelled_paths: Annotated[tuple[str, ...], FREE] = ()
    unlabelled_words: Annotated[tuple[int, ...], COUNTS] = ()
    gold_repeats: Annotated[int, POSITIVE] = 1
    gold_last: bool = False
    link_weight: float = 0.0
    chain_paths: Annotated[tuple[str, ...], FREE] = ()
    more_labels: Annotated[str, FREE] = ""
    left_out_documents: tuple[str, ...] = ()
    altered_share: Annotated[float, SHARE] = 0.0
    recased_share: Annotated[float, SHARE] = 0.0
    bfloat16: Annotated[bool, FREE] = False

    @property
    def needs(self) -> list[str]:
        return list(self.averaged_with)

    def require_trainable(self) -> None:
        if self.averaged_with:  # so that no stored model needs others in order to predict
            raise TfmdError("averaged_with is for scoring alone; give it to evaluate with --set")

    def checked(self) -> Self:
        has_input = self.context_embeddings.path or self.char_embedding_size
        if self.encoder == "bilstm" and self.embedder == "none" and not has_input:
            raise SettingError(
                "embedder", "the BiLSTM has nothing to read; set context_embeddings or an embedder"
            )
        check_unlabelled(self)
        for key in ("altered_share", "gold_repeats", "gold_last", "chain_paths", "more_labels"):
            if not self.teacher and getattr(self, key) != getattr(DetectionSettings, key):
                raise SettingError(key, f"{key} is for a student; set teacher, or leave it out")
        if self.chain_paths and not self.link_weight:
            raise SettingError("chain_paths", "their chains need a link_weight above 0; set one")
        for key in (
            "word_shapes",
            "recased_share",
            "altered_share",
            "bfloat16",
            "frozen_embeddings",
            "bert_layers",
            "frozen_layers",
            "window_tokens",
        ):
            if getattr(self, key) and self.encoder != "bert":
                raise SettingError(key, f"{key} needs encoder = bert; set that, or leave it out")
        if self.share_embedder and (self.encoder != "bilstm" or self.embedder == "none"):
            raise SettingError(
                "share_embedder", "share_embedder needs a BiLSTM with an embedder; leave it out"
            )
        if self.second_embedder and (self.encoder != "bilstm" or self.embedder == "none"):
            raise SettingError(
                "second_embedder", "second_embedder needs a BiLSTM with an embedder; leave it out"
            )
        if self.second_embedder and self.share_embedder:
            raise SettingError("share_embedder", "only one embedder can be shared; leave it out")
        width = self.max_span_width or _FFNN_SPAN_WIDTH * (self.scorer == "ffnn")
        return replace(super().checked(), max_span_width=width)


@dataclass(frozen=True, kw_only=True)
class GivenMentionSettings(DetectionSettings):
    """Of a later task's model, which is given its mentions."""

    mention_source: Annotated[str, MODEL, EVALUATED] = GOLD
    source_mode: Annotated[Mode, EVALUATED] = "high_f1"
    source_ratio: Annotated[float, EVALUATED] = 0.0
    folds: Annotated[int, EVALUATED] = 2

    @property
    def detector(self) -> str:
        """The name or folder of the model whose mentions it is given, if there is one."""
        return "" if self.mention_source in (GOLD, ALL_SPANS, RULES) else self.mention_source

    @property
    def corenlp_cache(self) -> Path:
        return Path(self.lm_path).expanduser().with_name("corenlp_cache")

    def require_english(self) -> None:
        if self.language != ENGLISH:
            raise SettingError("language", "tfmd runs CoreNLP on English alone; use another model")

    def checked(self) -> Self:
        for key in (
            "teacher",
            "start_from",
            "use_labels",
            "recased_share",
            "bfloat16",
            "averaged_with",
            "second_embedder",
            *_FOR_LATER_STAGES,
        ):
            if getattr(self, key):
                raise SettingError(key, f"{key} is for mention detectors; leave it out")
        if self.mention_source == RULES:
            self.require_english()
        if self.folds == 1:
            raise SettingError("folds", "folds cannot be 1; make it 2 or more, or 0 for none")
        if not self.mention_source:
            raise SettingError("mention_source", "mention_source is empty; write gold or a folder")
        if self.source_ratio and self.source_mode == "high_f1":
            raise SettingError("source_ratio", "a ratio needs source_mode = high_recall; set that")
        return super().checked()


SETTINGS_CLASS, DESCRIPTION_CLASS = DetectionSettings, Description
