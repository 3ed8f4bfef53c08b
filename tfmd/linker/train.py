"""Trains a linker, or goes on with it: first heads and kinds, and then links."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.links.taught import gold_links
from tfmd.detection.stages.token_vectors import fit_projection, from_detector
from tfmd.document import Document
from tfmd.document.mention import KINDS, one_per_span
from tfmd.errors import TfmdError
from tfmd.features.batching import ShuffledBatches
from tfmd.features.projection import Projection
from tfmd.io.storage import value_digest
from tfmd.linker.decoding import decode
from tfmd.linker.evaluate import has_heads, head_accuracy, on_types
from tfmd.linker.heads.features import head_inputs
from tfmd.linker.heads.guess import HeadGuess
from tfmd.linker.lexicon import Lexicon
from tfmd.linker.links.link_scores import LinkScores
from tfmd.linker.links.table import MentionTable, make_table
from tfmd.linker.links.targets import LinkBatches, covered_types, make_example
from tfmd.linker.numpy_network import NumpyNetwork
from tfmd.linker.predict import Linker, ranker_for
from tfmd.linker.scenes import read_network, with_heads
from tfmd.linker.scoring import score_links
from tfmd.linker.settings import HEADS, LinkerDescription
from tfmd.linker.speakers.assign import with_voices
from tfmd.linker.tokens import Tokens
from tfmd.linker.training_data import (
    Detected,
    LinkCorpus,
    common_words,
    detect,
    fit_lexicon,
    read_corpora,
)
from tfmd.linker.voices.scene import Scene
from tfmd.metrics.mentions import Pair
from tfmd.metrics.report import coreference_report
from tfmd.models.folder import CHECKPOINT, Arrays
from tfmd.models.identities import Provenance
from tfmd.models.names import DEFAULT_MODEL
from tfmd.nn.run_folder import Trained, TrainingRun, prepare_folder
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import StoredModel, find_model, token_model_of
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.tasks import CHAINS, MENTIONS

log = logging.getLogger(__name__)

_FEWEST_TO_CALIBRATE = 1000  # linked mentions
Sets = list[list[Detected]]
"""A list for each corpus."""


def train(run: TrainingRun) -> Trained:
    settings, folder = run.experiment.settings, run.experiment.folder
    training, dev = read_corpora(run)
    whole = (own.corpus for own in training if not (own.is_partial or own.links))
    documents = [document for corpus in whole for document in corpus.documents]
    place = token_model_of(folder, settings.token_model)
    detector = find_model(place, RunOptions.of(settings)).require(MENTIONS)
    start = _start(settings, detector) if settings.start_from else None
    lacks_heads = not has_heads(documents)
    is_taught = lacks_heads and settings.language == ENGLISH
    teacher = Linker(find_model(DEFAULT_MODEL, task=CHAINS)) if is_taught else None
    description = LinkerDescription(
        settings,
        tokens_from=detector.identity,
        started_from=start.model.identity if start else None,
        more_corpora=_together(training[1:], dev[1:], settings.left_out_documents),
        heads_from=teacher.model.identity if teacher else None,
        words=start.description.words if start else common_words(documents),
    )
    description = prepare_folder(run, description, HEADS)
    if not any((folder / HEADS).glob("*.safetensors")):
        encoding = from_detector(detector, cached=True), detector.description.token_size
        size = settings.vector_size
        (start.projection if start else fit_projection(*encoding, documents, size)).write(folder)
        (start.lexicon if start else fit_lexicon(settings)).write(folder)
    readers = Projection.read(folder), description.words, Lexicon.read(folder)
    taught, held_out = ([detect(detector, c.corpus, *readers) for c in s] for s in (training, dev))
    if not (folder / CHECKPOINT).exists():  # else the links have learnt to read them as they are
        log.info("First heads and kinds")
        guess = None
        if lacks_heads:
            guess = teacher.pipe if teacher else HeadGuess(documents)
        wholly_marked = taught[: 1 + len(settings.more_train_paths)]
        headed = _with_targets(wholly_marked, guess), _with_targets(held_out, guess)
        _fit_heads(description, *headed, start.heads if start else None, folder / HEADS)
    log.info("Now the links")
    name = " and ".join(str(own.corpus.provenance) for own in dev)
    links, sources = start.links if start else None, list(zip(training, taught, strict=True))
    return description, _fit_links(description, sources, held_out, links, name, folder)


def _start(settings: Any, detector: StoredModel) -> Linker:
    start = Linker(find_model(settings.start_from, task=CHAINS))
    if len(start.projection.mean) != detector.description.token_size:
        raise TfmdError(
            f"{settings.start_from}: reads token vectors of another size than {detector.name} "
            "gives; leave out start_from"
        )
    return start


def _together(
    training: list[LinkCorpus], dev: list[LinkCorpus], left_out: Any
) -> Provenance | None:
    name = " and ".join(str(own.corpus.provenance) for own in training) or "no more"
    digest = value_digest([own.corpus.provenance.digest for own in training + dev])
    less = f", without {', '.join(left_out)}" if left_out else ""
    return Provenance(name + less, digest) if training or dev else None


def _with_targets(sets: Sets, guess: Callable[..., Iterable[Document]] | None) -> list[Detected]:
    """The documents whose `gold` has heads and kinds: its own, or else those that are guessed."""
    items = [item for corpus in sets for item in corpus]
    if guess is None:
        return [item for item in items if has_heads([item.gold])]
    both = (item.gold.with_mentions(item.gold.mentions + item.predicted.mentions) for item in items)
    return [replace(item, gold=d) for item, d in zip(items, guess(both), strict=True)]


def _fit_heads(
    description: LinkerDescription,
    training: list[Detected],
    dev: list[Detected],
    start: NumpyNetwork | None,
    folder: Path,
) -> None:
    from tfmd.linker.network import HeadNetwork

    text = [token for item in training for token in item.gold.tokens]
    vectors = np.concatenate([item.tokens.contextual for item in training])
    tokens = Tokens.of(text, vectors, description.words, training[0].tokens.lexicon)
    offsets = np.cumsum([0, *(item.gold.token_count for item in training)])
    rows = [
        (offset + m.start, offset + m.end, m.head - m.start, KINDS.index(m.kind))
        for item, offset in zip(training, offsets, strict=False)
        for m in item.gold.mentions
        if m.kind and m.head is not None
    ]
    gold = np.array(rows, np.int32)

    def arrays(chosen: NDArray[np.int64]) -> Arrays:
        starts, ends, heads, kinds = gold[chosen].T
        inputs = head_inputs(tokens, gold[chosen, :2], len(description.words))
        del inputs["places"]
        lengths = ends - starts + 1
        heads = heads + np.cumsum(lengths, dtype=np.int32) - lengths
        return inputs | {"heads": heads, "kinds": kinds, "lengths": lengths}

    def score(network: NumpyNetwork) -> dict[str, float]:
        found = [
            replace(
                i.gold,
                mentions=with_heads(network, i.tokens, i.gold.mentions, description),
            )
            for i in dev
        ]
        scores = head_accuracy([item.gold for item in dev], found)
        return scores | {"both": fmean(scores.values())}

    settings = replace(description.settings, max_epochs=description.settings.head_epochs)
    network = HeadNetwork(description, tokens.size)
    batches = ShuffledBatches(arrays, np.zeros(len(gold)), settings.batch_mentions, settings.seed)
    validation = (score, "both", "the dev mentions") if dev else None
    _fit(network, start, settings, batches, validation, folder)


def _fit_links(
    description: LinkerDescription,
    training: list[tuple[LinkCorpus, list[Detected]]],
    dev: Sets,
    start: NumpyNetwork | None,
    dev_name: str,
    folder: Path,
) -> dict[str, Any]:
    from tfmd.linker.network import LinkNetwork

    heads, settings = read_network(folder / HEADS, "token"), description.settings

    def table_of(item: Detected) -> MentionTable:
        mentions = with_heads(
            heads, item.tokens, one_per_span(item.predicted.mentions), description
        )
        return make_table(item.gold, mentions, item.tokens, settings.language)

    examples = []
    for source, corpus in training:
        pairs = [(item.gold, item.predicted) for item in corpus]
        covered = set() if source.is_partial else None if source.links else covered_types(pairs)
        if covered:
            log.info("One corpus marks only the types %s", ", ".join(sorted(map(str, covered))))
        targets = source.links or [gold_links(item.gold) for item in corpus]
        for item, links in zip(corpus, targets, strict=True):
            table = table_of(item)
            marked = with_heads(heads, table.tokens, item.gold.mentions, description)
            gold_heads = {m.span: m.head or m.start for m in marked}
            examples.append(make_example(table, links, gold_heads, covered, description))
    batches = LinkBatches(examples, description)
    if not batches.per_epoch:
        raise TfmdError(
            f"{description.tokens_from}: finds no mentions to link; train it for longer"
        )
    ranker = ranker_for(settings.language)
    tables = [list(map(table_of, corpus)) for corpus in dev]

    def linked(network: NumpyNetwork) -> Iterator[tuple[list[Pair], list[Scene]]]:
        """For each dev corpus, on the types that it marks."""
        for corpus, own in zip(dev, tables, strict=True):
            threshold = settings.link_threshold
            scenes = [decode(t, score_links(network, t, description), threshold) for t in own]
            pairs = [
                (item.gold, with_voices(item.predicted, scene, ranker))
                for item, scene in zip(corpus, scenes, strict=True)
            ]
            yield on_types(pairs, covered_types(pairs)), scenes

    def score(network: NumpyNetwork) -> dict[str, float]:
        """The mean over the corpora, without singletons: those hardly depend on the links."""
        scores = [coreference_report(pairs, False)["conll_f1"] for pairs, _ in linked(network)]
        each = {f"corpus_{number}": value for number, value in enumerate(scores, 1)}
        return {"conll_f1": fmean(scores)} | (each if scores[1:] else {})

    network = LinkNetwork(description, examples[0].table.tokens.size)
    validation = (score, "conll_f1", dev_name) if dev else None
    best = _fit(network, start, settings, batches, validation, folder)
    judged = [
        (*pair, scene.table, scene.links)
        for pairs, scenes in linked(read_network(folder, "mention"))
        for pair, scene in zip(pairs, scenes, strict=True)
    ]
    if sum(len(predicted.linked_spans) for _, predicted, *_ in judged) >= _FEWEST_TO_CALIBRATE:
        LinkScores.fit(judged).write(folder)
    return best


def _fit(
    network: Any,
    start: NumpyNetwork | None,
    settings: Any,
    batches: Any,
    dev: tuple[Callable[[NumpyNetwork], dict[str, float]], str, str] | None,
    folder: Path,
) -> dict[str, Any]:
    """The dev set is scored by the code that users run."""
    from tfmd.nn.network import assign, values_of
    from tfmd.nn.training import Trainer, Validation

    weights, validation = network.named_weights(), None
    if start:
        assign(weights, start.weights, settings.start_from)
    if dev:
        validation = Validation(lambda: dev[0](NumpyNetwork(values_of(weights))), *dev[1:])
    return Trainer(network, settings, batches, validation, folder).run()
