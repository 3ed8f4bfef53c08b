import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import EXPORTED, FIXTURES
from hypothesis import given
from hypothesis import strategies as st

import tfmd as package
from tfmd import Document, Mention, TfmdError
from tfmd.corpora.open_corpora import SPLITS
from tfmd.corpora.sample import read_sample
from tfmd.features.projection import Projection
from tfmd.features.word_vectors import WordVectors
from tfmd.formats import read_documents, write_documents
from tfmd.metrics.singletons import Judged
from tfmd.singletons.evidence import Evidence
from tfmd.singletons.features import Words, neighbourhood_examples
from tfmd.singletons.predict import probabilities
from tfmd.singletons.settings import SingletonSettings

STORY = "Ada Byrne sold her bicycle for a small sum on Friday. She had owned it for years."
EXPERIMENTS = """
quick = ${tiny} {
  task = singletons, max_step = 1000, max_epochs = 30, eval_frequency = 40, average_decay = 0
  dropout_rate = 0, lexical_dropout_rate = 0, autoencoder_epochs = 2, eval_path = train.jsonlines
}
words = ${quick} { hidden_size = 40 }
context = ${quick} { singleton_model = context, token_model = bundled, vector_size = 16 }
"""


@pytest.fixture
def experiments(workspace):
    with Path("experiments.conf").open("a") as file:
        file.write(EXPERIMENTS)


def test_the_autoencoder_is_the_papers_arithmetic():
    from tfmd.nn.network import values_of
    from tfmd.singletons.network import RecursiveAutoencoder

    network = RecursiveAutoencoder(4, seed=0)
    weights = values_of(network.named_weights())
    words = np.random.default_rng(0).normal(size=(3, 4, 4)).astype(np.float32)
    lengths = np.array([4, 1, 2], np.int32)
    vectors, errors = network({"words": words, "lengths": lengths})
    for phrase, length, vector, error in zip(words, lengths, vectors, errors, strict=True):
        left, total = phrase[0], 0
        for covered, right in enumerate(phrase[1:length], 1):
            parent = 1 / (1 + np.exp(-np.r_[left, right] @ weights["scorer/encode/kernel"]))
            back = parent @ weights["scorer/decode/kernel"]
            misses = np.linalg.norm(back[:4] - left), np.linalg.norm(back[4:] - right)
            left, total = parent, total + np.average(misses, weights=[covered, 1])
        assert np.r_[vector, error] == pytest.approx(np.r_[left, total], abs=1e-5)


@pytest.mark.parametrize("kind", ["autoencoder", "context"])
def test_numpy_predicts_what_keras_learnt_with_a_fifth_as_many_hidden_units(kind):
    from tfmd.nn.network import values_of
    from tfmd.singletons.network import SingletonNetwork

    settings, rng = SingletonSettings(singleton_model=kind), np.random.default_rng(0)
    network = SingletonNetwork(settings, vectors=12, evidence=3)
    for weight in network.named_weights().values():
        weight.assign(rng.normal(size=weight.shape))
    weights = values_of(network.named_weights())
    inputs = {"vectors": rng.random((5, 12), "f"), "evidence": rng.random((5, 3), "f")}
    wanted = 1 / (1 + np.exp(-network(inputs).numpy()))
    assert probabilities(weights, settings, inputs) == pytest.approx(wanted, abs=1e-6)
    assert weights["scorer/hidden/kernel"].shape == (15, 3)


def test_the_perceptron_reads_neighbours_and_context_and_the_mean_for_unknown_words():
    Path("vectors.txt").write_text("ada 1\nsold 2\nher 4\nbicycle 9\n")
    vectors = WordVectors(Path("vectors.txt"))
    projection = Projection.fit(vectors.blocks(), 300)
    spans = [Mention(0, 0), Mention(2, 2), Mention(2, 3)]
    documents = [Document("d", [["Ada", "sold", "her", "tandem"]], spans)] * 2
    words = Words.look_up(documents, vectors, projection)
    settings = SingletonSettings(context_mentions=1)
    examples = neighbourhood_examples(documents, words, lambda w, _: w.sum(axis=1), settings)
    found = examples.inputs(slice(None))["vectors"] / projection.matrix[0, 0]
    ada, sold, her, unknown = 1 - 4, 2 - 4, 4 - 4, 0
    wanted = [[0, ada, her, 0, sold], [ada, her, her, sold, unknown], [her, her, 0, sold, 0]]
    assert found == pytest.approx(np.array(wanted * 2), abs=0.01)


