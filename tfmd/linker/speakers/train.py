"""Trains a ranker of speakers on what a detector and its linker find in a corpus's texts."""

from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.corpora.reading import Corpus, read_corpus
from tfmd.errors import TfmdError
from tfmd.features.batching import ShuffledBatches
from tfmd.io.storage import value_digest
from tfmd.linker.scenes import scenes_of
from tfmd.linker.speakers.features import batch_of
from tfmd.linker.speakers.ranker import Ranker
from tfmd.linker.speakers.settings import SpeakerDescription, SpeakerSettings
from tfmd.linker.speakers.targets import Example, make_examples
from tfmd.models.folder import Arrays
from tfmd.models.identities import Provenance
from tfmd.nn.run_folder import Trained, TrainingRun, prepare_folder
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import find_model
from tfmd.settings.tasks import MENTIONS

_RUN_TURNS = 50


def train(run: TrainingRun) -> Trained:
    from tfmd.linker.speakers.network import SpeakerNetwork
    from tfmd.nn.network import values_of
    from tfmd.nn.training import Trainer, Validation

    settings: SpeakerSettings = run.experiment.settings
    more = [
        read_corpus(p, "more_train_paths", encoding=run.encoding) for p in settings.more_train_paths
    ]
    for corpus in (*run.splits, *more):
        corpus.require_speakers()
    detector = find_model(settings.token_model, RunOptions.of(settings)).require(MENTIONS)
    names = " and ".join(str(corpus.provenance) for corpus in more)
    others = Provenance(names, value_digest([c.provenance.digest for c in more])) if more else None
    description = SpeakerDescription(settings, mentions_from=detector.identity, more_corpora=others)
    description = prepare_folder(run, description)

    def examples(corpora: Sequence[Corpus], most: int | None) -> list[Example]:
        gold = [document for corpus in corpora for document in corpus.documents]
        return [
            example
            for (_, scene), document in zip(scenes_of(detector, gold), gold, strict=True)
            for example in islice(make_examples(scene, document, settings.speaker_candidates), most)
            if example.is_known.any()
        ]

    training, dev = examples([run.corpus, *more], None), examples(run.splits[1:], 1)
    if not training:
        raise TfmdError(f"{run.corpus.path}: tfmd finds none of its quotations; keep their marks")
    network, validation = SpeakerNetwork(settings), None
    if run.dev and dev:
        weights, name = network.named_weights(), str(run.dev.provenance)
        validation = Validation(
            lambda: accuracy(Ranker(values_of(weights), settings), dev), "speakers", name
        )
    trainer = Trainer(
        network, settings, _batches(training, settings), validation, run.experiment.folder
    )
    return description, trainer.run()


def _batches(examples: list[Example], settings: SpeakerSettings) -> ShuffledBatches:
    """Runs of turns that overlap by half, so that every turn is seen with its neighbours."""
    runs: list[list[tuple[Example, slice]]] = []
    filled = _RUN_TURNS
    for example in examples:
        turns = len(example.right)
        for start in range(0, max(1, turns - _RUN_TURNS // 2), _RUN_TURNS // 2):
            if filled >= _RUN_TURNS:  # short ones share a place in a batch
                runs.append([])
                filled = 0
            runs[-1].append((example, slice(start, start + _RUN_TURNS)))
            filled += min(turns - start, _RUN_TURNS)

    def arrays(chosen: NDArray[np.int64]) -> Arrays:
        own = [run for index in chosen for run in runs[index]]
        return batch_of([(example.evidence, run) for example, run in own]) | {
            "right": np.concatenate([example.right[run] for example, run in own]),
            "lengths": np.concatenate([example.lengths[run] for example, run in own]),
        }

    size = max(1, settings.batch_turns // _RUN_TURNS)
    return ShuffledBatches(arrays, np.zeros(len(runs)), size, settings.seed)


def accuracy(ranker: Ranker, examples: list[Example]) -> dict[str, float]:
    """The mean over the documents. To give nobody is never counted as right."""

    def shares(example: Example) -> Iterator[Any]:
        best = 1 + ranker.rank(example.evidence)[:, 1:].argmax(axis=1, keepdims=True)
        is_right = np.take_along_axis(example.right, best, axis=1)[:, 0] & example.is_known
        yield from is_right.sum(axis=0) / example.is_known.sum(axis=0).clip(1)

    columns = zip(*map(shares, examples), strict=True)
    return dict(zip(("speakers", "addressees"), map(fmean, columns), strict=True))
