"""A detector that reads several sentences at once, and learns the links among them."""

import math
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pytest

import tfmd as package
from tfmd import Document
from tfmd.detection.links.arrays import LINK_CODES, LinkSource, link_arrays
from tfmd.features.rows import all_spans, candidate_mask, make_rows
from tfmd.formats import read_documents, write_documents
from tfmd.models.folder import CHECKPOINT, WEIGHTS, read_arrays

CALM = dict.fromkeys(("lexical_dropout_rate", "bert_dropout_rate", "dropout_rate"), 0)


def scored_spans(rows):
    spans = all_spans(max(len(row.tokens) for row in rows), 0)
    pairs = zip(rows, candidate_mask(rows, spans), strict=True)
    return [(r.document, *(span + r.offset)) for r, mask in pairs for span in spans[mask]]


@pytest.mark.parametrize("seed", range(5))
def test_windows_score_the_spans_that_sentences_do_and_hold_each_token_once(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0, 1, 3, 5, 8, 23], (3, 12)).tolist()
    documents = [Document("d", [[f"{n}"] * k for n, k in enumerate(own)]) for own in lengths]
    rows = make_rows(documents, 10, 16)
    assert scored_spans(rows) == scored_spans(make_rows(documents, 10))
    assert len(rows) < len(make_rows(documents, 10)) and max(len(r.tokens) for r in rows) <= 20
    for number, document in enumerate(documents):
        own = [row for row in rows if row.document == number]
        assert [t for row in own for t in row.tokens[row.owned_tokens]] == document.tokens
        assert [r.tokens for r in own] == [r.tokens for r in make_rows([document], 10, 16)]
        held = {(number, a, b) for r in own for a, b in all_spans(200, 10) if r.holds(a, b)}
        assert held == set(scored_spans(own))


def test_the_loss_on_links_is_that_of_each_source_within_each_row():
    from tfmd.nn.parts import Randomness
    from tfmd.nn.window_links import WindowLinks

    rows = make_rows([Document("d", [["a"] * 3] * 4)], 10, 6)
    gold = [(0, 0, 1, 1, 100), (2, 2, 2, 2, 100), (4, 4, 1, 1, 100), (7, 7, 1, 1, 100)]
    taught = [(0, 1, 1, 0, 100), (1, 1, 2, 0, 100), (3, 3, 1, 1, 100)]
    taught += [(5, 5, 1, 1, 60), (5, 5, 1, 2, 30), (5, 5, 1, 0, 10)]
    batch = link_arrays(rows, [[LinkSource(np.array(gold), 1), LinkSource(np.array(taught), 0.5)]])
    tokens = np.random.default_rng(0).normal(size=(2, 6, 4)).astype(np.float32)
    # At its start, it gives each candidate in the row, and none of them, the same probability.
    wanted = math.log(2 * 3) + 0.5 * (math.log(2 * 3) + 0.6 * math.log(2) + 0.4 * math.log(4))
    loss = WindowLinks(Randomness(0), 4, LINK_CODES).summed_loss(tokens, batch)
    assert float(loss) == pytest.approx(wanted)


@pytest.mark.usefixtures("workspace")
def test_a_student_reads_past_the_full_stop_and_learns_links(tfmd, tiny_bert):
    first, second, *_ = documents = read_documents("train.jsonlines")
    write_documents([Document("bare", second.sentences)], "bare")
    write_documents([first], "chained")
    tfmd.must("label", "train.jsonlines", "bare", "--model", "english-2", "--chains", "-o", "own")
    tfmd.must("train", "tiny", encoder="bert", bert_model=tiny_bert, max_step=1, log_root="first")
    chosen = CALM | {"encoder": "bert", "start_from": "first/tiny", "window_tokens": 40}
    write_documents([Document("plain", second.sentences[::-1])], "plain")
    tfmd.must("label", "plain", "--model", "english-1", "-o", "more")
    chosen |= {"teacher": "own", "unlabelled_paths": "[bare, plain]", "chain_paths": "chained"}
    chosen |= {"link_weight": 1, "max_step": 60, "eval_frequency": 60, "batching": "length"}
    assert "'plain' has no labels" in tfmd("train", "tiny", **chosen).error
    said = tfmd.must("train", "tiny", **chosen, more_labels="more").err
    assert "with the chains of chained" in said and "and english-1" in said
    assert not [name for name in read_arrays(Path("logs/tiny", WEIGHTS)) if "links" in name]
    assert read_arrays(Path("logs/tiny", CHECKPOINT))["weights/links/query/kernel"].any()

    detector = package.load("logs/tiny", ratio=3)

    def scores(document):
        return {mention.span: mention.score for mention in document.mentions}

    together = list(detector.pipe(documents))
    assert scores(detector(second)) == pytest.approx(scores(together[1]), abs=1e-5)
    alone, in_context = scores(detector(first.sentences[:1])), scores(together[0])
    assert max(abs(alone[span] - in_context[span]) for span in alone.keys() & in_context) > 1e-3
    bounds = list(pairwise(accumulate(map(len, first.sentences), initial=0)))
    assert all(any(a <= start <= end < b for a, b in bounds) for start, end in in_context)


@pytest.mark.usefixtures("workspace")
def test_later_stages_can_read_the_frozen_embedder_itself(tfmd, tiny_bert):
    from tfmd.runtime.embedders import identify, load_embedder

    class Keeping(package.Stage):
        wants_token_vectors = True

        def pipe(self, documents):
            for document in documents:
                kept.append(self.token_vectors(document))
                yield document

    kept, document = [], read_documents("train.jsonlines")[0]
    tfmd.must("train", "tiny", embedder=tiny_bert, share_embedder="true", max_step=1)
    package.load("logs/tiny").then(Keeping())(document)
    wanted = np.concatenate(load_embedder(identify(str(tiny_bert)))([document])[0])
    np.testing.assert_allclose(kept[0], wanted.reshape(len(wanted), -1), atol=0.01)
