"""What a Python caller passes to `load` and `pipe`, rightly or wrongly."""

import pickle
import sys
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import FIXTURES

import tfmd
from tfmd import Document, TfmdError
from tfmd.formats import write_documents

STORY = "Ada sold her bicycle in Leeds on Friday. She missed it."
TABLE = {"id": [7, 8], "text": ["Ada ran.", "She fell."]}


@pytest.fixture(scope="module")
def detector():
    return tfmd.load()


@pytest.mark.parametrize("types", [["person", "place"], "person, place"])
def test_types_only_leave_mentions_out(types):
    options = {"ratio": np.float32(0.5), "singletons": True}
    every = tfmd.load(**options)(STORY).mentions
    some = pickle.loads(pickle.dumps(tfmd.load(types=types, **options)))(STORY).mentions
    wanted = [m for m in every if m.label in ("person", "place")]
    assert some == wanted and 0 < len(some) < len(every)
    assert [m.singleton_probability for m in some] == [m.singleton_probability for m in wanted]


def test_lines_are_sentences():
    detector = pickle.loads(pickle.dumps(tfmd.load(lines=True)))
    assert detector("ada ran. she\nfell").sentences == [["ada", "ran", ".", "she"], ["fell"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"types": ["persn"]}, "no type 'persn'; did you mean 'person'"),
        ({"types": "PER"}, "did you mean 'person'"),
        ({"types": []}, "one or more names"),
        ({"types": 3}, "one or more names"),
        ({"types": [["person"]]}, "one or more names"),
        ({"model": FIXTURES / "downstream_version_1/logs/resolver", "types": "a"}, "no types"),
        ({"threshold": "0.5"}, "threshold cannot be '0.5'; give a number"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"ratio": True}, "ratio cannot be True"),
        ({"ratio": [0.4]}, "give a number"),
        ({"drop_singletons": "0.9"}, "give a number"),
        ({"mode": 3}, "mode cannot be 3"),
        ({"model": 3}, "model cannot be 3"),
        ({"model": b"english-1"}, "a name or a path"),
        ({"model": STORY * 20}, "a model's name or folder"),
        ({"model": "~nobody-at-all/model"}, "a model's name or folder"),
        ({"singletons": 0.9}, "singletons cannot be 0.9"),
        ({"embedder": 3}, "embedder cannot be 3"),
        ({"word_vectors": ["a"]}, "word_vectors cannot be"),
        ({"lines": "no"}, "True or False"),
        ({"given_mentions": "no"}, "True or False"),
        ({"threads": "2"}, "whole number"),
    ],
)
def test_a_wrong_argument_of_load_is_named(arguments, message):
    with pytest.raises(TfmdError, match=message):
        tfmd.load(**arguments)


def test_load_singletons_checks_its_arguments_too():
    with pytest.raises(TfmdError, match="model cannot be 3"):
        tfmd.load_singletons(3)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (pd.DataFrame(TABLE), "name a column"),
        (pa.table(TABLE), "name a column"),
        (TABLE, "name a column"),
        (None, "not None"),
        (3, "not 3"),
        (b"Ada ran.", "give a list"),
        (Document("a", [["Ada"]]), "give a list"),
        (Path("a.txt"), "read_documents"),
    ],
)
def test_pipe_refuses_at_the_call_what_holds_no_texts(detector, texts, message):
    with pytest.raises(TfmdError, match=message):
        detector.pipe(texts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pd.DataFrame(TABLE), "this DataFrame is no text; name a column"),
        (("Ada ran.", 7), "as_tuples=True"),
        (float("nan"), "fillna"),
        (pd.NA, "fillna"),
        (b"", "is no text"),
        (Document("a", ["Ada", "ran"]), "lists of tokens"),
    ],
)
def test_what_is_no_text_gets_its_remedy(detector, text, message):
    with pytest.raises(TfmdError, match=message):
        detector(text)


def test_contexts_come_back_with_their_documents_lazily(detector):
    context = {"id": 7}
    pairs = [("Ada ran.", context), ("", None), ([["She", "fell"]], "third")]
    found = list(detector.pipe(pairs, as_tuples=True))
    assert [d for d, _ in found] == list(detector.pipe(text for text, _ in pairs))
    assert [c for _, c in found] == [context, None, "third"] and found[0][1] is context
    endless = (([["\u200b"] * 500], number) for number in count())
    assert [c for _, c in islice(detector.pipe(endless, as_tuples=True), 3)] == [0, 1, 2]
    with pytest.raises(TfmdError, match="'Hi' is no .text, context. pair"):
        list(detector.pipe(["Hi"], as_tuples=True))
    with pytest.raises(TfmdError, match="progress cannot be True"):
        detector.pipe(["Hi"], True)


def test_a_table_of_mentions_is_the_csv_format(detector):
    documents = list(detector.pipe([STORY, "", "She fell."]))
    write_documents(documents, "found.csv", "csv", quiet=True)
    table = tfmd.to_pandas(iter(documents))
    written = pd.read_csv("found.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(table, written, check_dtype=False)
    assert list(tfmd.to_pandas(documents[0]).text) == [m.text for m in documents[0].mentions]
    nothing = tfmd.to_pandas([])
    assert list(nothing.columns) == list(table.columns) and nothing.score.dtype == float


def test_contexts_become_columns_and_keep_their_values(detector):
    large = 2**60 + 1
    pairs = [("Ada ran.", {"id": large, "text": "mine"}), ([["She", "fell"]], "other")]
    table = tfmd.to_pandas(detector.pipe(pairs, as_tuples=True))
    assert list(table.text) == ["Ada", "She"]
    assert (table.id[0], table.input_text[0], table.context[1]) == (large, "mine", "other")
    assert list(table.start_char.isna()) == [False, True]


@pytest.mark.parametrize("wrong", [None, STORY, [STORY], [(STORY, 1)]])
def test_a_table_is_made_of_documents_only(wrong):
    with pytest.raises(TfmdError, match="is no Document"):
        tfmd.to_pandas(wrong)


def test_a_table_without_pandas_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(TfmdError, match="tables"):
        tfmd.to_pandas([])


def test_the_spacy_component_takes_types():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("tfmd", config={"types": ["place"]})
    doc = nlp(STORY)
    assert [span.text for span in doc.spans["mentions"]] == ["Leeds"]
