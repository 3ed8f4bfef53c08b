"""The mean of several detectors' probabilities."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.candidates import SpanScoring
from tfmd.detection.decoding import Candidates, mention_logits
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.runtime.scoring import Runner
from tfmd.runtime.stored import StoredModel, find_model
from tfmd.settings.tasks import MENTIONS


def partners_of(model: StoredModel, places: Sequence[str]) -> list[StoredModel]:
    partners = [find_model(place, model.options).require(MENTIONS) for place in places]
    for partner in partners:
        if partner.description.labels != model.description.labels:
            raise TfmdError(
                f"{partner.folder}: has other labels than {model.name}; "
                "leave it out of averaged_with"
            )
    return partners


def averaged_scores(
    runners: Sequence[Runner], documents: list[Document]
) -> Iterator[tuple[Document, Candidates]]:
    each = [SpanScoring(runner, with_label_scores=True).whole(documents) for runner in runners]
    for scored in zip(*each, strict=True):
        yield scored[0][0], averaged([candidates for _, candidates in scored])


def averaged(each: Sequence[Candidates]) -> Candidates:
    """A detector that does not score a span, such as a very wide one, gives it 0."""
    spans = np.concatenate([np.column_stack([own.starts, own.ends]) for own in each])
    distinct, places = np.unique(spans, axis=0, return_inverse=True)
    logs = np.concatenate(list(map(_log_probabilities, each)))  # [spans, 1 + labels]
    sums = np.full((len(distinct), logs.shape[1]), -np.inf)
    # The sums are of logarithms, so that spans whose probability rounds to 0 or 1 keep their order.
    with np.errstate(divide="ignore"):
        sums[:, 0] = np.log(len(each) - np.bincount(places, minlength=len(distinct)))
    np.logaddexp.at(sums, places, logs)
    logits, labels = mention_logits(sums.astype(np.float32))
    return Candidates(each[0].token_count, distinct[:, 0], distinct[:, 1], logits, labels)


def _log_probabilities(own: Candidates) -> NDArray[np.float32]:
    """The first class is "no mention". The logits may be calibrated, unlike the labels' scores."""
    assert own.label_scores is not None
    shares = own.label_scores - np.logaddexp.reduce(own.label_scores, axis=1, keepdims=True)
    none, mention = -np.logaddexp(0, own.logits), -np.logaddexp(0, -own.logits)
    return np.column_stack([none, mention[:, None] + shares])
