"""`tfmd predict` and the Python interface, on a tiny exported model."""

import json
import multiprocessing
import os
import pty
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, repeat
from pathlib import Path

import pytest
from conftest import EXPORTED
from hypothesis import given, settings
from samples import TEXTS

import tfmd as package
from tfmd.features.visible import VisibleTokens
from tfmd.formats import read_documents

MODEL = ("--model", EXPORTED, "--ratio", 0.5)
STORY = "Ada sold her bicycle. The miller greeted his niece, and she left. A fox ran to the mill."


@pytest.fixture(scope="module")
def detector():
    return package.load(EXPORTED, ratio=0.5)


def found(document):
    return [(m.span, m.label, pytest.approx(m.score, abs=1e-5)) for m in document.mentions]


@given(text=TEXTS)
@settings(max_examples=60)
def test_a_mentions_offsets_give_its_text(detector, text):
    document = detector(text)
    room, visible = document.token_count // 2, VisibleTokens(document).document.tokens
    assert min(room, sum(map(str.isalnum, visible))) <= len(document.mentions) <= room
    assert all(text[m.start_char : m.end_char] == m.text for m in document.mentions)


def test_odd_inputs_give_one_document_each_and_change_no_neighbour(detector):
    odd = ["", " \n", "Hi", "...", [], [[], ["Go"]], "Type [SEP] or [CLS] here.", "x" * 5000 + " y"]
    results = list(detector.pipe(text for item in odd for text in (item, STORY)))
    assert [d.token_count for d in results[::2]] == [0, 0, 1, 1, 0, 1, 10, 2]
    assert all(found(document) == found(detector(STORY)) for document in results[1::2])
    assert found(detector(detector(STORY).sentences)) == found(detector(STORY))


def test_pipe_is_lazy(detector):
    for text in (STORY, ""):
        assert [d.text for d in islice(detector.pipe(repeat(text)), 2)] == [text, text]


@pytest.mark.parametrize("selection", [{"ratio": 0.3}, {"ratio": 1.5}, {"threshold": 0.1}])
def test_a_long_document_in_parts_gives_what_it_gives_whole(monkeypatch, selection):
    detector = package.load(EXPORTED, **selection)
    whole = detector(STORY)
    monkeypatch.setattr("tfmd.features.batching._PART_WORDS", 3)
    assert whole.mentions and found(detector(STORY)) == found(whole)


def test_threads_and_worker_processes_share_a_detector(detector):
    texts = [STORY[start:] for start in range(0, 60, 5)]
    wanted = [found(detector(text)) for text in texts]
    with ThreadPoolExecutor(4) as threads:
        assert list(map(found, threads.map(detector, texts))) == wanted
    with multiprocessing.get_context("spawn").Pool(1) as workers:
        assert list(map(found, workers.map(detector, texts))) == wanted


@pytest.mark.parametrize("wrong", [None, b"Ada ran.", ["Ada", "ran"], "a\udc80", [["\udc80"]]])
def test_what_is_no_text_is_refused(detector, wrong):
    with pytest.raises(package.TfmdError, match="is no text|lone surrogate"):
        detector(wrong)


def test_a_folder_gives_a_file_each_and_one_bad_file_stops_no_other(tfmd, detector):
    Path("shelf/sub").mkdir(parents=True)
    texts = {"a.txt": STORY, "empty.txt": "", "sub/a.txt": "She left.", "z": "Go home."}
    for name, text in (texts | {".hidden": "No."}).items():
        Path("shelf", name).write_text(text)
    Path("shelf/b.pdf").write_bytes(b"%PDF-1.4")
    for _ in range(2):  # the second run does not read the first one's output
        outcome = tfmd("predict", "shelf", "-o", "shelf/out/", *MODEL)
        assert "1 of 5 files" in outcome.error and "b.pdf: damaged PDF" in outcome.err
    assert len([path for path in Path("shelf/out").rglob("*") if path.is_file()]) == len(texts)
    for name, text in texts.items():
        assert found(read_documents(f"shelf/out/{name}.jsonlines")[0]) == found(detector(text))
    piped = tfmd("predict", "shelf/z", "shelf/a.txt", *MODEL).out
    assert [json.loads(line)["text"] for line in piped.splitlines()] == ["Go home.", STORY]


