from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import tfmd as package
from tfmd import Document, Mention
from tfmd.detection.distillation import taught_batches
from tfmd.detection.distillation.label_folder import Labelled
from tfmd.detection.distillation.taught_batches import TaughtBatches
from tfmd.detection.distillation.taught_text import TaughtText
from tfmd.detection.links.taught import NO_LINKS
from tfmd.detection.settings import DetectionSettings
from tfmd.features.inputs import Featurizer
from tfmd.formats import read_documents, write_documents
from tfmd.io.storage import value_digest
from tfmd.models.description import Description
from tfmd.models.folder import WEIGHTS, read_arrays, read_description
from tfmd.models.names import DEFAULT_MODEL
from tfmd.runtime.stored import find_model

pytestmark = pytest.mark.usefixtures("workspace")
FITTING = {
    "max_step": 200,
    "eval_frequency": 200,
    "eval_path": "",
    "test_path": "",
    "lexical_dropout_rate": 0,
    "lstm_dropout_rate": 0,
    "dropout_rate": 0,
}


@pytest.mark.parametrize("labels", ["true", "false"])
def test_a_student_learns_on_unlabelled_text_what_only_its_teacher_saw(tfmd, labels):
    known, other = read_documents("train.jsonlines")[:2]
    write_documents([known], "known")
    write_documents([other], "other")
    write_documents([replace(known, mentions=[], clusters=[])], "bare")
    tfmd.must(
        "train", "tiny", **FITTING, train_path="known", use_labels="true", log_root="teachers"
    )
    student = FITTING | {"train_path": "other", "use_labels": labels}
    tfmd.must("train", "tiny", **student, log_root="alone")
    assert tfmd("evaluate", "tiny", "--data", "known", "--json", log_root="alone").json["f1"] < 0.6

    tfmd.must(
        "train",
        "tiny",
        **student,
        teacher="teachers/tiny",
        teacher_weight=0,
        unlabelled_paths="bare",
    )
    taught, gold = (
        tfmd("evaluate", "tiny", "--data", f, "--json").json for f in ("known", "other")
    )
    assert taught["f1"] > 0.9 and gold["f1"] > 0.9
    assert f"taught by tiny (known; vectors.txt) over {known.token_count} " in taught["trained_on"]


def test_unlabelled_documents_are_taken_up_to_a_number_of_words(tfmd):
    write_documents([Document(key, [[key] * 4]) for key in "abc"], "three")
    tfmd.must("train", "tiny", log_root="teachers", max_step=1)
    taught = {"teacher": "teachers/tiny", "unlabelled_paths": "[three, three]", "max_step": 1}
    assert "a number for each" in tfmd("train", "tiny", **taught, unlabelled_words="[5]").error
    assert "over 20 more words" in tfmd("train", "tiny", **taught, unlabelled_words="[5, 0]").err


def test_a_teacher_must_fit_and_held_out_text_stays_out(tfmd):
    taught = {"teacher": "teachers/tiny"}
    assert "teachers/tiny: is no model's folder" in tfmd("train", "tiny", **taught).error
    assert "set teacher" in tfmd("train", "tiny", unlabelled_paths="a.txt").error
    tfmd.must("train", "tiny", log_root="teachers", max_span_width=5, max_step=1)
    assert "teacher's labels (none)" in tfmd("train", "tiny", **taught, use_labels="true").error
    assert "set max_span_width = 5" in tfmd("train", "tiny", **taught).error
    Path("a.txt").write_text(" ".join(read_documents("test.jsonlines")[0].tokens))
    refusal = tfmd("train", "tiny", **taught, max_span_width=4, unlabelled_paths='["a.txt"]').error
    assert "a.txt: 'a' is a dev or test document" in refusal
    assert tfmd("train", "tiny", **taught, max_span_width=4, max_step=1).status == 0
    Path("a.txt").write_text("Some other text.")
    refusal = tfmd("train", "tiny", **taught, max_span_width=4, unlabelled_paths="a.txt").error
    assert "another teacher or unlabelled text" in refusal


@pytest.mark.parametrize("labels", [[], ["a", "b"]])
def test_the_target_is_gold_and_teacher_mixed_by_the_teachers_weight(labels):
    gold = Document("gold", [["ada", "ran"]], [Mention(0, 0, label="b")])
    taught = np.array([[0, end, label, p] for end in (0, 1) for label, p in ((0, 50), (1, 30))])
    with closing(TaughtText(labels or None)) as text:
        text.add_gold(gold, Labelled(gold.sentences, taught, NO_LINKS), 0.25)
        text.add(Document("bare", [["go"]]), taught[:2])
        bare, (ada, both, ran) = next(batches_of(text, labels).starting_at(0))["soft_targets"]
    assert bare[0] == pytest.approx([0.2, 0.5, 0.3] if labels else [0.8])
    assert ada == pytest.approx([0.05, 0.125, 0.825] if labels else [0.95])
    assert both == pytest.approx([0.8, 0.125, 0.075] if labels else [0.2])
    assert ran == pytest.approx([1, 0, 0] if labels else [0])


