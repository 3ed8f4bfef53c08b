"""The settings that resolvers share."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, Self

from tfmd.detection.settings import ALL_SPANS, GOLD, RULES, GivenMentionSettings
from tfmd.errors import suggest
from tfmd.settings.typed import EVALUATED, FREE, MODEL, SHAPE, SHARE, Change, SettingError

DETECTOR_COPY, SINGLETONS_COPY = "detector", "singletons"
"""Where in its folder a resolver keeps the models that it needs."""
_SINGLETON_FEATURES = ("probability", "mentions", "pairs")


@dataclass(frozen=True, kw_only=True)
class ResolverSettings(GivenMentionSettings):
    """Of any resolver that is given mentions, and perhaps their singleton probabilities."""

    singleton_source: Annotated[str, MODEL, FREE] = ""
    singleton_filter: Annotated[Literal["none", "mentions", "pairs"], FREE] = "none"
    filter_names: Annotated[bool, FREE] = True
    singleton_features: Annotated[tuple[str, ...], SHAPE] = ()
    likely_singleton_below: Annotated[float, SHARE, EVALUATED] = 0.15
    likely_coreferential_above: Annotated[float, SHARE, SHAPE] = 0.8

    @property
    def singletons(self) -> str:
        """The name or folder of the singleton model, if it is used."""
        used = self.singleton_features or self.singleton_filter != "none"
        return self.singleton_source if used else ""

    @property
    def finds_mentions(self) -> bool:
        return self.mention_source == ALL_SPANS

    @property
    def needs(self) -> list[str]:
        return [self.detector, self.singletons]

    def change_of(self, key: str) -> Change:
        """The two thresholds are learnt only by way of the features that they flag."""
        flags = {"mentions", "pairs"}.intersection(self.singleton_features)
        return FREE if key.startswith("likely_") and not flags else super().change_of(key)

    def on_its_own(self, folder: Path) -> Self:
        return replace(
            super().on_its_own(folder),
            mention_source=str(folder / DETECTOR_COPY) if self.detector else self.mention_source,
            singleton_source=str(folder / SINGLETONS_COPY) if self.singletons else "",
            folds=0,
        )

    def on_given_mentions(self) -> Self:
        return replace(self, mention_source=GOLD)

    def checked(self) -> Self:
        for name in set(self.singleton_features) - set(_SINGLETON_FEATURES):
            remedy = suggest(name, _SINGLETON_FEATURES)
            raise SettingError("singleton_features", f"'{name}' is no singleton feature; {remedy}")
        if self.singleton_features or self.singleton_filter != "none":
            key = "singleton_features" if self.singleton_features else "singleton_filter"
            if self.finds_mentions:
                raise SettingError(key, f"{key} needs given mentions; set mention_source")
            if not self.singleton_source:
                raise SettingError(key, f"{key} needs a singleton model; set singleton_source")
        return super().checked()


@dataclass(frozen=True, kw_only=True)
class ParsedSettings(ResolverSettings):
    """Of a resolver that reads CoreNLP's tags and trees."""

    mention_source: Annotated[str, MODEL, EVALUATED] = RULES

    def checked(self) -> Self:
        if self.finds_mentions:
            raise SettingError("mention_source", f"its own mentions are the rules'; write {RULES}")
        self.require_english()
        return super().checked()
