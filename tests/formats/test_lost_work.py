"""No run replaces a correction, passes an old result off as new, or leaves text lying about."""

import gzip
import signal
import stat
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import EXPORTED

from tfmd import Document, Mention, TfmdError
from tfmd.formats import WRITERS, read_documents, write_documents
from tfmd.io.storage import atomic_folder

MODEL = ("--model", EXPORTED, "--ratio", 1)
ADA = Document("a", [["Ada", "ran", "."]]).with_mentions([Mention(0, 0, label="person")])
CORRECTION = "T1\tperson 0 3\tAda\n"
MANY = sorted(name for name, writable in WRITERS.items() if not writable.one_document)


@pytest.fixture(autouse=True)
def texts(own_folder):
    Path("texts").mkdir()
    for name in ("a.txt", "texts/a.txt", "texts/b.txt"):
        Path(name).write_text("Ada ran.")


@pytest.mark.parametrize(("format", "name"), [("brat", "out/a.ann"), ("webanno", "out/a.tsv")])
def test_a_second_prediction_keeps_a_correction_and_writes_the_rest(tfmd, format, name):
    command, file = ("predict", "texts", "--to", format, "-o", "out/", *MODEL), Path(name)
    assert tfmd(*command).status == tfmd(*command).status == 0
    predicted = file.read_text()
    corrected = predicted.replace("person", "thing")
    assert corrected != predicted
    file.write_text(corrected)
    file.with_stem("b").unlink()
    refusal = tfmd(*command).error
    assert name in refusal and "--force" in refusal
    assert file.read_text() == corrected and file.with_stem("b").exists()
    assert tfmd(*command, "--force").status == 0
    assert file.read_text() == predicted


@pytest.mark.parametrize(
    "command",
    [
        "convert a.txt -o a.ann",
        "predict a.txt -o a.ann",
        "convert a.txt --to brat -o ./",
        "convert a.txt --to csv -o a.ann",
        "convert a.txt -o link.jsonlines",
        "convert texts/b.txt -o a.txt",
        "entities a.txt --to csv -o a.ann",
        "score gold.conll gold.conll --html a.ann",
        "evaluate --data gold.conll --to csv --output a.ann",
    ],
)
def test_no_command_replaces_a_brat_pair_unasked(tfmd, command):
    Path("a.ann").write_text(CORRECTION)
    Path("link.jsonlines").symlink_to("a.ann")
    write_documents([ADA], "gold.conll")
    words = [*command.split(), *MODEL * command.startswith(("predict", "evaluate"))]
    assert "--force" in tfmd(*words).error
    assert (Path("a.ann").read_text(), Path("a.txt").read_text()) == (CORRECTION, "Ada ran.")
    assert tfmd(*words, "--force").status == 0
    assert (Path("a.ann").read_text(), Path("a.txt").read_text()) != (CORRECTION, "Ada ran.")


