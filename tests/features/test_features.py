from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import PIECES

from tfmd import Document, Mention, TfmdError
from tfmd.detection.features import count_unreachable
from tfmd.detection.settings import DetectionSettings
from tfmd.features import word_vectors
from tfmd.features.batching import by_document, by_length
from tfmd.features.inputs import bucket
from tfmd.features.rows import all_spans, candidate_mask, make_rows
from tfmd.features.word_vectors import WordVectors
from tfmd.features.wordpieces import Wordpieces
from tfmd.models.identities import WordpieceVocabulary

WORDPIECES = Wordpieces(WordpieceVocabulary(PIECES, lowercase=False))


@given(st.lists(st.integers(0, 40), max_size=3), st.integers(4, 17))
def test_windows_score_each_span_at_most_once_and_every_narrow_one(lengths, window):
    document = Document("a", [["w"] * length for length in lengths])
    scored = Counter()
    for row in make_rows([document], window):
        spans = all_spans(window, 0)
        own = (spans[candidate_mask([row], spans)[0]] + row.offset).tolist()
        assert all(row.holds(*span) for span in own)
        scored.update(map(tuple, own))
    inside = {
        (offset + a, offset + b): length <= window or b - a < window // 2
        for offset, length in zip(document.sentence_starts, lengths, strict=True)
        for a in range(length)
        for b in range(a, length)
    }
    assert set(scored.values()) <= {1}
    assert {span for span, promised in inside.items() if promised} <= set(scored) <= set(inside)


def test_gold_that_cannot_be_a_candidate_is_counted():
    mentions = [Mention(0, 2), Mention(0, 3), Mention(3, 4)]
    document = Document("a", [["w"] * 4, ["w"]]).with_mentions(mentions)
    assert count_unreachable([document], DetectionSettings()) == 1
    assert count_unreachable([document], DetectionSettings(max_span_width=3)) == 2


@given(st.lists(st.integers(1, 30), min_size=1), st.integers(0, 99))
def test_length_batches_hold_every_row_once_within_the_budget(lengths, seed):
    rows = make_rows([Document("a", [["w"] * length for length in lengths])], 300)
    batches = by_length(rows, lengths, 25, np.random.default_rng(seed))
    assert Counter(row for batch in batches for row in batch) == Counter(rows)
    assert all(len(b) == 1 or len(b) * max(len(r.tokens) for r in b) <= 25 for b in batches)
    assert len(batches) == len(by_length(rows, lengths, 25))


def test_document_batches_are_a_random_run_of_each_documents_sentences():
    rows = make_rows([Document("a", [["w"]] * 5), Document("b", [["w"]] * 2)], 300)
    seen = {
        tuple((row.document, row.sentence) for row in batch)
        for seed in range(30)
        for batch in by_document(rows, 4, np.random.default_rng(seed))
    }
    runs = [(0, range(4)), (0, range(1, 5)), (1, range(2))]
    assert seen == {tuple((d, s) for s in sentences) for d, sentences in runs}


def test_buckets_are_few_and_tight():
    assert all(size <= bucket(size) <= max(8, 1.5 * size) for size in range(1, 3000))
    assert len({bucket(size) for size in range(1, 301)}) == 12


def test_words_without_wordpieces_keep_their_place_and_control_tokens_are_text():
    pieces = WORDPIECES.split(["The", "\u200b", "\u00ad", " ", "", "x" * 5000, "[SEP]", "her"])
    spelt = [[PIECES[piece] for piece in token] for token in pieces]
    assert spelt == [["The"], *[["[UNK]"]] * 5, ["[", "S", "##E", "##P", "]"], ["her"]]


@given(
    st.lists(st.lists(st.integers(1, 9), min_size=1), min_size=1, max_size=3), st.integers(6, 20)
)
def test_every_piece_is_found_in_its_window(texts, limit):
    numbers = iter(range(1000, 10**6))
    texts = [[[next(numbers) for _ in range(size)] for size in text] for text in texts]
    packed = WORDPIECES.pack(texts, limit)
    assert packed.ids.shape[1] <= limit
    flat = packed.ids.reshape(-1)
    for index, text in enumerate(texts):
        assert flat[packed.first_pieces(index)].tolist() == [token[0] for token in text]
        means = packed.token_means(index, flat[:, None].astype(np.float32))
        assert means[:, 0].tolist() == [np.mean(token) for token in text]
        for how, pool in {"mean": np.mean, "first": lambda pieces: pieces[0], "max": max}.items():
            pooled = packed.pooled(index, np.sin(flat[:, None], dtype=np.float32), how)
            wanted = [pool(np.sin(token)) for token in text]
            np.testing.assert_allclose(pooled[:, 0], wanted, atol=1e-5)


VECTORS = "cat 0.1 0.2\n.\u00a0.\u00a0. 0.3 0.4\n. 0.5 0.6\nat home 0.7 0.8\n"


@pytest.mark.parametrize(
    "text", [VECTORS, "4 2\n" + VECTORS, "\ufeff" + VECTORS.replace("\n", " \r\n")]
)
def test_vector_files_with_odd_words_and_headers(text):
    Path("v.txt").write_bytes(text.encode())
    table = WordVectors(Path("v.txt"))
    assert (len(table), table.size) == (4, 2)
    found = [table.get(word) for word in ("cat", ".", "at home")]
    np.testing.assert_allclose(found, [[0.1, 0.2], [0.5, 0.6], [0.7, 0.8]], rtol=1e-6)
    np.testing.assert_allclose(table.unit_vector(".\u00a0.\u00a0."), [0.6, 0.8], rtol=1e-6)
    assert table.unit_vector("dog").tolist() == [0, 0]


def test_a_short_line_is_reported_with_its_number():
    Path("v.txt").write_text(VECTORS + "dog 0.1\n", "utf-8")
    with pytest.raises(TfmdError, match="v.txt:5: expected a word and 2 numbers"):
        WordVectors(Path("v.txt"))


def test_vectors_are_parsed_once_and_again_when_the_file_changes(monkeypatch):
    path = Path("v.txt")
    path.write_text(VECTORS, "utf-8")
    first = WordVectors(path)
    with monkeypatch.context() as patch:
        patch.delattr(word_vectors, "_Parser")
        assert WordVectors(path).fingerprint == first.fingerprint
    path.write_text("dog 1 0\n")
    second = WordVectors(path)
    assert (second.get("cat"), second.get("dog").tolist()) == (None, [1, 0])
    assert second.fingerprint != first.fingerprint
