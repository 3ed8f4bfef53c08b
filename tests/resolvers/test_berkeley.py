"""The Berkeley resolver's arithmetic against brute force, and its features on one example."""

import pickle
import shutil
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import tfmd as package
from tfmd.corpora.sample import read_sample
from tfmd.document import Document, Mention
from tfmd.formats import read_documents
from tfmd.resolvers.berkeley.features import TYPES, common_words, features_of
from tfmd.resolvers.berkeley.graph import SLOTS, build_graph
from tfmd.resolvers.berkeley.learning import Example, fit
from tfmd.resolvers.berkeley.settings import BerkeleySettings
from tfmd.resolvers.parsed import parse

pytestmark = pytest.mark.usefixtures("parser_stand_in")

SETTINGS = BerkeleySettings(
    mention_source="gold",
    singleton_source="any",
    singleton_features=("probability", "mentions", "pairs"),
)
WORDS = ["Ada", "Byrne", "sold", "her", "bicycle", "."], ["She", "missed", "the", "Bicycle", "."]
SPANS = {(0, 1): 0.05, (3, 4): 0.9, (3, 3): 0.1, (6, 6): 0.5, (8, 9): 0.95}
CHAINS = [0, 1, 0, 0, 1]
STORY = Document(
    "story", list(WORDS), [Mention(*s).with_singleton_probability(p) for s, p in SPANS.items()]
)


def graph_of(document, rows):
    features = features_of(parse(document, SETTINGS, None), {"head=bicycle"}, SETTINGS)
    return features, build_graph(features, lambda name: rows.setdefault(name, len(rows) + 1))


def names_of(features, later, earlier):
    own = features.of_mention[later] + features.of_anaphor[later]
    if later == earlier:
        return [f"new {name}" for name in own]
    pair = later * (later - 1) // 2 + earlier
    columns = [column for group in features.of_pair for column in group]
    return [
        *(f"old {name}" for name in own),
        *(f"antecedent {name}" for name in features.of_mention[earlier]),
        *(f"{name}={values[pair]}" for name, values in columns if values[pair] >= 0),
    ]


def random_weights(rows):
    weights = np.random.default_rng(0).normal(size=(len(rows) + 1, SLOTS)) / 5
    weights[0] = 0
    return weights


def test_the_features_of_a_pronoun_and_of_a_noun_phrase():
    features, _ = graph_of(STORY, {})
    assert [TYPES[t] for t in features.types] == ["name", "nominal", "she", "she", "name"]
    assert names_of(features, 3, 3) == [
        "new length=1",
        "new before tag=<s>",
        "new after tag=NN",
        "new coreferential=5",
        "new likely singleton=False",
        "new likely coreferential=False",
        "new parent=NN right",
        "new parents=NN right, NN right",
    ]
    assert names_of(features, 3, 2)[-8:] == [
        *("mentions_apart=1", "sentences_apart=1", "nested=0", "gender=1", "number=0"),
        *("speaker=1", "both_singletons=0", "both_coreferential=0"),
    ]
    assert {"nested=1", "gender=3"} < set(names_of(features, 2, 1))
    assert {"both_coreferential=1", "nested=0"} < set(names_of(features, 2, 0))
    assert {
        *("old head=bicycle", "old first tag=NN", "antecedent length=2", "mentions_apart=3"),
        *("same_head=1", "same_text=0", "head_in_antecedent=0", "both_singletons=1"),
    } < set(names_of(features, 4, 1))
    parsed = parse(STORY, SETTINGS, None)
    assert common_words([parsed], 2) == [
        *("after=.", "before=<s>", "before=sold", "first=her", "head=bicycle", "last=bicycle")
    ]


def test_a_choices_score_is_the_sum_of_its_features_in_their_three_forms():
    rows = {}
    features, graph = graph_of(read_sample()["train"][0], rows)
    weights, expected = random_weights(rows), []
    with_both = weights[:, 1 + len(TYPES) :].reshape(-1, len(TYPES), len(TYPES))
    for later, ours in enumerate(features.types):
        for earlier, theirs in enumerate(features.types[: later + 1]):
            at = [rows[name] for name in names_of(features, later, earlier)]
            both = with_both[at, ours, theirs].sum() * (earlier < later)
            expected.append(weights[at, 0].sum() + weights[at, 1 + ours].sum() + both)
    assert len(expected) > 200
    np.testing.assert_allclose(graph.scores(weights.ravel()[graph.used]), expected, atol=1e-9)