def test_mistakes_replace_nothing(tfmd):
    for name in ("a.txt", "kept"):
        Path(name).write_text(STORY)
    assert "is also an input" in tfmd("predict", "a.txt", "-o", "./a.txt", *MODEL).error
    assert "no such file" in tfmd("predict", "b.txt", "-o", "kept", *MODEL).error
    assert "would hold both" in tfmd("predict", "a.txt", "b/a.txt", "-o", "c/", *MODEL).error
    assert "did you mean 'html'" in tfmd("predict", "a.txt", "--to", "htm", *MODEL).error
    assert "does not write .xml" in tfmd("predict", "a.txt", "-o", "a.xml", *MODEL).error
    assert "no model's folder" in tfmd("predict", "a.txt", "--model", "gone").error
    assert Path("a.txt").read_text() == Path("kept").read_text() == STORY


def test_a_terminal_gets_marked_text_with_no_noise_and_no_training_package():
    program = """
import sys
sys.modules.update(tensorflow=None, h5py=None)
from tfmd.cli import main
sys.exit(main(sys.argv[1:]))
"""
    command = [sys.executable, "-c", program]
    screen, terminal = pty.openpty()
    result = subprocess.run(
        [*command, "predict", "--model", EXPORTED, "--ratio", "1"],
        input="Zoë\x1b".encode(),
        stdout=terminal,
        stderr=subprocess.PIPE,
        env=os.environ | {"NO_COLOR": "1", "LC_ALL": "C"},
    )
    assert result.returncode == 0
    assert not result.stderr or result.stderr.startswith(b"\rFile 1/1"), "at most a progress bar"
    shown = os.read(screen, 1000).decode()
    assert shown.startswith("[") and "Zoë" in shown and "\\x1b" in shown and "\x1b" not in shown
    refusal = subprocess.run([*command, "train", "biaffine_gum"], capture_output=True, text=True)
    assert refusal.stderr.count("\n") == 1 and "pip install '.[train]'" in refusal.stderr


def test_the_spacy_component_is_found_by_name(detector):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("tfmd", config={"model": str(EXPORTED), "ratio": 0.5})
    texts = [STORY.replace(" her", "\n  her"), "", STORY]
    nlp.to_disk("pipeline")
    for doc, wanted in zip(spacy.load("pipeline").pipe(texts), detector.pipe(texts), strict=True):
        spans = doc.spans["mentions"]
        assert [(s.start_char, s.end_char, s.label_) for s in spans] == [
            (m.start_char, m.end_char, m.label) for m in wanted.mentions
        ]
        assert spans.attrs["scores"] == pytest.approx([m.score for m in wanted.mentions], abs=1e-5)


def test_the_spacy_component_gives_and_drops_singletons():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("tfmd", config={"singletons": True, "drop_singletons": 0.55})
    text = "Ada sold her bicycle on Friday."
    wanted = [m.singleton_probability for m in package.load(singletons=True)(text).mentions]
    found = nlp(text).spans["mentions"].attrs["singleton_probabilities"]
    assert found == pytest.approx([p for p in wanted if p < 0.55]) != wanted


def test_a_killed_run_leaves_the_old_output_and_the_next_finishes(tfmd):
    Path("many.jsonlines").write_text(f"{json.dumps({'text': STORY})}\n" * 3000)
    Path("out").write_text("precious")
    arguments = ["predict", "many.jsonlines", "-o", "out", *map(str, MODEL)]
    with subprocess.Popen([sys.executable, "-m", "tfmd", *arguments]) as process:
        while not any(path.stat().st_size for path in Path().glob(".out.*.partial")):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert Path("out").read_text() == "precious"
    os.utime(next(Path().glob(".out.*.partial")), (0, 0))
    assert tfmd(*arguments).status == 0
    assert len(read_documents("out")) == 3000
    assert sorted(path.name for path in Path().iterdir()) == ["many.jsonlines", "out"]
