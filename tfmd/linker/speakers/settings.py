"""The settings of a ranker of speakers, and what else its folder records."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from tfmd.features.settings import InputSettings
from tfmd.models.description import DownstreamDescription, relied_on
from tfmd.models.identities import Provenance
from tfmd.models.names import DEFAULT_ALIAS
from tfmd.nn.settings import TrainingSettings
from tfmd.settings.tasks import SPEAKERS
from tfmd.settings.typed import EVALUATED, FREE, MODEL, POSITIVE, RATE, SHAPE, SHARE


@dataclass(frozen=True, kw_only=True)
class SpeakerSettings(InputSettings, TrainingSettings):
    task: ClassVar[str] = SPEAKERS
    token_model: Annotated[str, MODEL, FREE] = DEFAULT_ALIAS
    more_train_paths: Annotated[tuple[str, ...], FREE] = ()
    hidden_size: Annotated[int, POSITIVE, SHAPE] = 64
    dropout_rate: Annotated[float, RATE] = 0.1
    speaker_candidates: Annotated[int, POSITIVE, SHAPE] = 12
    speaker_rounds: Annotated[int, POSITIVE, SHAPE] = 8
    batch_turns: Annotated[int, POSITIVE] = 200
    speaker_threshold: Annotated[float, SHARE, EVALUATED] = 0.2

    @property
    def needs(self) -> list[str]:
        return [self.token_model]


@dataclass(frozen=True)
class SpeakerDescription(DownstreamDescription[SpeakerSettings]):
    more_corpora: Provenance | None = relied_on("other further corpora", "and")

    @property
    def embeddings(self) -> str:
        return "the evidence of its linker"


SETTINGS_CLASS, DESCRIPTION_CLASS = SpeakerSettings, SpeakerDescription
