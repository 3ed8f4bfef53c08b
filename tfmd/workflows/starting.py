"""Training onward from a trained model, whose labels may be others than the new ones."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tfmd.corpora.provenance import Provenance
from tfmd.errors import TfmdError
from tfmd.inference.loading import load_network, require_detector, weights_file
from tfmd.inference.opening import ModelSource
from tfmd.model_folder import Description
from tfmd.storage import file_digest

if TYPE_CHECKING:
    from tfmd.nn.network import SpanNetwork

_NETWORK_SHAPE = (
    "encoder bert_model max_bert_sent_len contextualization_layers contextualization_size "
    "char_embedding_size filter_widths filter_size scorer ffnn_size ffnn_depth feature_size "
    "model_heads max_span_width"
)


@dataclass(frozen=True)
class Start:
    folder: Path
    model: Description

    @classmethod
    def read(cls, folder: str) -> "Start":
        source = ModelSource.of(Path(folder))
        if source.runtime != "keras":
            raise TfmdError(
                f"{folder}: is an export, which cannot be trained; name the folder that it was "
                "exported from, or start from a pretrained encoder"
            )
        require_detector(source.folder, source.description)
        return cls(source.folder, source.description)

    def describe(self, new: Description) -> Description:
        """The network and what it reads are this model's; data and schedule are the new one's."""
        shape = {key: getattr(self.model.settings, key) for key in _NETWORK_SHAPE.split()}
        name = f"{self.folder.name} ({self.model.trained_on})"
        return replace(
            self.model,
            settings=replace(new.settings, **shape),
            labels=new.labels,
            corpus=new.corpus,
            dev_corpus=new.dev_corpus,
            teacher=None,
            started_from=Provenance(name, file_digest(weights_file(self.folder))),
        )

    def fill(self, network: "SpanNetwork", labels: list[str]) -> None:
        from tfmd.nn.network import assign, values_of

        weights = values_of(load_network(self.folder, self.model).named_weights())
        shares = class_shares(self.model.labels, labels)
        for name, axis in network.scorer.class_axes.items():
            name = f"{network.scorer.name}/{name}"
            weights[name] = np.moveaxis(np.moveaxis(weights[name], axis, -1) @ shares, -1, axis)
        assign(network.named_weights(), weights, self.folder)


def class_shares(old: list[str], new: list[str]) -> NDArray[np.float32]:
    """Return `[old classes, new classes]`. A label that is new starts as the mean of the old."""
    own = np.eye(1 + len(old), dtype=np.float32)
    # Without labels there is one logit, which is a mention's against 0 for none.
    none, any_label = (own[0], own[1:].mean(axis=0)) if old else (0 * own[0], own[0])
    if not new:
        return (any_label - none)[:, None]
    columns = [own[1 + old.index(label)] if label in old else any_label for label in new]
    return np.stack([none, *columns], axis=1)
