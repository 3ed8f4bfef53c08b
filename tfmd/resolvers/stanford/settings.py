"""Which of CoreNLP's systems runs. Its folder holds these settings, and nothing learnt."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

from tfmd.detection.settings import RULES
from tfmd.models.description import Description
from tfmd.resolvers.settings import ParsedSettings
from tfmd.runtime.corenlp.jars import NAME
from tfmd.settings.tasks import CORENLP
from tfmd.settings.typed import FREE, SettingError


@dataclass(frozen=True, kw_only=True)
class StanfordSettings(ParsedSettings):
    task: ClassVar[str] = CORENLP
    corenlp_system: Annotated[Literal["mentions", "sieve", "recasens", "neural"], FREE] = "sieve"

    def checked(self) -> Self:
        system = self.corenlp_system
        if self.singleton_features:
            raise SettingError("singleton_features", "CoreNLP learns no features; use a filter")
        if self.singleton_filter == "pairs" and system in ("mentions", "neural"):
            raise SettingError("singleton_filter", "only the sieve filters pairs; write mentions")
        if system == "mentions" and self.mention_source != RULES:
            raise SettingError("mention_source", f"this system is the rules alone; write {RULES}")
        return super().checked()


@dataclass(frozen=True)
class StanfordDescription(Description[StanfordSettings]):
    @property
    def trained_on(self) -> str:
        return "its makers' data (not retrained)"

    @property
    def embeddings(self) -> str:
        return f"the models of {NAME}"


SETTINGS_CLASS, DESCRIPTION_CLASS = StanfordSettings, StanfordDescription
