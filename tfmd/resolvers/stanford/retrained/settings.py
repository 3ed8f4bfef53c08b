"""The settings of Clark and Manning's resolver when it is retrained."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

from tfmd.models.description import DownstreamDescription
from tfmd.resolvers.settings import ParsedSettings
from tfmd.runtime.corenlp.jars import NAME
from tfmd.settings.tasks import CLARK
from tfmd.settings.typed import FREE, POSITIVE, RATE, SettingError


@dataclass(frozen=True, kw_only=True)
class ClarkSettings(ParsedSettings):
    task: ClassVar[str] = CLARK
    learning_rate: Annotated[float, POSITIVE] = 0.0001
    dropout_rate: Annotated[float, RATE] = 0.5
    average_decay: Annotated[float, RATE] = 0.995
    max_epochs: Annotated[int, FREE] = 20
    patience: Annotated[int, FREE] = 3
    eval_frequency: Annotated[int, FREE] = 0

    def checked(self) -> Self:
        if self.singleton_features:
            raise SettingError("singleton_features", "its features are CoreNLP's; use a filter")
        if self.singleton_filter == "pairs":
            raise SettingError("singleton_filter", "it filters no pairs; write mentions")
        return super().checked()


@dataclass(frozen=True)
class ClarkDescription(DownstreamDescription[ClarkSettings]):
    @property
    def embeddings(self) -> str:
        return f"the word vectors and features of {NAME}"


SETTINGS_CLASS, DESCRIPTION_CLASS = ClarkSettings, ClarkDescription
