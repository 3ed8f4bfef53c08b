"""Clark and Manning's retrained resolver against brute force, on a stand-in for CoreNLP."""

import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tfmd as package
from tfmd.document import Document, Mention
from tfmd.formats import read_documents, write_documents
from tfmd.metrics.report import coreference_report
from tfmd.models.folder import WEIGHTS, read_arrays, read_notes, write_arrays
from tfmd.resolvers.resolution import chains_of
from tfmd.resolvers.stanford.retrained import ranking
from tfmd.resolvers.stanford.retrained.batches import batch_of
from tfmd.resolvers.stanford.retrained.features import THRESHOLD, inputs_of, released_weights
from tfmd.resolvers.stanford.retrained.ranking import (
    Choices,
    best_antecedents,
    choices_of,
)
from tfmd.resolvers.stanford.retrained.rewards import b_cubed_after
from tfmd.resolvers.stanford.retrained.settings import ClarkSettings
from tfmd.resolvers.stanford.retrained.train import best_threshold

pytestmark = pytest.mark.usefixtures("parser_stand_in")

SPANS = [(n, n) for n in range(9)]
GOLD = [[(0, 0), (3, 3), (4, 4), (8, 8)], [(1, 1), (6, 6)], [(5, 5), (9, 9)]]
"""The last chain has a mention that the resolver is not given."""
STORY = Document("story", [list("abcaadbeaf")], [Mention(*s) for s in SPANS], clusters=GOLD)


def b_cubed(antecedents):
    found = replace(STORY, clusters=chains_of(SPANS, antecedents))
    return coreference_report([(STORY, found)], singletons=False)["b_cubed"]["f1"]


def rescored(choices):
    """For each mention, B³ from the scorer after each of its choices."""
    taken = best_antecedents(choices)
    return [
        np.array([b_cubed([*taken[:n], other, *taken[n + 1 :]]) for other in own.antecedents])
        for n, own in enumerate(choices)
    ]


def test_a_mention_takes_its_best_antecedent_if_that_beats_a_new_chain_by_the_threshold():
    choices = [
        Choices(np.array(antecedents), np.array(scores))
        for antecedents, scores in (([0], [5]), ([1, 0], [2, 1]), ([2, 0, 1], [0, 1, 3]))
    ]
    found = [chains_of(SPANS[:3], best_antecedents(choices, t)) for t in (-2, 0, 3)]
    assert found == [[SPANS[:3]], [SPANS[1:3]], []]


@pytest.mark.parametrize("seed", range(4))
def test_a_choices_reward_is_the_scorers_b_cubed_after_it(seed):
    rng = np.random.default_rng(seed)
    choices = [Choices(np.append(n, np.arange(n)), rng.normal(size=n + 1)) for n in range(9)]
    for own in choices:
        own.scores[0] += seed / 2  # from one chain to many
    for ours, expected in zip(b_cubed_after(choices, SPANS, GOLD), rescored(choices), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-12)


def test_the_networks_loss_on_two_choices_is_the_papers_on_all(monkeypatch):
    from tfmd.resolvers.stanford.retrained.network import RankerNetwork

    monkeypatch.setattr(ranking, "_PAIRS_AT_ONCE", 7)
    inputs, weights = inputs_of(STORY, None), released_weights(None)
    weights["scorer/link/3/kernel"] *= 100  # so that some margins hold
    choices, losses = choices_of(inputs, weights), []
    for own, rewards in zip(choices, rescored(choices), strict=True):
        costs = (rewards.max() - rewards) * (9 + 8) / 10
        losses.append(max(costs * (3 + own.scores - own.scores[costs < 1e-9].max())))
    assert 1 < np.count_nonzero(losses) < 8
    network = RankerNetwork(ClarkSettings(), weights)
    loss = network.summed_loss(batch_of(STORY, inputs, weights), training=False)
    assert float(loss) == pytest.approx(sum(losses), rel=1e-4)


