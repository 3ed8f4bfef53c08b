"""Which of INCEpTION's layers holds the mentions."""

import re
from collections import Counter
from collections.abc import Iterable

from tfmd.formats.source import Source

LABEL_FEATURES = ("value", "label", "entity", "type", "type_", "referenceType")  # cassis adds _
_OF_TOKENS = (".lexmorph.", ".segmentation.", ".syntax.", ".transform.", ".metadata.")
_OF_MENTIONS = re.compile("entit|mention|markable|referent|span", re.IGNORECASE)


def short_name(layer: str) -> str:
    return layer.rpartition(".")[2]


def is_named(layer: str, wanted: str) -> bool:
    """The interface shows `NamedEntity` as "Named entity"."""
    return wanted == layer or _letters(wanted) == _letters(short_name(layer))


def _letters(name: str) -> str:
    return name.replace(" ", "").casefold()


def is_of_tokens(layer: str) -> bool:
    return any(part in layer for part in _OF_TOKENS)


def likeliest(layers: Iterable[str]) -> str | None:
    """One whose name suggests mentions, and of those the one that is listed most often."""
    uses = Counter(layer for layer in layers if not is_of_tokens(layer))
    return max(
        uses, key=lambda x: (bool(_OF_MENTIONS.search(short_name(x))), uses[x]), default=None
    )


def chosen(source: Source, layers: list[str]) -> str | None:
    if wanted := source.choices.layer:
        return next((layer for layer in layers if is_named(layer, wanted)), None)
    return likeliest(layers)


def leave_out(source: Source, layer: str, is_span: bool = True) -> None:
    hint = " (--layer names the one to read)" * (is_span and not is_of_tokens(layer))
    source.left_out[f"the layer {short_name(layer)}{hint}"] += 1
