"""The Berkeley resolver's settings. Defaults are those of its makers' code."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar

from tfmd.models.description import DownstreamDescription, relied_on
from tfmd.models.identities import Provenance
from tfmd.resolvers.settings import ParsedSettings
from tfmd.runtime.corenlp.jars import NAME
from tfmd.settings.tasks import BERKELEY
from tfmd.settings.typed import FREE, POSITIVE, SHAPE


@dataclass(frozen=True, kw_only=True)
class BerkeleySettings(ParsedSettings):
    task: ClassVar[str] = BERKELEY
    learning_rate: Annotated[float, POSITIVE] = 1.0
    max_epochs: Annotated[int, POSITIVE, FREE] = 20
    l1_penalty: float = 0.001
    false_anaphor_cost: float = 0.1
    false_new_cost: float = 3.0
    wrong_link_cost: float = 1.0
    common_word_count: Annotated[int, POSITIVE, SHAPE] = 20


@dataclass(frozen=True)
class BerkeleyDescription(DownstreamDescription[BerkeleySettings]):
    singletons_from: Provenance | None = relied_on("other singletons", "with features from")
    words: list[str] = field(default_factory=list)
    """`place=word` for the words that are common at a place in or beside a mention."""
    features: list[str] = field(default_factory=list)
    """The name of each row of its weights, but for the first, which is no feature's."""

    @property
    def embeddings(self) -> str:
        return f"the tags and trees of {NAME}"


SETTINGS_CLASS, DESCRIPTION_CLASS = BerkeleySettings, BerkeleyDescription
