"""What every encoder and scorer pair must do, and the arithmetic that we wrote by hand."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tfmd as package
from tfmd import Document
from tfmd.detection.candidates import find_mentions
from tfmd.detection.decoding import Selection
from tfmd.detection.features import TrainingBatches
from tfmd.detection.network import build_network
from tfmd.features.inputs import Featurizer
from tfmd.features.rows import make_rows
from tfmd.features.word_vectors import WordVectors
from tfmd.formats import read_documents, write_documents
from tfmd.metrics.evaluation import Request
from tfmd.models.description import Description
from tfmd.models.identities import Embedder, WordVectorFile
from tfmd.nn.backend import tf
from tfmd.nn.lstm import BiLstm
from tfmd.nn.network import ScoringFunction, values_of
from tfmd.nn.optimisation import Optimisation
from tfmd.nn.parts import Randomness
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import load_network, open_runner
from tfmd.runtime.stored import find_model
from tfmd.settings.experiments import load_experiment
from tfmd.workflows.evaluation import evaluate
from tfmd.workflows.training import train_task

# A softmax ignores what is added to all its inputs alike.
WITHOUT_EFFECT = ("attention.self.key.bias", "scorer/attention/bias")


@pytest.mark.parametrize(
    ("encoder", "scorer", "labels"),
    [
        ("bilstm", "biaffine", "false"),
        ("bilstm", "ffnn", "true"),
        ("bert", "biaffine", "true"),
        ("bert", "ffnn", "false"),
    ],
)
def test_every_pair(workspace, tiny_bert, tiny_elmo, encoder, scorer, labels):
    documents = read_documents("train.jsonlines")[:1]
    write_documents(documents, "one.jsonlines")
    overrides = (
        f"encoder={encoder} scorer={scorer} use_labels={labels} bert_model={tiny_bert} "
        f"embedder={tiny_elmo} head_embeddings=vectors.txt char_embedding_size=4 filter_size=3 "
        "contextualization_layers=2 model_heads=true feature_size=4 ffnn_size=32 max_step=250 "
        "eval_frequency=250 learning_rate=0.01 dropout_rate=0.01 lexical_dropout_rate=0.01 "
        "lstm_dropout_rate=0.01 bert_dropout_rate=0.01 train_path=one.jsonlines "
        "eval_path=one.jsonlines test_path=one.jsonlines"
    )
    experiment = load_experiment("tiny", overrides=overrides.split())
    description, best = train_task(experiment)
    assert best["dev"]["f1"] > 0.95, "it fits a tiny corpus"

    evaluation = evaluate(experiment, Request())
    assert evaluation.report["f1"] == best["dev"]["f1"], "it reloads"

    detector = package.load(experiment.folder, embedder=str(tiny_elmo))
    live, cached = detector(documents[0]).mentions, evaluation.predictions[0].mentions
    assert [(m.span, m.label) for m in live] == [(m.span, m.label) for m in cached], "it predicts"

    model = find_model(experiment, RunOptions.of(experiment.settings))
    network, runner = load_network(model), open_runner(model)
    featurizer, contextual = runner.featurizer, runner.vectors_for(documents)
    batch = next(TrainingBatches(documents, description, featurizer, contextual).starting_at(0))
    with tf.GradientTape() as tape:
        loss = network.summed_loss(batch, training=True)
    for name, gradient in tape.gradient(loss, network.named_weights()).items():
        assert np.any(tf.convert_to_tensor(gradient)) or name.endswith(WITHOUT_EFFECT), name
    unnamed = {w.ref() for w in network.trainable_weights} - {
        w.ref() for w in network.named_weights().values()
    }
    assert all("pooler" in weight.deref().name for weight in unnamed), "every weight is stored"

    def scores(function, maker, rows):
        made = maker.batch(rows, contextual)
        return function(made.inputs)[: len(rows)][made.candidates]

    rows = make_rows(documents, 300)
    plain = ScoringFunction(network, xla=False)
    together = scores(plain, featurizer, rows)
    alone = np.concatenate([scores(plain, featurizer, [row]) for row in rows])
    np.testing.assert_allclose(alone, together, rtol=1e-4, atol=1e-3)
    assert plain.function.experimental_get_tracing_count() == 1

    names = ("context_vectors", "head_vectors")
    tables = {n: WordVectors(Path("vectors.txt")) for n in names if getattr(description, n)}
    bucketed = Featurizer(description, tables, bucketed=True)
    compiled = scores(ScoringFunction(network, xla=True), bucketed, rows)
    np.testing.assert_allclose(compiled, together, rtol=1e-4, atol=1e-3)
    padded = next(TrainingBatches(documents, description, bucketed, contextual).starting_at(0))
    # Without dropout, a plain gradient step must move every weight as it does without XLA.
    still = dict.fromkeys((key for key in vars(model.description.settings) if "dropout" in key), 0)
    sgd = replace(experiment.settings, optimizer="sgd", learning_rate=1.0, **still)
    before, moves = values_of(network.named_weights()), []
    for xla, inputs in ((True, padded), (False, batch)):
        fresh = load_network(model.with_settings(sgd))
        wrong = np.where(inputs["targets"] > 0, 0, inputs["targets"])  # for a large gradient
        Optimisation(fresh, sgd, xla).step(inputs | {"targets": wrong}, 1.0)
        moves.append({n: v - before[n] for n, v in values_of(fresh.named_weights()).items()})
    for name, move in moves[0].items():
        assert np.any(move) or name.endswith(WITHOUT_EFFECT), name
        np.testing.assert_allclose(move, moves[1][name], rtol=0.01, atol=1e-5, err_msg=name)

    odd = [
        Document("empty", []),
        Document("short", [[], ["Go"]]),
        Document("long", [["the", "cat", "and"] * 120 + ["x" * 5000, "\u200b", "", "[SEP]"]]),
    ]
    found = list(find_mentions(runner, odd, Selection("high_recall", 0.4)))
    assert [len(document.mentions) for document in found] == [0, 0, 145]


@pytest.mark.parametrize(("name", "millions"), [("biaffine_conll", 3.4), ("lee_conll", 4.0)])
def test_table_4s_parameter_counts(name, millions):
    description = Description(
        load_experiment(name).settings, embedder=Embedder.unidentified_elmo(1024, 3)
    )
    if name == "lee_conll":
        glove = WordVectorFile("GloVe", "", "", 300)
        characters = [chr(code) for code in range(33, 147)]
        description = replace(
            description, context_vectors=glove, head_vectors=glove, characters=characters
        )
    weights = values_of(build_network(description).named_weights())
    assert round(sum(value.size for value in weights.values()) / 1e6, 1) == millions


def test_the_lstm_and_its_gradient_equal_a_plain_loop_under_autodiff(monkeypatch):
    rng = np.random.default_rng(0)
    size, lengths = 3, [4, 1, 3]
    lstm = BiLstm("lstm", Randomness(0), 5, size, rate=0.5)
    mask = tf.constant(rng.integers(0, 2, (2, 3, size)) * 2, tf.float32)
    monkeypatch.setattr(lstm.random, "mask", lambda *_: mask)
    x = tf.Variable(rng.normal(size=(3, 4, 5)).astype(np.float32))
    weighting = rng.normal(size=(3, 4, 2 * size)).astype(np.float32)
    weighting *= (np.arange(4) < np.array(lengths)[:, None])[..., None]

    def plain():
        total = 0
        for row, length in enumerate(lengths):
            for way in range(2):
                gates = slice(way * 3 * size, (way + 1) * 3 * size)
                kernel = tf.concat([lstm.input_kernel[:, gates], lstm.recurrent_kernel[way]], 0)
                c, h = lstm.initial_cell[way], lstm.initial_hidden[way]
                for t in reversed(range(length)) if way else range(length):
                    seen = tf.concat([x[row, t], h * mask[way, row]], 0)
                    i, j, o = tf.split(tf.tensordot(seen, kernel, 1) + lstm.bias[gates], 3)
                    c = (1 - tf.sigmoid(i)) * c + tf.sigmoid(i) * tf.tanh(j)
                    h = tf.tanh(c) * tf.sigmoid(o)
                    total += tf.reduce_sum(h * weighting[row, t, way * size : (way + 1) * size])
        return total

    def ours():
        return tf.reduce_sum(lstm(x * 1, tf.constant(lengths), training=True) * weighting)

    results = []
    for total_of in (plain, ours):
        with tf.GradientTape() as tape:
            total = total_of()
        results.append([total, *tape.gradient(total, [x, *lstm.named_weights().values()])])
    for wanted, found in zip(*results, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)