def test_the_loss_is_that_over_all_antecedent_vectors_and_its_gradient_is_its_slope():
    rows = {}
    _, graph = graph_of(STORY, rows)
    example = Example.of(graph, CHAINS, SETTINGS)
    weights = random_weights(rows).ravel()[graph.used]
    scores, totals = np.split(graph.scores(weights), graph.firsts[1:]), defaultdict(float)
    for vector in product(*(range(n + 1) for n in range(5))):
        cost = 0
        for mention, chosen in enumerate(vector):
            if CHAINS[mention] not in CHAINS[:mention]:
                cost += 0.1 * (chosen != mention)
            else:
                cost += 3 if chosen == mention else CHAINS[chosen] != CHAINS[mention]
        totals[cost == 0] += np.exp(cost + sum(scores[m][c] for m, c in enumerate(vector)))
    loss, gradient = example.loss(weights)
    assert loss == pytest.approx(-np.log(totals[True] / sum(totals.values())))
    step = np.random.default_rng(1).normal(size=len(weights)) * 1e-6
    slope = (example.loss(weights + step)[0] - example.loss(weights - step)[0]) / 2
    assert slope == pytest.approx(gradient @ step, rel=1e-5)


def test_shrinking_weights_when_they_are_read_equals_shrinking_all_at_every_step():
    rows = {}
    other = replace(STORY, mentions=STORY.mentions[2:])
    examples = [
        Example.of(graph_of(document, rows)[1], chains, SETTINGS)
        for document, chains in ((STORY, CHAINS), (other, [0, 0, 1]))
    ]
    settings = replace(SETTINGS, l1_penalty=0.2, max_epochs=3, learning_rate=0.1)
    weights, squares = np.zeros((2, (len(rows) + 1) * SLOTS))
    rng = np.random.default_rng(0)
    for example in (examples[n] for _ in range(3) for n in rng.permutation(2)):
        gradient = np.zeros_like(weights)
        gradient[example.graph.used] = example.loss(weights[example.graph.used])[1]
        gradient[:SLOTS] = 0
        squares += gradient**2
        rates = 0.1 / (1 + np.sqrt(squares))
        moved = weights - rates * gradient
        weights = np.sign(moved) * np.maximum(np.abs(moved) - 0.2 * rates, 0)
    assert 0 < np.count_nonzero(weights) < np.count_nonzero(squares)
    np.testing.assert_allclose(fit(examples, len(rows) + 1, settings).ravel(), weights, atol=1e-5)


@pytest.fixture
def ranker(workspace, tfmd, parser_stand_in):
    with Path("experiments.conf").open("a") as config:
        config.write(
            """ranker { task = berkeley, train_path = train.jsonlines, eval_path = dev.jsonlines
            test_path = train.jsonlines, mention_source = gold, common_word_count = 1
            folds = 0 }"""
        )
    assert "conll_f1" in tfmd("train", "ranker").out


@pytest.mark.usefixtures("ranker")
def test_it_learns_its_corpus_and_predicts_the_same_from_a_moved_folder(tfmd):
    assert tfmd("evaluate", "ranker", "--json", "--output", "found").json["conll_f1"] > 0.95
    assert "Training had finished" in tfmd("train", "ranker").err
    assert "--restart" in tfmd("train", "ranker", l1_penalty=1).error
    shutil.move("logs/ranker", "moved")
    assert "--given-mentions" in tfmd("predict", "--text", "Ada", "--model", "moved").error
    resolver = pickle.loads(pickle.dumps(package.load("moved", given_mentions=True)))
    gold = read_documents("train.jsonlines")[0]
    predicted = resolver(gold)
    assert predicted.chains == read_documents("found")[0].chains
    assert predicted.mentions == gold.mentions
    for few in ([], gold.mentions[:1]):
        assert resolver(replace(gold, mentions=few)).clusters == [[m.span] for m in few]


@pytest.mark.usefixtures("ranker")
def test_only_more_epochs_train_it_further(tfmd):
    documents = len(read_documents("train.jsonlines"))
    assert f"step {20 * documents}," in tfmd("train", "ranker", max_epochs=3).out
    assert f"step {21 * documents}," in tfmd("train", "ranker", max_epochs=21).out


@pytest.mark.usefixtures("ranker")
def test_the_filters_keep_likely_singletons_from_each_other_or_from_all(tfmd):
    def scored(**filtering):
        return tfmd("evaluate", "ranker", "--json", singleton_source="bundled", **filtering).json

    assert scored(singleton_filter="pairs", likely_singleton_below=1)["predicted_chains"] == 0
    pairs, mentions = (
        scored(singleton_filter=what, likely_singleton_below=0.9) for what in ("pairs", "mentions")
    )
    assert pairs["kept"]["recall"] == 1 > mentions["kept"]["recall"]
    spared = scored(singleton_filter="mentions", likely_singleton_below=1, filter_names="false")
    assert 0 < spared["kept"]["recall"] < 0.5
