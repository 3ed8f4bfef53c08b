"""A light linker's settings, and what else its folder records."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from tfmd.features.settings import InputSettings
from tfmd.language_codes import ENGLISH
from tfmd.models.description import DownstreamDescription, relied_on
from tfmd.models.identities import Provenance
from tfmd.models.names import DEFAULT_ALIAS, DEFAULT_MODEL
from tfmd.nn.settings import TrainingSettings
from tfmd.settings import EVALUATED, FREE, MODEL, POSITIVE, RATE, SHAPE, SHARE
from tfmd.tasks import CHAINS

HEADS = "heads"
"""The folder within a linker's that holds its network for heads and kinds."""
OWN_LINKER = "chains"
"""The folder within a detector's that holds a linker for it."""


@dataclass(frozen=True, kw_only=True)
class LinkerSettings(InputSettings, TrainingSettings):
    task: ClassVar[str] = CHAINS
    token_model: Annotated[str, MODEL, FREE] = DEFAULT_ALIAS
    word_model: Annotated[str, MODEL, SHAPE] = DEFAULT_ALIAS
    start_from: Annotated[str, MODEL, FREE] = ""
    more_train_paths: Annotated[tuple[str, ...], FREE] = ()
    more_eval_paths: Annotated[tuple[str, ...], FREE] = ()
    left_out_documents: tuple[str, ...] = ()
    vector_size: Annotated[int, POSITIVE, SHAPE] = 192
    word_size: Annotated[int, POSITIVE, SHAPE] = 80
    span_size: Annotated[int, POSITIVE, SHAPE] = 256
    hidden_size: Annotated[int, POSITIVE, SHAPE] = 128
    near_candidates: Annotated[int, POSITIVE, SHAPE] = 70
    far_candidates: Annotated[int, SHAPE] = 14
    max_top_antecedents: Annotated[int, POSITIVE, SHAPE] = 20
    lexical_dropout_rate: Annotated[float, RATE] = 0.3
    dropout_rate: Annotated[float, RATE] = 0.2
    batch_mentions: Annotated[int, POSITIVE] = 200
    head_epochs: Annotated[int, POSITIVE] = 8
    link_threshold: Annotated[float, SHARE, EVALUATED] = 0.5
    scored_types: Annotated[tuple[str, ...], EVALUATED] = ()

    @property
    def needs(self) -> list[str]:
        return [self.token_model]

    def checked(self) -> Self:
        keys = ("token_model", "word_model", "start_from")
        named: dict[str, Any] = {
            k: DEFAULT_MODEL for k in keys if getattr(self, k) == DEFAULT_ALIAS
        }
        if self.language != ENGLISH and self.word_model == DEFAULT_ALIAS:
            named["word_model"] = ""
        return replace(self, **named)

    def on_its_own(self, folder: Path) -> Self:
        return replace(self, embedder="auto", lm_path=InputSettings.lm_path, test_lm_path="")


@dataclass(frozen=True)
class LinkerDescription(DownstreamDescription[LinkerSettings]):
    more_corpora: Provenance | None = relied_on("other further corpora", "and")
    heads_from: Provenance | None = relied_on("other heads", "with the heads of")
    """The linker whose heads and kinds it learnt, where its corpus had none."""
    words: list[str] = field(default_factory=list)
    """The commonest words in and beside mentions, which have vectors of their own."""


SETTINGS_CLASS, DESCRIPTION_CLASS = LinkerSettings, LinkerDescription
