import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfmd import Document, Mention
from tfmd.formats import write_documents
from tfmd.metrics.breakdown import nesting_depths


def document(*mentions, key="a", clusters=(), length=9):
    found = [Mention(start, end, label=label) for start, end, label in mentions]
    return Document(key, [["w"] * length], clusters=list(clusters)).with_mentions(found)


@pytest.fixture
def score(tfmd):
    def run(gold, predicted, *flags):
        write_documents(gold, "gold")
        write_documents(predicted, "predicted")
        return tfmd("score", "gold", "predicted", "--json", *flags)

    return run


GOLD = document((0, 4, "x"), (1, 1, "x"), (1, 1, "y"), (6, 7, "y"), clusters=[[(0, 4), (6, 7)]])
PREDICTED = document((0, 4, "y"), (1, 1, "x"), (2, 2, "x"), (8, 8, "x"))


def test_spans_are_scored_once_whatever_their_labels(score):
    report = score([GOLD], [PREDICTED]).json
    assert (report["gold"], report["predicted"], report["correct"]) == (3, 4, 2)
    assert (report["recall"], report["precision"], report["f1"]) == (2 / 3, 1 / 2, 4 / 7)


def test_labels_get_a_row_each(score):
    report = score([GOLD], [PREDICTED], "--labels").json
    assert (report["gold"], report["correct"], report["spans"]["correct"]) == (4, 1, 2)
    assert (report["labels"]["x"]["precision"], report["labels"]["y"]["f1"]) == (1 / 3, 0)


def test_singletons_leave_the_gold_side_only(score):
    report = score([GOLD], [PREDICTED], "--no-singletons").json
    assert (report["gold"], report["predicted"], report["correct"]) == (2, 4, 1)


def test_recall_by_width_and_depth(score):
    bands = score([GOLD], [PREDICTED], "--breakdown").json["breakdown"]
    recalls = {axis: {k: row["recall"] for k, row in rows.items()} for axis, rows in bands.items()}
    assert recalls == {"width": {"1": 1, "2": 0, "4-5": 1}, "depth": {"0": 0.5, "1": 1}}


@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 8)).map(lambda s: tuple(sorted(s)))))
def test_nesting_depth_equals_brute_force(spans):
    depths = {(a, b): sum(c <= a and b <= d for c, d in spans) - 1 for a, b in spans}
    assert nesting_depths(spans) == depths


@pytest.mark.parametrize("sides", [(GOLD, document()), (document(), GOLD), (document(),) * 2])
def test_nothing_to_count_scores_zero(score, sides):
    report = score([sides[0]], [sides[1]]).json
    assert report["recall"] == report["precision"] == report["f1"] == 0


def test_documents_are_matched_by_key_and_never_scored_in_part(score):
    other = document((0, 0, "x"), key="b")
    assert score([GOLD, other], [other, GOLD]).json["f1"] == 1
    assert "predicted: lacks 'b'" in score([GOLD, other], [GOLD]).error
    assert "gold: lacks 'b'" in score([GOLD], [GOLD, other]).error
    assert "has 8 tokens, but 9" in score([GOLD], [document(length=8)]).error


def test_output_piped_into_head_ends_quietly():
    write_documents([GOLD] * 2000, "many")
    command = f"'{sys.executable}' -m tfmd convert many --to jsonlines | head -n 1"
    result = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (result.stdout.count("\n"), result.stderr) == (1, "")


def test_other_tokens_are_matched_by_character(score):
    def tokenised(text, *spans):
        return Document("a", [text.split()]).with_mentions(Mention(*span) for span in spans)

    gold = tokenised("Zoë 's anti - war film", (0, 1), (0, 5), (4, 4))
    predicted = tokenised("Zoe\u0308's anti-war fi lm", (0, 0), (0, 3), (1, 1), (2, 2))
    report = score([gold], [predicted]).json
    assert (report["gold"], report["predicted"], report["correct"]) == (3, 4, 2)
    assert "predict on the gold file" in score([gold], [tokenised("Another text")]).error
