"""Random documents go to every format that is also read. What does not come back is in a note."""

import logging
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import SAVED_AS, annotated, story, written

from tfmd.document.offsets import letters_of
from tfmd.formats import READERS, WRITERS, read_documents, write_documents
from tfmd.formats.texts.text import from_text

FOR_PEOPLE = {"text", "html", "csv", "tsv", "parquet"}  # they read other things than they write
FORMATS = sorted(READERS.keys() & WRITERS.keys() - FOR_PEOPLE)
WORDS = ["Ada", "she", "🦊", "👩‍🌾", "Zoë", "小明", "10", "#", "_", '"', "(", "|", ".", "?"]
PIECES = st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", " ", "", "\n", "\r\n\r\n", "\t"]))
TEXTS = st.lists(PIECES.map("".join), max_size=8).map("".join)
BARE = st.builds(from_text, TEXTS, st.sampled_from(["a_0", "a_0", "b_1", "c/d e"]))


def place(document, span):
    """By letters, which every tokenisation shares."""
    tokens = document.tokens
    return tuple(len(letters_of("".join(tokens[:edge]))) for edge in (span[0], span[1] + 1))


# What is compared, and the words by which a note may say that it was lost.
ASPECTS = {
    "letters": (lambda d: letters_of("".join(d.tokens)), []),
    "mentions": (lambda d: sorted(place(d, m.span) for m in d.mentions), []),
    "labels": (lambda d: {place(d, m.span): m.label for m in d.mentions}, ["labels"]),
    "chains": (lambda d: sorted(sorted(place(d, s) for s in c) for c in d.chains), ["chains"]),
    "text": (lambda d: d.text, ["spacing and offsets", "white space"]),
    "key": (lambda d: d.doc_key, ["document keys", "renamed"]),
}


@pytest.mark.parametrize("format", FORMATS)
@given(documents=st.lists(annotated(BARE), min_size=1, max_size=3))
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_what_a_format_holds_comes_back_and_the_rest_is_noted(format, caplog, documents):
    shutil.rmtree("out", ignore_errors=True)
    caplog.clear()
    is_one_each = WRITERS[format].one_document
    path = "out/" if is_one_each else f"out/file{WRITERS[format].ending}"
    write_documents(documents, path, format)
    note = " ".join(r.message for r in caplog.records if r.levelno >= logging.WARNING)
    back = read_documents(path, format, strict=True)
    if "documents without tokens" in note:
        documents = [document for document in documents if document.token_count]
    for name, (aspect, excuses) in ASPECTS.items():
        before, after = ([repr(aspect(d)) for d in side] for side in (documents, back))
        is_equal = sorted(before) == sorted(after) if is_one_each else before == after
        assert is_equal or any(excuse in note for excuse in excuses), name


@pytest.mark.parametrize("way", sorted(SAVED_AS.keys() - {"plain", "spaces for tabs"}))
@pytest.mark.parametrize("format", FORMATS)
def test_each_format_reads_the_same_however_it_was_saved(format, way):
    path = written([story()], format)
    expected = read_documents(path)
    assert len(expected[0].mentions) == 5
    path.write_bytes(SAVED_AS[way](path.read_text("utf-8")))
    assert read_documents(path) == expected
