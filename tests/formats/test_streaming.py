"""Documents are read and written one at a time, wherever a block or a pipe cuts the file."""

import gzip
import io
import json
import os
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from conftest import EXPORTED
from hypothesis import given
from hypothesis import strategies as st
from samples import FILES, SAVED_AS, parse, story

from tfmd import TfmdError
from tfmd.formats import read_documents, stream_documents, write_documents
from tfmd.formats.json_values import records
from tfmd.formats.source import Source
from tfmd.io.pauses import split_at_pauses

PLAIN = {name: text.replace("Zoë", "Zoe") for name, text in FILES.items()}
MANY = {
    "jsonlines": ("", PLAIN["jsonlines"]),
    "array": ("[", PLAIN["jsonlines"].strip() + ","),
    "conll": ("", PLAIN["conll"]),
    "conllu": ("", PLAIN["conllu"]),
    "iob": ("", "-DOCSTART-\tO\tO\n\n" + PLAIN["iob"]),
    "genia": ("<set>\n", "<article><sentence>Zoe fed her fox</sentence></article>\n"),
    "csv": ("id,text\n", "1,Zoe fed her fox\n"),
    "labelstudio": ("[", '{"data": {"text": "Zoe fed her fox"}, "annotations": [{"result": []}]},'),
}


class Pipe(io.RawIOBase):
    """Gives these pieces, one for each read."""

    def __init__(self, pieces):
        self.pieces = iter(pieces)

    def read(self, size=-1):
        return next(self.pieces, b"")


def feed(monkeypatch, pieces):
    monkeypatch.setattr("sys.stdin", type("Input", (), {"buffer": Pipe(pieces), "closed": False}))


@pytest.mark.parametrize("format", MANY)
def test_a_document_comes_before_the_input_ends(monkeypatch, format):
    def pieces():
        opening, document = MANY[format]
        yield (opening + document).encode()
        yield from [document.encode()] * 2
        pytest.fail("it read further than it had to")

    feed(monkeypatch, pieces())
    assert [d.tokens for d in islice(stream_documents("-"), 2)] == [
        ["Zoe", "fed", "her", "fox"]
    ] * 2


@pytest.mark.parametrize("saved", ["plain", "CRLF", "CR", "byte order mark", "UTF-16", "gzip"])
@pytest.mark.parametrize("format", FILES)
def test_a_pipe_that_gives_a_byte_at_a_time_reads_like_a_file(monkeypatch, format, saved):
    data = SAVED_AS[saved](FILES[format])
    feed(monkeypatch, (bytes([byte]) for byte in data))
    assert read_documents("-") == parse(data, "stdin")


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(VALUES, max_size=3), st.integers(1, 9), st.sampled_from([None, 1]), st.booleans())
def test_json_is_read_as_the_json_module_reads_it(values, size, indent, as_array):
    objects = [{"a": value} for value in values]
    texts = [json.dumps(value, indent=indent) for value in ([objects] if as_array else objects)]
    text = "\n".join(texts)
    blocks = (text[at : at + size] for at in range(0, len(text), size))
    assert [value for _, value in records(Source("a", blocks))] == objects


def test_the_limits_are_on_a_document_and_not_on_the_file(monkeypatch):
    monkeypatch.setattr("tfmd.io.textfile._BLOCK_BYTES", 50)
    monkeypatch.setattr("tfmd.formats.source.MAX_RECORD_CHARACTERS", 100_000)
    monkeypatch.setattr("tfmd.formats.source.MAX_RECORD_LINES", 70_000)
    record = json.dumps({"sentences": [["a" * 99]]}) + "\n"
    assert len(parse(record * 2000)) == 2000
    for bomb in ('{"text": "' + "a" * 999_999, "\n" * 99_999, "id,text\n1," + "a" * 999_999):
        with pytest.raises(TfmdError, match="a.gz: a document in it is over the limit"):
            parse(gzip.compress(bomb.encode()), "a.gz")


@pytest.mark.parametrize("format", ["jsonlines", "conllu", "csv", "labelstudio", "prodigy", "text"])
def test_each_document_is_flushed_before_the_next_is_awaited(monkeypatch, format):
    sent = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BufferedWriter(sent)))

    def documents():
        for count in range(2):
            before = len(sent.getvalue())
            yield replace(story(), doc_key=str(count))
            assert b"Mira" in sent.getvalue()[before:]

    write_documents(documents(), "-", format)


def test_runs_end_when_the_source_pauses_and_keep_its_error():
    resume = threading.Event()

    def items():
        yield 1
        resume.wait()
        yield 2
        raise TfmdError("broken")

    runs = split_at_pauses(items())
    assert list(next(runs)) == [1]
    resume.set()
    assert list(next(runs)) == [2]
    with pytest.raises(TfmdError, match="broken"):
        [list(run) for run in runs]


@pytest.mark.parametrize(
    "lines", [('{"text": "Ada ran."}\n',) * 2, ("n,body\n1,Ada ran.\n", "2,Ada ran.\n")]
)
def test_predict_answers_each_line_of_an_open_pipe(lines):
    command = [sys.executable, "-m", "tfmd", "predict", "--model", EXPORTED]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        for line in lines:
            os.write(process.stdin.fileno(), line.encode())
            assert json.loads(process.stdout.readline())["text"] == "Ada ran."
        process.stdout.close()  # as head does, while the input stays open
        os.write(process.stdin.fileno(), lines[1].encode())
        assert process.wait() == 141 and "Error" not in process.stderr.read()
        watchdog.cancel()


def test_a_file_that_breaks_off_late_leaves_its_output_as_it_was(tfmd, monkeypatch):
    monkeypatch.setattr("tfmd.workflows.files._WORDS_CHECKED_FIRST", 1)
    Path("good").write_text(FILES["jsonlines"])
    Path("bad").write_text(FILES["jsonlines"] * 2 + "{")
    assert "1 of 2 files" in tfmd("convert", "bad", "good", "-o", "out/").error
    assert [path.name for path in Path("out").iterdir()] == ["good.jsonlines"]
    piped = tfmd("convert", "bad", "good")
    assert "1 of 2 files" in piped.error and "its first 2 documents are written" in piped.err
