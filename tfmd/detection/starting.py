"""Training onward from a trained model, whose labels may be others than the new ones."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.settings import DetectionSettings
from tfmd.errors import TfmdError
from tfmd.models.description import Description
from tfmd.nn.conversion.litert_weights import WEIGHT_PLACES
from tfmd.runtime.scoring import load_network
from tfmd.runtime.stored import Place, StoredModel, find_model
from tfmd.settings.tasks import MENTIONS
from tfmd.settings.typed import SHAPE, settings_of

if TYPE_CHECKING:
    from tfmd.detection.network import SpanNetwork

_NEED_NO_NEW_WEIGHTS = "window_tokens", "bert_layers"
"""The settings of the kind `SHAPE` in which a model may differ from its start."""


def find_start(place: Place) -> StoredModel:
    start = find_model(place).require(MENTIONS)
    if start.runtime == "litert" and not (start.folder / WEIGHT_PLACES).exists():
        raise TfmdError(
            f"{place}: is an export from before exports could be trained; name a newer model or "
            "the folder that it was exported from, or start from a pretrained encoder"
        )
    return start


def describe_onward(start: StoredModel, settings: DetectionSettings) -> Description:
    """The network and what it reads are the start's, and the schedule is in `settings`."""
    old, origin = start.description, start.identity
    keys = (key for key, setting in settings_of(MENTIONS).items() if setting.change is SHAPE)
    own = {key for key in _NEED_NO_NEW_WEIGHTS if getattr(settings, key)}
    settings = replace(settings, **{k: getattr(old.settings, k) for k in keys if k not in own})
    if old.bert:
        old = replace(old, bert=old.bert.with_layers(settings.bert_layers, start.name))
    origin = replace(origin, name=f"{start.name} ({old.trained_on})")
    if settings.language != old.settings.language:
        old = replace(old, familiar=None)
    return replace(old, settings=settings, teacher=None, calibration=None, started_from=origin)


def fill_from(start: StoredModel, network: "SpanNetwork", labels: list[str]) -> None:
    from tfmd.nn.network import assign, values_of

    of_start = load_network(start).named_weights()
    weights = values_of({name: of_start[name] for name in network.named_weights()})
    shares = class_shares(start.description.labels, labels)
    for name, axis in network.scorer.class_axes.items():
        name = f"{network.scorer.name}/{name}"
        weights[name] = np.moveaxis(np.moveaxis(weights[name], axis, -1) @ shares, -1, axis)
    assign(network.named_weights(), weights, start.folder)


def class_shares(old: list[str], new: list[str]) -> NDArray[np.float32]:
    """Return `[old classes, new classes]`. A label that is new starts as the mean of the old."""
    one_hot = np.eye(1 + len(old), dtype=np.float32)
    # Without labels there is one logit, which is a mention's against 0 for none.
    none, any_label = (
        (one_hot[0], one_hot[1:].mean(axis=0)) if old else (0 * one_hot[0], one_hot[0])
    )
    if not new:
        return (any_label - none)[:, None]
    columns = [one_hot[1 + old.index(label)] if label in old else any_label for label in new]
    return np.stack([none, *columns], axis=1)
