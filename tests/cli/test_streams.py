"""Standard streams that are closed, full, or a terminal."""

import io
import logging
import subprocess
import sys
from pathlib import Path

import pytest
from samples import Terminal

import tfmd as package
from tfmd import Document, Mention, TfmdError
from tfmd.cli import main
from tfmd.formats import read_documents, write_documents
from tfmd.io.progress import progress_bar

ESCAPES, SHOWN = "\x1b[2J\x9b\u202e", r"\x1b[2J\x9b\u202e"
DOCUMENT = Document("a", [["Zoë", f"ran{ESCAPES}"]]).with_mentions([Mention(0, 1, label=ESCAPES)])


def is_harmless(text):
    return not set(text) & set("\x1b\x9b\u202e")


@pytest.fixture(autouse=True)
def annotated(own_folder):
    write_documents([DOCUMENT], "a.jsonlines")


@pytest.mark.parametrize("format", ["csv", "conll", "conllu", "iob", "brat", "webanno", "html"])
def test_no_format_gives_orders_to_a_terminal(monkeypatch, format):
    terminal = io.TextIOWrapper(Terminal(), "utf-8")
    monkeypatch.setattr(sys, "stdout", terminal)
    assert main(["convert", "a.jsonlines", "--to", format]) == 0
    shown = terminal.buffer.getvalue().decode()
    assert is_harmless(shown) and "\\r" not in shown[:200] and "Zo" in shown
    assert sys.stdout is terminal and not terminal.closed


def test_marked_text_keeps_its_own_colours(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Terminal(), "utf-8"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert main(["convert", "a.jsonlines", "--to", "text"]) == 0
    shown = sys.stdout.buffer.getvalue().decode()
    assert "\x1b[36m[" in shown and SHOWN in shown


def test_a_pipe_gets_the_text_as_it_is(tfmd):
    assert f"ran{ESCAPES}" in tfmd("convert", "a.jsonlines", "--to", "csv").out


def test_errors_notices_tables_and_progress_are_escaped(tfmd, capsys):
    assert f"{SHOWN}\\nb: no such" in tfmd("convert", f"{ESCAPES}\nb").error
    assert str(TfmdError(ESCAPES)) == SHOWN
    Path(f"{ESCAPES}.jsonlines").touch()
    notice = tfmd("convert", f"{ESCAPES}.jsonlines", "a.jsonlines").err
    table = tfmd("score", "a.jsonlines", "a.jsonlines", "--labels").out
    assert len({len(line) for line in table.splitlines()[:4]}) == 1
    with pytest.raises(SystemExit):
        main(["models", ESCAPES])
    usage = capsys.readouterr().err
    list(progress_bar([1], ESCAPES))
    for said in (notice, table, usage, capsys.readouterr().err):
        assert SHOWN in said and is_harmless(said)


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ("convert a.jsonlines >&-", "standard output: is closed"),
        ("models >&-", "standard output: is closed"),
        ("convert - <&-", "standard input: is closed"),
        ("models >/dev/full", "No space left"),
        ("convert missing 2>&-", ""),
    ],
)
def test_a_stream_that_cannot_be_used_is_one_error(command, refusal):
    command = f"'{sys.executable}' -m tfmd {command}"
    result = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert refusal in result.stderr and result.stderr.count("\n") == bool(refusal)


def test_a_file_is_written_with_every_stream_closed():
    command = f"'{sys.executable}' -m tfmd predict --text 'Ada ran.' -o b <&- >&- 2>&-"
    subprocess.run(command, shell=True, check=True)
    assert read_documents("b")[0].mentions[0].text == "Ada"


def test_python_needs_no_standard_error(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert list(progress_bar(package.load().pipe(["Ada ran."])))[0].mentions


def test_notices_in_python_are_escaped_and_shown_once(monkeypatch, capsys):
    log = logging.getLogger("tfmd.formats")
    with monkeypatch.context() as patch:
        patch.setattr(logging.root, "handlers", [])
        log.warning("%s: 100%%", ESCAPES)
        assert capsys.readouterr().err == f"{SHOWN}: 100%\n"
        logging.root.addHandler(logging.StreamHandler())
        log.warning("the program's own")
        assert capsys.readouterr().err == "the program's own\n"
