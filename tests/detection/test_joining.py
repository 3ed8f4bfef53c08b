"""Two embedders in one detector, and several detectors scored as one."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from stand_ins import write_bert

import tfmd as package
from tfmd.detection.averaging import averaged
from tfmd.detection.decoding import Candidates
from tfmd.formats import read_documents
from tfmd.runtime.contextual import contextual_vectors
from tfmd.runtime.embedders import identify, load_embedder
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import find_model

pytestmark = pytest.mark.usefixtures("workspace")


def scores(document):
    return {mention.span: mention.score for mention in document.mentions}


def test_a_detector_reads_two_embedders_side_by_side(tfmd, tiny_bert, tmp_path):
    (tmp_path / "other").mkdir()
    other = write_bert(tmp_path / "other", seed=1)
    both = {"embedder": tiny_bert, "second_embedder": other, "max_step": 4}
    assert str(other) in tfmd.must("train", "tiny", **both).out
    document, description = read_documents("dev.jsonlines")[0], find_model("logs/tiny").description
    each = [load_embedder(identify(str(bert)))([document])[0][1] for bert in (tiny_bert, other)]
    for cache in (None, Path("elmo_cache.hdf5")):
        found = np.zeros((2, 32, 3), np.float32)
        vectors = contextual_vectors(description, RunOptions(cache=cache))
        vectors([document]).read(0, 1, 1, found)
        np.testing.assert_allclose(found, np.concatenate(each, axis=1)[1:3], atol=1e-4)

    tfmd.must("export", "logs/tiny", "-o", "exported")
    kept, exported = (
        package.load(model, ratio=0.3)(document) for model in ("logs/tiny", "exported")
    )
    assert scores(kept) and scores(exported) == pytest.approx(scores(kept), abs=1e-3)
    tfmd.must("label", "dev.jsonlines", "--model", "logs/tiny", "-o", "labels")
    write_bert(other, seed=2)
    assert "other embeddings" in tfmd("train", "tiny", **both).error
    assert "needs a BiLSTM with an embedder" in tfmd("train", "tiny", second_embedder=other).error


@pytest.mark.parametrize("labels", [1, 3])
def test_the_average_is_that_of_each_class_of_each_span(labels):
    rng, each, sums = np.random.default_rng(labels), [], defaultdict(lambda: np.zeros(labels))
    spans = np.array([(start, end) for start in range(6) for end in range(start, 6)], np.int32)
    for count in (21, 21, 12):
        own = rng.permutation(spans)[:count]
        classes = rng.dirichlet(np.full(1 + labels, 0.7), count)
        logits = np.log(classes[:, 1:].sum(axis=1) / classes[:, 0])
        by_label = np.log(classes[:, 1:]) + rng.normal(size=(count, 1))
        each.append(Candidates(6, *own.T, logits, by_label.argmax(axis=1), (), by_label))
        for span, probabilities in zip(own.tolist(), classes, strict=True):
            sums[tuple(span)] += probabilities[1:]
    mean = averaged(each)
    wanted = np.array([sums[span] for span in zip(mean.starts, mean.ends, strict=True)]) / 3
    assert len(wanted) == len(spans)
    np.testing.assert_allclose(mean.probabilities(np.arange(21)), wanted.sum(axis=1), atol=1e-6)
    assert mean.labels.tolist() == wanted.argmax(axis=1).tolist()


@pytest.mark.parametrize("use_labels", ["false", "true"])
def test_several_detectors_are_scored_as_one(tfmd, use_labels):
    def scored(root, **settings):
        flags = "--ratio", "3", "--output", "found.jsonlines", "--force"
        said = tfmd.must("evaluate", "tiny", *flags, log_root=root, **chosen, **settings).out
        return scores(read_documents("found.jsonlines")[0]), said

    chosen = {"use_labels": use_labels}
    for seed in (0, 1):
        tfmd.must("train", "tiny", **chosen, seed=seed, log_root=f"seed{seed}", max_step=4)
    (first, _), (second, _) = scored("seed0"), scored("seed1")
    mean, said = scored("seed0", averaged_with="seed1/tiny")
    shared = mean.keys() & first.keys() & second.keys()
    assert max(abs(first[span] - second[span]) for span in shared) > 0.01
    for span in shared:
        assert mean[span] == pytest.approx((first[span] + second[span]) / 2, abs=2e-4)
    assert "Mean with:  tiny (" in said
    error = tfmd("evaluate", "tiny", log_root="seed0", **chosen, averaged_with="english-2").error
    assert "has other labels" in error


def test_training_refuses_partners_before_it_trains_them(tfmd):
    with Path("experiments.conf").open("a") as config:
        config.write("\npartner = ${tiny}\n")
    assert "for scoring alone" in tfmd("train", "tiny", averaged_with="logs/partner").error
    assert not Path("logs/partner").exists()
