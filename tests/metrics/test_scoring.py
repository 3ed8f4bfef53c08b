import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EXPORTED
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


def worded(key, text, *spans):
    return Document(key, [text.split()]).with_mentions(Mention(*span) for span in spans)


def test_common_documents_are_scored_and_the_others_counted(score, tfmd):
    one, two = worded("0", "Ada ran", (0, 0)), worded("1", "Bo fell", (0, 0))
    # The key `1` counts the documents of each file, and stands for two different texts.
    found = [worded("7", "Ada ran", (0, 0), (1, 1)), worded("1", "Cy sang"), worded("2", "Di")]
    outcome = score([one, two], found, "--common")
    report = outcome.json
    assert (report["documents"], report["left_out"]) == (1, {"gold": 1, "predicted": 2})
    assert (report["recall"], report["precision"]) == (1, 0.5)
    said = "Documents in common: 1. Left out: 1 of gold, 2 of predicted."
    assert said in outcome.err and said in tfmd("score", "gold", "predicted", "--common").out
    assert "--common" in tfmd("score", "gold", "predicted").error
    compared = tfmd("compare", "gold", "gold", "predicted", "--common", "--json").json
    assert (compared["a"], compared["b"]) == (1, pytest.approx(2 / 3))
    assert compared["left_out"] == {"gold": 1, "a": 1, "b": 2}
    assert "no document in common" in score([two], found, "--common").error


def test_what_the_scores_rest_on_is_said_beside_them(score, tfmd):
    outcome = score([GOLD], [document()])
    assert (outcome.json["gold_singletons"], outcome.json["repeated_gold_spans"]) == (1, 1)
    for said in (outcome.err, tfmd("score", "gold", "predicted").out):
        assert "no predicted mentions" in said and "spans that are repeated: 1" in said
    assert "Singletons are counted. Gold spans that are in no chain: 1" in said
    assert "Singletons are left out" in tfmd("score", "gold", "gold", "--no-singletons").out
    assert "no predictions in b" in tfmd("compare", "gold", "gold", "predicted").out
    twice = document((0, 0, None), (1, 1, None), clusters=[[(0, 0), (1, 1)], [(0, 0)]])
    assert score([twice], [twice]).json["repeated_gold_spans"] == 1
    assert "but gold has none" in tfmd("score", "gold", "gold").out
    assert score([PREDICTED], [PREDICTED]).err == ""


@pytest.mark.parametrize("target", ["gold.html", "predicted", "./link.html"])
def test_no_page_is_written_over_an_input(tfmd, target):
    for name in ("gold.html", "predicted"):
        write_documents([GOLD], name, "jsonlines")
    Path("link.html").symlink_to("gold.html")
    before = Path(target).read_bytes()
    flags = "--from", "jsonlines", "--html", target
    assert "is also an input" in tfmd("score", "gold.html", "predicted", *flags).error
    assert Path(target).read_bytes() == before


@pytest.mark.parametrize(
    "flags",
    [
        ["--output", "data/a.png", "--to", "jsonlines"],
        ["--plot", "data/a.png"],
        ["--output", "m/export.json"],
    ],
)
def test_evaluate_writes_over_neither_its_data_nor_its_model(tfmd, flags):
    write_documents([GOLD], "data/a.png", "jsonlines")
    shutil.copytree(EXPORTED, "m")
    assert "is also an input" in tfmd("evaluate", "m", "--data", "data/a.png", *flags).error