def evidence_of(document, vectors, reach):
    blocks = [block.inputs(slice(None)) for block in Evidence(document, vectors, reach).examples()]
    return np.concatenate([np.c_[block["vectors"], block["evidence"]] for block in blocks])


def test_evidence_is_the_same_in_any_blocks_and_comes_only_from_within_reach(monkeypatch):
    rng = np.random.default_rng(0)
    tokens = rng.choice(["the", "dog", "it", "of", "cats", "a"], 300).tolist()
    starts = rng.integers(0, 295, 150).tolist()
    mentions = [Mention(start, start + start % 5) for start in starts]
    document = Document("d", [tokens]).with_mentions(mentions)
    vectors = rng.normal(size=(300, 6)).astype(np.float16)
    whole = evidence_of(document, vectors, 20)
    monkeypatch.setattr("tfmd.singletons.evidence._CHUNK", 3)
    monkeypatch.setattr("tfmd.singletons.evidence._BLOCK", 2)
    assert evidence_of(document, vectors, 20) == pytest.approx(whole, abs=1e-5)
    changed = replace(document, sentences=[tokens[:200] + ["dog"] * 100])
    differs = np.abs(evidence_of(changed, vectors, 20) - whole).max(axis=1) > 1e-5
    ends = np.array([mention.end for mention in document.mentions])
    assert not differs[ends < 175].any()
    assert differs[(ends > 185) & (ends < 199)].any()


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.2, 0.5, 0.9, 1])), max_size=30))
def test_the_threshold_for_a_precision_is_the_lowest_that_reaches_it(rows):
    singleton, probability = np.array(rows, float).reshape(-1, 2).T
    found = Judged(singleton > 0, probability, singleton < 0).at_precision(0.7)
    reaching = [t for t in set(probability) if singleton[probability >= t].mean() >= 0.7]
    assert (found and found["threshold"]) == min(reaching, default=None)


def test_scores_and_the_pronoun_baseline_by_hand(tfmd):
    document = Document("d", [["Ada", "said", "it", "rained", "and", "she", "took", "a", "coat"]])
    found = {(0, 0): 0.6, (2, 2): 0.95, (5, 5): 0.1, (7, 8): 0.4}
    mentions = [Mention(*span).with_singleton_probability(p) for span, p in found.items()]
    write_documents([replace(document, clusters=[[(0, 0), (5, 5)], [(7, 8)]])], "gold")
    write_documents([document.with_mentions([*mentions, replace(mentions[0], label="x")])], "found")
    report = tfmd("score", "gold", "found", "--singleton-probabilities", "--json").json
    assert [report[key] for key in ("mentions", "accuracy", "precision", "recall")] == [
        4,
        *[0.5] * 3,
    ]
    assert (report["baseline"]["accuracy"], report["baseline"]["correct"]) == (0.5, 1)
    assert (report["high_precision"]["threshold"], report["high_precision"]["recall"]) == (
        0.95,
        0.5,
    )
    write_documents([document.with_mentions([Mention(0, 0)])], "bare")
    assert "bare: 'Ada'" in tfmd("score", "gold", "bare", "--singleton-probabilities").error


