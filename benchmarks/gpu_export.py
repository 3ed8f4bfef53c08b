"""Writes detectors' scoring functions as XLA programs, for benchmarks/gpu_run.py to run on a GPU.

python benchmarks/gpu_export.py biaffine_conll lee_conll bert_conll -o FOLDER

Each gets one batch of its dev set, its trained weights, and the logits that the CPU gives.
"""

import argparse
from pathlib import Path

import numpy as np

from tfmd.corpora.reading import read_corpus
from tfmd.features.rows import make_rows
from tfmd.nn.backend import tf
from tfmd.nn.network import ScoringFunction
from tfmd.nn.settings import WORD_EMBEDDINGS
from tfmd.runtime.contextual import contextual_vectors
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import load_network, make_featurizer
from tfmd.runtime.stored import find_model
from tfmd.settings.experiments import load_experiment

ROWS, LENGTHS = 32, range(25, 33)


def export(name: str, folder: Path) -> None:
    experiment = load_experiment(name)
    model = find_model(experiment, RunOptions.of(experiment.settings))
    description, network = model.description, load_network(model)
    documents = read_corpus(experiment.settings.eval_path, "eval_path").documents
    rows = make_rows(
        documents, description.settings.max_sentence_tokens, description.settings.window_tokens
    )
    rows = [row for row in rows if len(row.tokens) in LENGTHS][:ROWS]
    vectors = contextual_vectors(description, model.options)(documents)
    batch = make_featurizer(description, model.options, bucketed=True).batch(rows, vectors)
    logits = ScoringFunction(network, xla=False)(batch.inputs)
    if description.bert:
        embeddings = network.named_weights()[WORD_EMBEDDINGS]
        is_read = np.isin(np.arange(embeddings.shape[0]), batch.inputs["piece_ids"])
        embeddings.assign(embeddings * is_read[:, None])  # zeros make the file small
    function = ScoringFunction(network, xla=True).function
    inputs = {key: tf.constant(value) for key, value in batch.inputs.items()}
    program = function.experimental_get_compiler_ir(inputs)(stage="stablehlo")
    by_handle = {id(weight.handle): weight for weight in network.weights}
    captured = [by_handle.get(id(c), c) for c in function.get_concrete_function().captured_inputs]
    arguments = [value.numpy() for value in (*tf.nest.flatten(inputs), *captured)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.mlir").write_text(program)
    words = sum(len(row.tokens) for row in rows)
    np.savez_compressed(
        folder / f"{name}.npz", *arguments, logits=logits, candidates=batch.candidates, words=words
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    for experiment_name in options.experiments:
        export(experiment_name, options.output)
