"""The bundled model, on the inputs that break other tools."""

import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import EVERY_MODEL, FIXTURES

import tfmd as package
from tfmd.formats import read_documents
from tfmd.linker.predict import Linker
from tfmd.linker.scenes import find_linker
from tfmd.metrics.mentions import count_mentions
from tfmd.models.names import BUNDLED_MODELS
from tfmd.runtime.stored import find_model
from tfmd.singletons.predict import SingletonDetector, find_singleton_model


@pytest.fixture(scope="module", params=EVERY_MODEL)
def detector(request):
    return package.load(request.param)


def test_it_finds_nested_mentions_and_their_types(detector):
    found = detector("Ada sold her bicycle.").mentions
    assert [(m.text, m.start_char, m.end_char, m.label) for m in found] == [
        ("Ada", 0, 3, "person"),
        ("her", 9, 12, "person"),
        ("her bicycle", 9, 20, "object"),
    ]


def test_the_models_leave_5_of_the_wheels_95_megabytes_free():
    folders = {folder for model in BUNDLED_MODELS.values() for folder in model.folders.values()}
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    assert 40e6 < sum(len(zlib.compress(path.read_bytes(), 1)) for path in files) < 90e6


@pytest.mark.parametrize("name", [name for name in BUNDLED_MODELS if name != "english-1"])
def test_a_models_stages_are_its_own_and_share_its_pass(name):
    detector = find_model(name)
    stages = (
        Linker(find_linker(None, detector)),
        SingletonDetector(find_singleton_model(None, detector)),
    )
    assert all(stage.model.name == name and stage.projection_for(detector) for stage in stages)
    assert stages[0].ranker and stages[0].link_scores


def test_the_large_models_encoder_is_pinned_and_another_is_refused(tfmd, tiny_bert, monkeypatch):
    embedder = find_model("english-large").description.embedder
    assert re.fullmatch(r"FacebookAI/roberta-base@[0-9a-f]{40}", embedder.source)
    monkeypatch.setattr("tfmd.corpora.bert_files._download", lambda name: Path(tiny_bert))
    assert "other weights" in tfmd("predict", "--text", "Ada", "--model", "english-large").error


@pytest.mark.encoders
def test_the_large_model_reads_past_the_full_stop():
    text = "Mr. Ashby hired Mrs. Corwin in May. She soon knew the shop better than he did."
    entities = package.load("english-large", chains=True)(text).entities
    chains = [[mention.text for mention in entity.mentions] for entity in entities]
    assert ["Mr. Ashby", "he"] in chains and ["Mrs. Corwin", "She"] in chains


@pytest.mark.parametrize(
    ("text", "wanted", "label"),
    [
        ("The US will not help us.", "The US", "place"),
        ("The US will not help us.", "us", "person"),
        ("Will said that he will come.", "Will", "person"),
        ("Uma opened the door.", "Uma", "person"),
        ("Shares in Apple fell on Monday.", "Apple", "organization"),
        ("We with_language_check Gone with the Wind last night.", "Gone with the Wind", "abstract"),
        ("the mayor of leeds opened it", "the mayor of leeds", "person"),
        ("THE MAYOR OF LEEDS OPENED IT", "THE MAYOR OF LEEDS", "person"),
    ],
)
def test_english_2_sees_case_and_does_without_it(text, wanted, label):
    assert (wanted, label) in [(m.text, m.label) for m in package.load("english-2")(text).mentions]


@pytest.mark.parametrize(
    ("text", "wanted", "start"),
    [
        ("🦊 Mira fed the fox.", "the fox", 11),
        ("Ola ran.\r\nShe fell.", "She", 10),
        ("Ida left.\n\n\nShe came back.", "She", 12),
        ("We met Ana  Ruiz there.", "Ana  Ruiz", 7),
        ("She saw the old\n  mill today.", "the old\n  mill", 8),
        ("the cat and " * 300 + "the heron", "the heron", 3600),
        ("x" * 5000 + " fed the heron.", "the heron", 5005),
    ],
    ids=range(7),
)
def test_awkward_text(detector, text, wanted, start):
    found = [(m.text, m.start_char) for m in detector(text).mentions]
    assert found.count((wanted, start)) == 1


def test_words_without_wordpieces_keep_their_place(detector):
    tokens = ["The", "\u200b", "baker", "\u00ad", "saw", " ", "Lena", "\ufffd"]
    assert (6, 6) in [mention.span for mention in detector([tokens]).mentions]


def test_a_document_gets_the_same_mentions_among_others(detector):
    texts = ["The miller greeted his niece.", "", "A fox ran to the old mill, and she saw it."] * 3
    for text, among in zip(texts, detector.pipe(texts), strict=True):
        alone = detector(text).mentions
        assert [(m.span, m.label) for m in among.mentions] == [(m.span, m.label) for m in alone]
        assert [m.score for m in among.mentions] == pytest.approx(
            [m.score for m in alone], abs=1e-3
        )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_gives_the_clean_files_mentions(tfmd, detector, encoding):
    text = "“Go,” said Zoë. It’s hers."
    Path("a.txt").write_bytes(text.encode(encoding))
    flags = ["--encoding", encoding] * (encoding == "cp1252")
    assert (
        tfmd(
            "predict", "a.txt", "--model", detector.stages[0].model.name, "-o", "found", *flags
        ).status
        == 0
    )
    assert read_documents("found")[0].mentions == detector(text).mentions != []


def test_it_finds_most_of_a_real_documents_mentions(detector, shared):
    gold = read_documents(shared / "samples" / "webanno.tsv")
    assert count_mentions(zip(gold, detector.pipe(gold), strict=True)).f1 > 0.75


def test_english_1_still_gives_its_mentions_and_probabilities():
    story = "Ada Byrne sold her bicycle on Friday. She missed it."
    found = package.load("english-1", singletons=True)(story).mentions
    wanted = json.loads((FIXTURES / "english_1_mentions.json").read_text())
    assert [[m.text, m.label] for m in found] == [row[:2] for row in wanted]
    numbers = np.array([[m.score, m.singleton_probability] for m in found])
    assert numbers == pytest.approx(np.array([row[2:] for row in wanted]), abs=0.02)