@pytest.mark.parametrize("name", ["words", "context"])
def test_each_model_learns_its_corpus_and_predicts_as_it_evaluates(tfmd, experiments, name):
    trained = tfmd("train", name)
    arguments = "--split", "dev", "--output", "scored", "--plot", "curve.png", "--json"
    report = tfmd("evaluate", name, *arguments).json
    assert report["accuracy"] > 0.95 > 0.85 > report["baseline"]["accuracy"]
    assert f"accuracy {100 * report['accuracy']:.2f}" in trained.out
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")
    assert ("unknown_words" in report) == (name == "words")
    model = "--singleton-model", f"logs/{name}"
    assert tfmd("predict", "train.jsonlines", "--given-mentions", *model, "-o", "found").status == 0
    scored, found = (
        [m.singleton_probability for d in read_documents(path) for m in d.mentions]
        for path in ("scored", "found")
    )
    assert found == pytest.approx(scored, abs=1e-3)
    assert "--singleton-model" in tfmd("predict", "--text", "A", "--model", model[1]).error
    assert "name a mention detector" in tfmd("export", model[1], "-o", "exported").error


def test_unknown_words_are_counted_in_the_mention_and_beside_it(tfmd, experiments):
    tfmd.must("train", "words", max_epochs=1)
    mentions = [Mention(0, 0), Mention(2, 3), Mention(5, 5)]
    tokens = ["She", "zzz", "the", "qqq", "and", "She"]
    write_documents([Document("d", [tokens], mentions, [[(0, 0), (5, 5)]])], "odd")
    counts = tfmd("evaluate", "words", "--data", "odd", "--json").json["unknown_words"]
    assert [counts[place]["with"]["mentions"] for place in ("mention", "context")] == [1, 2]


def test_training_stops_when_the_last_quarter_of_the_epochs_brought_no_gain(tmp_path):
    from tfmd.features.batching import ShuffledBatches
    from tfmd.nn.training import Trainer, Validation
    from tfmd.singletons.network import RecursiveAutoencoder

    settings = SingletonSettings(eval_frequency=0, patience=2)
    batch = {"words": np.ones((1, 2, 2), "f"), "lengths": np.array([2], np.int32)}
    scores = iter([*range(12), *[0] * 50])
    validation = Validation(lambda: {"gain": next(scores)}, "gain", "")
    batches = ShuffledBatches(lambda _: batch, np.zeros(1), 1, 0)
    Trainer(RecursiveAutoencoder(2, 0), settings, batches, validation, tmp_path).run()
    assert 62 - len(list(scores)) == 16


def test_without_marked_singletons_candidates_come_from_detectors_that_never_saw_the_text(
    tfmd, experiments, monkeypatch
):
    from tfmd.detection import train as detection
    from tfmd.detection.stages import given_mentions

    for split in SPLITS:
        linked = [d.without_singletons() for d in read_documents(f"{split}.jsonlines")]
        write_documents([replace(d, doc_key=f"other/{d.doc_key}") for d in linked], split)
    corpus = {"train_path": "train", "eval_path": "dev", "max_epochs": 1}
    assert "marks no singletons; set mention_source" in tfmd("train", "words", **corpus).error

    learnt, read = {}, {}
    train, open_runner = detection.train, given_mentions.open_runner

    def texts(documents):
        return {tuple(document.tokens) for document in documents}

    def training(run):
        learnt[run.experiment.name] = texts(run.corpus.documents)
        return train(run)

    def opening(model):
        runner = open_runner(model)

        def vectors_for(documents):
            read[model.name] = texts(documents)

        return replace(runner, vectors_for=vectors_for)

    monkeypatch.setattr(detection, "train", training)
    monkeypatch.setattr(given_mentions, "open_runner", opening)
    source = {"mention_source": "logs/tiny", "source_mode": "high_recall"}
    outcome = tfmd("train", "words", **corpus, **source)
    assert outcome.status == 0, outcome.err
    assert "needs tiny" in outcome.err and "cross-validated in 2 folds" in outcome.err
    assert read.pop("tiny") == texts(read_documents("dev"))
    assert set.union(*read.values()) == texts(read_documents("train"))
    assert all(learnt[fold] and not learnt[fold] & read[fold] for fold in read)
    report = tfmd("evaluate", "words", "--data", "test", "--json", **source).json
    assert report["mentions"] == sum(int(0.4 * d.token_count) for d in read_documents("test"))
    Path("train.jsonlines").write_text(Path("dev.jsonlines").read_text())
    assert "has changed since" in tfmd("evaluate", "words", "--data", "test", **source).error