def batches_of(text, labels=(), **chosen):
    settings = DetectionSettings(teacher="t", batching="length", **chosen)
    description = Description(settings, labels=list(labels))
    return TaughtBatches(text, description, Featurizer(description, {}), lambda documents: None)


def test_portions_give_each_sentence_once_an_epoch_and_can_be_entered_anywhere(monkeypatch):
    monkeypatch.setattr(taught_batches, "PORTION_WORDS", 150)
    with closing(TaughtText(None)) as text:  # a sentence is known by its length
        text.add_gold(Document("gold", [["a"] * 50]), None, 0)
        for length in range(1, 40):
            text.add(Document("bare", [["a"] * length]), np.zeros((0, 4), int))
        held, read = [], text.read
        batches = batches_of(text, gold_repeats=3, batch_words=60)
        monkeypatch.setattr(text, "read", lambda part: held.append(part) or read(part))

        def lengths(step, count):
            return [b["lengths"].tolist() for b in islice(batches.starting_at(step), count)]

        lengths(0, 1)
        assert sum(text.words[part] for part in held) < 400 < sum(text.words)
        size = batches.per_epoch
        both = lengths(0, 2 * size)
        for epoch in (both[:size], both[size:]):
            assert sorted(sum(epoch, [])) == [*range(1, 40), 50, 50, 50]
        assert both[:size] != both[size:]
        for step in range(1, 2 * size, 3):
            assert lengths(step, 2 * size - step) == both[step:]


def test_gold_can_come_last_once_more(monkeypatch):
    monkeypatch.setattr(taught_batches, "PORTION_WORDS", 150)
    with closing(TaughtText(None)) as text:
        for length in range(1, 40):
            text.add(Document("bare", [["a"] * length]), np.zeros((0, 4), int))
        for length in (50, 51):
            text.add_gold(Document("gold", [["a"] * length]), None, 0)
        batches = batches_of(text, gold_repeats=2, gold_last=True, batch_words=60)
        epoch = islice(batches.starting_at(0), batches.per_epoch)
        lengths = [length for batch in epoch for length in batch["lengths"].tolist()]
    assert sorted(lengths[-2:]) == [50, 51] and sorted(lengths[:-2]) == [*range(1, 40), 50, 51]


def test_a_names_mentions_vote_on_its_label_and_other_words_do_not():
    tokens = ["Uma", "It", "it", "Uma", "It"]
    taught = np.array([[0, 0, 0, 90], [1, 1, 0, 90], [3, 3, 1, 30], [4, 4, 1, 30]])
    with closing(TaughtText(["a", "b"])) as text:
        text.add(Document("d", [tokens]), taught)
        found = {(m.start, m.label): m.score for m in text.read(0)[0].mentions}
    of_uma = {(0, "a"): 0.675, (0, "b"): 0.225, (3, "a"): 0.225, (3, "b"): 0.075}
    assert found == pytest.approx(of_uma | {(1, "a"): 0.9, (4, "b"): 0.3})


def test_a_student_learns_the_same_from_stored_labels_as_from_their_teacher(tfmd):
    Path("a.txt").write_text("The miller greeted his niece. She waved.")
    taught = {"unlabelled_paths": "a.txt", "max_step": 3}
    tfmd.must("train", "tiny", **taught, teacher="english-1", log_root="direct")
    tfmd.must("label", "train.jsonlines", "--model", "english-1", "-o", "labels")
    refusal = tfmd("train", "tiny", **taught, teacher="labels").error
    assert "a.txt: 'a' has no labels" in refusal and "tfmd label a.txt" in refusal
    tfmd.must("label", "a.txt", "--model", "english-1", "-o", "labels")
    assert tfmd("train", "tiny", **taught, teacher="labels").status == 0
    direct, stored = (read_arrays(Path(root, "tiny", WEIGHTS)) for root in ("direct", "logs"))
    assert all(np.array_equal(direct[name], stored[name]) for name in direct)
    # Runs that the first release began are resumed by this digest.
    texts = [read_documents("a.txt")[0].sentences]
    digest = value_digest([find_model("english-1").identity.digest, texts])
    assert read_description(Path("logs/tiny")).teacher.digest == digest


def test_the_teachers_weight_says_how_far_a_student_follows_it_against_gold(tfmd):
    """The bundled export teaches, on a text whose gold lacks the mention that it is surest of."""
    tokens = ["She", "sold", "her", "bicycle", "."]
    write_documents([Document("d", [tokens]).with_mentions([Mention(2, 3)])], "one")
    taught = {m.span: m.score for m in package.load()([tokens]).mentions}[0, 0]
    assert taught > 0.9
    for weight in (0.25, 0.75):
        chosen = {"train_path": "one", "teacher": "bundled", "teacher_weight": weight}
        assert tfmd("train", "tiny", "--restart", **FITTING, **chosen).status == 0
        found = package.load("logs/tiny", ratio=2)([tokens]).mentions
        assert {m.span: m.score for m in found}[0, 0] == pytest.approx(weight * taught, abs=0.05)
    assert read_description(Path("logs/tiny")).settings.teacher == DEFAULT_MODEL
