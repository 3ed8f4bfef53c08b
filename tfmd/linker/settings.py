"""A linker's settings, and what else its folder records."""

from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Self

from tfmd.detection.settings import COUNTS, check_unlabelled
from tfmd.features.settings import InputSettings
from tfmd.models.description import DownstreamDescription, relied_on
from tfmd.models.identities import Provenance
from tfmd.models.names import DEFAULT_ALIAS
from tfmd.nn.settings import TrainingSettings
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.tasks import CHAINS
from tfmd.settings.typed import EVALUATED, FREE, MODEL, POSITIVE, RATE, SHAPE, SHARE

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
    partial_paths: Annotated[tuple[str, ...], FREE] = ()
    teacher: Annotated[str, FREE] = ""
    unlabelled_paths: Annotated[tuple[str, ...], FREE] = ()
    unlabelled_words: Annotated[tuple[int, ...], COUNTS] = ()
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
        check_unlabelled(self)
        lacks_words = self.language != ENGLISH and self.word_model == DEFAULT_ALIAS
        return replace(super().checked(), word_model="") if lacks_words else super().checked()


@dataclass(frozen=True)
class LinkerDescription(DownstreamDescription[LinkerSettings]):
    more_corpora: Provenance | None = relied_on("other further corpora", "and")
    heads_from: Provenance | None = relied_on("other heads", "with the heads of")
    """The linker whose heads and kinds it learnt, where its corpus had none."""
    words: list[str] = field(default_factory=list)
    """The commonest words in and beside mentions, which have vectors of their own."""


SETTINGS_CLASS, DESCRIPTION_CLASS = LinkerSettings, LinkerDescription