def test_the_bundled_model_tells_them_apart_without_tensorflow():
    program = (
        "import json, sys, tfmd; found = tfmd.load(singletons=True)(sys.argv[1]);"
        "print(json.dumps({m.text: m.singleton_probability for m in found.mentions}));"
        "assert 'tensorflow' not in sys.modules"
    )
    found = json.loads(subprocess.check_output([sys.executable, "-c", program, STORY]))
    assert max(found["Ada Byrne"], found["She"], found["it"]) < 0.5
    assert min(found["a small sum"], found["Friday"]) > 0.5


def test_one_pass_scores_as_two_do_and_changes_no_mention():
    text = f"{STORY} \u00ad {'The dog saw a cat , ' * 30}."  # a hidden token, and windows
    plain, both = package.load()(text), package.load(singletons=True)
    found = pickle.loads(pickle.dumps(both))(text)
    assert found.mentions == plain.mentions
    assert plain.mentions[0].singleton_probability is None
    wanted = [m.singleton_probability for m in package.load_singletons()(plain).mentions]
    assert [m.singleton_probability for m in found.mentions] == pytest.approx(wanted, abs=1e-6)
    kept = package.load(drop_singletons=0.6)(text).mentions
    assert kept == [m for m in found.mentions if m.singleton_probability < 0.6] != found.mentions
    assert [document.mentions for document in both.pipe(["", "."])] == [[], []]
    other = package.load(EXPORTED, ratio=0.3, singletons=True)(STORY).mentions
    assert other and all(0 < mention.singleton_probability < 1 for mention in other)


def test_the_probability_reaches_each_output_or_is_reported_lost(tfmd):
    def written(format, *more):
        return tfmd("predict", "--text", STORY, "--singletons", "--to", format, *more)

    first = written("jsonlines").json["mentions"][0]["singleton_probability"]
    header, row, *_ = written("csv").out.splitlines()
    assert (header.split(",")[-1], float(row.split(",")[-1])) == ("singleton_probability", first)
    assert f"[Ada Byrne|person|singleton {first:.2f}]" in written("text").out
    assert "could not carry singleton probabilities" in written("conllu").err
    assert "singleton" not in tfmd("predict", "--text", STORY, "--to", "csv").out
    assert "from 0 to 1" in written("text", "--drop-singletons", 85).error


def test_given_mentions_keep_their_chains_when_singletons_are_dropped(tfmd, workspace):
    tfmd.must(
        "predict", "dev.jsonlines", "--given-mentions", "--drop-singletons", 0.5, "-o", "kept"
    )
    for before, after in zip(read_documents("dev.jsonlines"), read_documents("kept"), strict=True):
        spans = {mention.span for mention in after.mentions}
        assert spans and spans < {mention.span for mention in before.mentions}
        left = ([span for span in cluster if span in spans] for cluster in before.clusters)
        assert after.clusters == [cluster for cluster in left if cluster]
    with pytest.raises(TfmdError, match="not within its 1 tokens"):
        package.load_singletons()(Document("d", [["a"]], [Mention(0, 1)]))
    with pytest.raises(TfmdError, match="singletons=True"):
        package.load_singletons()("Ada ran.")


@pytest.mark.parametrize("model", ["english-1", "logs/words"])
def test_the_page_has_the_probabilities_that_other_formats_have(tfmd, monkeypatch, model):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "downstream_version_1", "stored"))
    text = read_sample()["train"][0].with_text().text
    flags = ("--text", text, "--singleton-model", model, "--threshold", 0.9, "--to")
    wanted = tfmd("predict", *flags, "jsonlines").json["mentions"]
    pages = []
    monkeypatch.setattr(
        "tfmd.formats.page.html.record_of", lambda document, _: pages.append(document) or {}
    )
    tfmd.must("predict", *flags, "html")
    shown = {mention.span: mention.singleton_probability for mention in pages[0].mentions}
    assert len(shown) > len(wanted) > 0 and None not in shown.values()
    assert [shown[m["start"], m["end"]] for m in wanted] == [
        m["singleton_probability"] for m in wanted
    ]