@pytest.mark.parametrize("name", ["a.tsv", "a.tsv.gz"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_webanno_file_is_known_however_it_was_saved(name, encoding):
    write_documents([ADA], name)
    write_documents([ADA], name)
    write_documents([ADA], "plain.tsv")
    edited = Path("plain.tsv").read_text().replace("person", "place").encode(encoding)
    Path(name).write_bytes(gzip.compress(edited) if name.endswith(".gz") else edited)
    for format in ("webanno", "tsv"):
        with pytest.raises(TfmdError, match="force=True"):
            write_documents([ADA], name, format)
    assert read_documents(name)[0].labels == {"place"}
    write_documents([ADA], name, force=True)
    assert read_documents(name)[0].labels == {"person"}


def test_a_pair_with_another_text_needs_force_and_a_lone_text_always_stays(tfmd):
    command = ["convert", "texts/a.txt", "--to", "brat", "-o", "out/"]
    assert tfmd(*command).status == 0
    Path("texts/a.txt").write_text("Bo sat.")
    assert "--force" in tfmd(*command).error and Path("out/a.txt").read_text() == "Ada ran."
    assert tfmd(*command, "--force").status == 0 and Path("out/a.txt").read_text() == "Bo sat."
    assert "another text" in tfmd("convert", "texts/a.txt", "-o", "a.ann", "--force").error


def test_a_table_is_replaced_as_any_commands_output_is(tfmd):
    write_documents([ADA], "a.tsv", "tsv")
    assert tfmd("convert", "a.txt", "--to", "tsv", "-o", "a.tsv").status == 0
    assert "person" not in Path("a.tsv").read_text()


@pytest.mark.parametrize("command", [["convert"], ["predict", *MODEL]], ids=lambda c: c[0])
@pytest.mark.parametrize("format", MANY)
def test_an_emptied_input_empties_its_result(tfmd, command, format):
    write_documents([], "nothing", format)
    for place, result in (("out", "out"), ("d/", f"d/a.jsonl{WRITERS[format].ending}")):
        write_documents([ADA], "a.jsonl")
        assert tfmd(*command, "a.jsonl", "--to", format, "-o", place).status == 0
        assert Path(result).read_bytes() != Path("nothing").read_bytes()
        Path("a.jsonl").write_text("")
        outcome = tfmd(*command, "a.jsonl", "--to", format, "-o", place)
        assert outcome.status == 0 and "a.jsonl: holds no documents" in outcome.err
        assert Path(result).read_bytes() == Path("nothing").read_bytes()


@pytest.mark.parametrize(("place", "result"), [("o.CONLL", "o.CONLL"), ("d/", "d/a.CONLL")])
def test_a_format_that_cannot_be_empty_says_that_the_old_result_stays(tfmd, place, result):
    write_documents([ADA], "a.jsonl")
    assert tfmd("convert", "a.jsonl", "--to", "crac", "-o", place).status == 0
    Path("a.jsonl").write_text("")
    assert result in tfmd("convert", "a.jsonl", "--to", "crac", "-o", place).error


def test_an_empty_input_leaves_the_others_documents_in_a_shared_output(tfmd):
    Path("none.jsonl").touch()
    assert tfmd("convert", "a.txt", "none.jsonl", "-o", "out.jsonlines").status == 0
    assert len(read_documents("out.jsonlines")) == 1


@contextmanager
def converting_a_pipe(**options):
    """Yields the process and its partial file."""
    command = [sys.executable, "-m", "tfmd", "convert", "-", "-o", "out.jsonlines"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, umask=0o022, **options) as process:
        process.stdin.write(b'{"text": "Ada ran."}\n')
        process.stdin.flush()
        while not (found := list(Path().glob(".*.partial"))):
            assert process.poll() is None
            time.sleep(0.01)
        yield process, found[0]


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_partial_file_is_as_private_as_its_target_and_a_signal_removes_it(number):
    Path("out.jsonlines").touch(0o600)
    by_default = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with converting_a_pipe(preexec_fn=by_default) as (process, partial):
        assert mode_of(partial) == 0o600
        process.send_signal(number)
        assert process.wait(30) == 128 + number
    assert not partial.exists() and Path("out.jsonlines").read_text() == ""


def test_a_run_under_nohup_outlives_its_terminal():
    ignoring = lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)  # noqa: E731
    with converting_a_pipe(preexec_fn=ignoring) as (process, _):
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0 and len(read_documents("out.jsonlines")) == 1


def test_a_replaced_file_or_folder_keeps_its_mode_and_a_broken_off_folder_goes():
    Path("shared.jsonlines").touch()
    Path("shared.jsonlines").chmod(0o666)
    write_documents([ADA], "shared.jsonlines")
    assert mode_of("shared.jsonlines") == 0o666
    Path("private").mkdir(0o700)
    with pytest.raises(KeyboardInterrupt), atomic_folder(Path("private"), False) as staged:
        assert mode_of(staged) == 0o700
        raise KeyboardInterrupt
    assert not staged.exists() and Path("private").is_dir()


@pytest.mark.parametrize("stem", ["文" * 78, "文" * 83, "a" * 251, "🦊" * 62], ids=len)
def test_every_name_that_the_file_system_allows_is_written(tfmd, stem):
    assert tfmd("convert", "a.txt", "-o", f"{stem}.csv").status == 0
    assert Path(f"{stem}.csv").read_text("utf-8-sig").startswith("doc_key,")
    for version in "12":
        with atomic_folder(Path(stem), keep_earlier=True) as staged:
            (staged / version).touch()
    assert Path(stem, "2").exists() and len(list(Path().glob("*.old-1/1"))) == 1


@pytest.mark.parametrize("place", ["out/", "texts/out/"])
def test_names_that_the_ending_makes_too_long_are_shortened_and_stay_apart(tfmd, place):
    for stem in ("a" * 250, "a" * 249 + "b", "文" * 83):
        Path("texts", f"{stem}.txt").write_text("Ada ran.")
    for _ in range(2):
        outcome = tfmd("convert", "texts", "-o", place)
        assert outcome.status == 0 and outcome.err.count("is shortened") == 3
        assert len(read_documents(place)) == 5 and Path(place, "b.txt.jsonlines").exists()


@pytest.mark.parametrize("name", ["x.gexf", "x.GEXF", "x.gexf.gz", "x.xml"])
@pytest.mark.parametrize("command", ["convert", "predict", "entities"])
def test_an_unknown_ending_is_refused_unless_the_format_is_named(tfmd, command, name):
    refusal = tfmd(command, "a.txt", "-o", name).error
    assert f" .{name.split('.')[1]} " in refusal and "--to" in refusal and not Path(name).exists()
    assert tfmd("convert", "a.txt", "-o", name, "--to", "jsonlines").status == 0
    assert read_documents(name, "jsonlines")[0].text == "Ada ran."
