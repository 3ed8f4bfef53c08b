"""What a network reads, and where that is kept."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

from tfmd.models.identities import BERT_LAYERS, Pooling
from tfmd.models.names import DEFAULT_ALIAS, DEFAULT_MODEL
from tfmd.settings.typed import (
    FREE,
    ON_REQUEST,
    SHAPE,
    CommonSettings,
    Range,
    VectorFile,
    at_least,
    settings_of,
)

_WIDTHS = Range(lambda widths: min(widths, default=0) > 0, "widths above 0")


@dataclass(frozen=True, kw_only=True)
class InputSettings(CommonSettings):
    """Embeddings are compared by their content, so the places that they are read from are free."""

    max_sentence_tokens: Annotated[int, at_least(4), ON_REQUEST] = 300
    window_tokens: Annotated[int, SHAPE] = 0
    max_bert_sent_len: Annotated[int, at_least(6), SHAPE] = 512
    max_span_width: Annotated[int, SHAPE] = 0
    word_shapes: Annotated[bool, SHAPE] = False
    filter_widths: Annotated[tuple[int, ...], _WIDTHS, SHAPE] = (3, 4, 5)
    embedder: Annotated[str, FREE] = "auto"
    embedder_layers: Annotated[int, at_least(1), SHAPE] = BERT_LAYERS
    embedder_pooling: Annotated[Pooling, SHAPE] = "mean"
    share_embedder: Annotated[bool, SHAPE] = False
    lm_path: Annotated[str, FREE] = "elmo_cache.hdf5"
    test_lm_path: Annotated[str, FREE] = ""
    lm_size: Annotated[int, FREE] = 0
    lm_layers: Annotated[int, FREE] = 0
    context_embeddings: Annotated[VectorFile, FREE] = VectorFile()
    head_embeddings: Annotated[VectorFile, FREE] = VectorFile()
    char_vocab_path: Annotated[str, FREE] = ""

    def checked(self) -> Self:
        """The alias gives way to a name, so that a stored model stays with the same one."""
        models = (key for key, setting in settings_of(self.task).items() if setting.names_model)
        aliased = [key for key in models if getattr(self, key) == DEFAULT_ALIAS]
        return replace(self, **dict.fromkeys(aliased, DEFAULT_MODEL))  # type: ignore[arg-type]

    @property
    def needs(self) -> list[str]:
        """The models that are trained first, if they are experiments that have not finished."""
        return []

    def require_trainable(self) -> None:
        """Refuse settings that are for scoring alone."""

    def on_its_own(self, folder: Path) -> Self:
        """For using the model in `folder` without an experiment.

        It may be a stranger's, so it does not say which cache or embedder to open.
        """
        return replace(self, embedder="auto", lm_path=InputSettings.lm_path, test_lm_path="")