@pytest.mark.parametrize(("shift", "expected"), [(2, 2), (-3, -2.5), (-0.5, 0)])
def test_the_threshold_is_the_best_one_that_is_nearest_to_zero(shift, expected):
    """A pair scores `shift`, and 1 more if its words are equal."""
    weights = {
        "scorer/link/0/kernel": np.eye(34)[:, -1:],
        "scorer/link/0/bias": np.array([shift]),
        "scorer/new/0/kernel": np.zeros((16, 1)),
        "scorer/new/0/bias": np.zeros(1),
    }
    story = replace(STORY, clusters=GOLD[:2])
    assert best_threshold([(story, inputs_of(story, None))], weights) == (expected, 1)


@pytest.fixture
def experiment(workspace):
    write_documents(read_documents("train.jsonlines")[:2], "two.jsonlines")
    Path("experiments.conf").write_text(
        """ranker { task = clark, train_path = two.jsonlines, eval_path = two.jsonlines
        test_path = two.jsonlines, mention_source = gold, learning_rate = 0.01, dropout_rate = 0.1
        max_epochs = 60, eval_frequency = 60, folds = 0 }"""
    )


@pytest.mark.usefixtures("experiment")
def test_it_learns_its_corpus_and_predicts_the_same_from_a_moved_folder(tfmd):
    tfmd.must("train", "ranker")
    report = tfmd("evaluate", "ranker", "--json", "--output", "found").json
    assert report["conll_f1"] == read_notes(Path("logs/ranker", WEIGHTS))["dev"]["conll_f1"]
    # From random weights, it ends where no single choice can raise B³, which is short of 1.
    dev = [(document, inputs_of(document, None)) for document in read_documents("two.jsonlines")]
    assert report["conll_f1"] > 0.8 > 0.6 > best_threshold(dev, released_weights(None))[1]
    assert "onward from the general neural model" in report["trained_on"]
    filtering = {"singleton_source": "english-2", "singleton_filter": "mentions"}
    filtered = tfmd("evaluate", "ranker", "--json", **filtering, likely_singleton_below=0.9).json
    assert 0 < filtered["recall"] <= filtered["kept"]["recall"] < report["recall"]
    assert "--restart" in tfmd("train", "ranker", mention_source="corenlp").error
    shutil.move("logs/ranker", "moved")
    resolver = pickle.loads(pickle.dumps(package.load("moved", given_mentions=True)))
    gold = read_documents("two.jsonlines")[0]
    assert resolver(gold).chains == read_documents("found")[0].chains
    for few in ([], gold.mentions[:1]):
        assert resolver(replace(gold, mentions=few)).clusters == [[m.span] for m in few]
    path = Path("moved", WEIGHTS)
    write_arrays(path, read_arrays(path) | {THRESHOLD: np.array(1e6, np.float32)}, {})
    assert package.load("moved", given_mentions=True)(gold).chains == []


@pytest.mark.usefixtures("experiment")
def test_a_resumed_run_ends_as_an_unbroken_one_and_stores_the_threshold_of_its_weights(tfmd):
    for root, epochs in (("whole", 4), ("parts", 2), ("parts", 4)):
        tfmd.must("train", "ranker", log_root=root, max_epochs=epochs, eval_frequency=4)
    whole, parts = (Path(root, "ranker", "checkpoint.safetensors") for root in ("whole", "parts"))
    np.testing.assert_equal(read_arrays(whole), read_arrays(parts))
    weights = read_arrays(whole.with_name(WEIGHTS))
    dev = [(document, inputs_of(document, None)) for document in read_documents("two.jsonlines")]
    assert weights[THRESHOLD] == best_threshold(dev, weights)[0] != 0


@pytest.mark.usefixtures("experiment")
def test_mentions_that_make_no_pair_are_refused(tfmd):
    Path("two.jsonlines").write_text(
        '{"doc_key": "a", "sentences": [["Ada", "met", "me"]], "clusters": [[[0, 0], [2, 2]]]}'
    )
    assert "no document is given two" in tfmd("train", "ranker", mention_source="corenlp").error
