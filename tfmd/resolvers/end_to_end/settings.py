"""The end-to-end resolver's settings, and what else its folder records."""

import re
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Self

from tfmd.detection.settings import ALL_SPANS
from tfmd.models.description import IF_ABSENT, DownstreamDescription, relied_on
from tfmd.models.identities import Provenance
from tfmd.resolvers.settings import ResolverSettings
from tfmd.settings.tasks import COREFERENCE
from tfmd.settings.typed import EVALUATED, FREE, MODEL, POSITIVE, SHAPE, SettingError


@dataclass(frozen=True, kw_only=True)
class EndToEndSettings(ResolverSettings):
    """Names are e2e-coref's wherever it has the setting, and defaults are Lee et al.'s (2018)."""

    task: ClassVar[str] = COREFERENCE
    mention_source: Annotated[str, MODEL, EVALUATED] = ALL_SPANS
    select_mentions: Annotated[bool, EVALUATED] = False
    max_top_antecedents: Annotated[int, POSITIVE, SHAPE] = 50
    coarse_to_fine: Annotated[bool, SHAPE] = True
    coref_depth: Annotated[int, POSITIVE, SHAPE] = 2
    use_metadata: Annotated[bool, SHAPE] = True
    genre_pattern: Annotated[str, SHAPE] = "^[a-z]{2}(?=/)|(?<=^GUM_)[a-z]+"
    span_size: Annotated[int, SHAPE] = 0
    match_features: Annotated[bool, SHAPE] = False
    mention_loss_weight: float = 0.0
    passage_words: Annotated[int, POSITIVE, EVALUATED] = 3000
    remembered_spans: Annotated[int, FREE] = 1000

    def on_given_mentions(self) -> Self:
        return replace(super().on_given_mentions(), select_mentions=False)

    def checked(self) -> Self:
        if self.scorer != "ffnn":
            raise SettingError("scorer", "the resolver builds on LEE MD's spans; set scorer = ffnn")
        try:
            re.compile(self.genre_pattern)
        except re.error as error:
            raise SettingError("genre_pattern", f"genre_pattern: {error}; mend it") from None
        return super().checked()


@dataclass(frozen=True)
class EndToEndDescription(DownstreamDescription[EndToEndSettings]):
    singletons_from: Provenance | None = relied_on("other singletons", "with features from")
    genres: list[str] = field(default_factory=list)
    possessive_heads: bool = field(default=False, metadata={IF_ABSENT: True})
    """Whether it learnt with `'s` as the head of `Ada 's`, as the earliest stored resolvers did."""


SETTINGS_CLASS, DESCRIPTION_CLASS = EndToEndSettings, EndToEndDescription
