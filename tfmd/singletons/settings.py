"""A singleton model's settings. Defaults are the best of Haagsma (2016)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

from tfmd.detection.settings import ALL_SPANS, GivenMentionSettings
from tfmd.models.description import DownstreamDescription
from tfmd.settings.tasks import SINGLETONS
from tfmd.settings.typed import EVALUATED, FREE, MODEL, POSITIVE, SHAPE, SHARE, SettingError

OWN_SINGLETONS = "singletons"
"""The folder within a detector's that holds a singleton model for it."""


@dataclass(frozen=True, kw_only=True)
class SingletonSettings(GivenMentionSettings):
    task: ClassVar[str] = SINGLETONS
    singleton_model: Annotated[Literal["autoencoder", "context"], SHAPE] = "autoencoder"
    vector_size: Annotated[int, POSITIVE, SHAPE] = 300
    context_words: Annotated[int, SHAPE] = 1
    context_mentions: Annotated[int, SHAPE] = 2
    hidden_size: Annotated[int, SHAPE] = 0
    autoencoder_learning_rate: Annotated[float, POSITIVE] = 0.005
    autoencoder_epochs: Annotated[int, POSITIVE] = 20
    batch_mentions: Annotated[int, POSITIVE] = 32
    patience_share: Annotated[float, SHARE, FREE] = 0.25
    token_model: Annotated[str, MODEL, FREE] = ""
    evidence_words: Annotated[int, POSITIVE, SHAPE] = 600
    singleton_threshold: Annotated[float, SHARE, EVALUATED] = 0.5

    @property
    def needs(self) -> list[str]:
        return [self.detector, self.token_model]

    def patience_after(self, evaluations: int) -> float:
        return max(self.patience, self.patience_share * evaluations)

    def checked(self) -> Self:
        if self.mention_source == ALL_SPANS:
            raise SettingError(
                "mention_source", "this model finds no mentions; write gold or a detector's folder"
            )
        if self.singleton_model == "autoencoder" and not self.context_embeddings.path:
            raise SettingError(
                "context_embeddings", "the autoencoder reads word vectors; set context_embeddings"
            )
        if self.singleton_model == "context" and self.embedder == "none" and not self.token_model:
            raise SettingError("embedder", "this model reads contextual vectors; name an embedder")
        return super().checked()


SETTINGS_CLASS, DESCRIPTION_CLASS = SingletonSettings, DownstreamDescription
