"""Which of INCEpTION's layers holds the mentions."""

import re
from collections.abc import Iterable

from tfmd.errors import TfmdError, suggest
from tfmd.formats.source import Choices, Source

LABEL_FEATURES = ("value", "label", "entity", "type", "type_", "referenceType")  # cassis adds _
_OF_TOKENS = (".lexmorph.", ".segmentation.", ".syntax.", ".transform.", ".metadata.")
_OF_MENTIONS = re.compile("entit|mention|markable|referent|span", re.IGNORECASE)


def short_name(layer: str) -> str:
    return layer.rpartition(".")[2]


def is_named(layer: str, wanted: str) -> bool:
    """The interface shows `NamedEntity` as "Named entity"."""
    return wanted == layer or wanted.replace(" ", "").casefold() == short_name(layer).casefold()


def is_of_tokens(layer: str) -> bool:
    return any(part in layer for part in _OF_TOKENS)


def for_all(title: str, choices: Choices, found: Iterable[str]) -> str | None:
    """The one that was named, else the only one, else the only one whose name suggests mentions."""
    names: dict[str, str] = {}
    for layer in found:
        if choices.layer and is_named(layer, choices.layer):
            return choices.layer
        names[layer] = short_name(layer)
    if choices.layer and names:
        remedy = suggest(choices.layer, set(names.values()))
        raise TfmdError(f"{title}: has no span layer '{choices.layer}'; {remedy}")
    layers = [layer for layer in names if not is_of_tokens(layer)]
    layers = [layer for layer in layers if _OF_MENTIONS.search(names[layer])] or layers
    if layers[1:] and not choices.unannotated:
        listed = ", ".join(names[layer] for layer in layers)
        raise TfmdError(
            f"{title}: several layers may hold mentions; name one of {listed} with --layer"
        )
    return next(iter(layers), choices.layer)


def chosen(source: Source, layers: list[str]) -> str | None:
    wanted = source.choices.layer or for_all(source.name, source.choices, layers)
    return next((layer for layer in layers if wanted and is_named(layer, wanted)), None)


def leave_out(source: Source, layer: str, is_span: bool = True) -> None:
    hint = " (--layer names the one to read)" * (is_span and not is_of_tokens(layer))
    source.left_out[f"the layer {short_name(layer)}{hint}"] += 1
