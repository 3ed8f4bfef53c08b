"""`tfmd serve --learn`. `make check-labelstudio` runs whole rounds with the default model."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EXPORTED, FIXTURES
from served import CONFIG, PATIENCE, annotated, in_this_process, of_inception, until, xmi

import tfmd as package
from tfmd.errors import TfmdError
from tfmd.formats import read_documents
from tfmd.integrations.server.learning import learner, learning_round
from tfmd.integrations.server.learning.corrections import latest_versions
from tfmd.integrations.server.served_model import ServedModel
from tfmd.integrations.server.settings import ModelSettings

START = FIXTURES / "version_1" / "logs" / "pieces"
STORED = Path("learning/corrections")
# In place of the training, it waits to be told its scores, and leaves a model that exists.
ROUND = f"""
import pathlib, shutil, sys, time
scratch, told = pathlib.Path(sys.argv[1]).parent, pathlib.Path("told.json")
while not told.exists():
    time.sleep(0.01)
if not told.read_text():
    told.unlink()
    sys.exit("the disk is full")
shutil.copytree({str(EXPORTED)!r}, scratch / "candidate")
told.rename(scratch / "scores.json")
"""


@pytest.fixture(autouse=True)
def quick_rounds(monkeypatch):
    monkeypatch.setattr(learner, "ROUND_COMMAND", [sys.executable, "-c", ROUND])


def learning(every=100):
    return in_this_process(learning={"folder": Path("learning").resolve(), "every": every})


def correct(client, *numbers):
    for number in numbers:
        event = annotated(number, f"Ada sold {number} mills.", ("Ada", "PER"))
        assert client("/labelstudio/webhook", event).status == 200


def end_round(client, before=None, after=None):
    until(lambda: client.learning["adapting"])
    scores = {"trained_on": 4, "held_back": 1, "f1_before": before, "f1_after": after}
    Path("telling").write_text(json.dumps(scores) if after else "")
    Path("telling").rename("told.json")
    until(lambda: not client.learning["adapting"])


def marks(documents):
    return [[(m.text, m.label, m.score) for m in document.mentions] for document in documents]


def test_label_studios_corrections_are_kept_changed_and_withdrawn():
    text = "😀 Ada sold\nher bicycle."
    with learning() as client:
        hook = "/labelstudio/webhook"
        correct(client, 1, 2, 3)
        changed = annotated(1, text, ("sold\nher", "Object"), action="ANNOTATION_UPDATED")
        assert client(hook, changed).status == 200
        assert client(hook, annotated(2, "Skipped.", was_cancelled=True)).status == 200
        gone = {"action": "ANNOTATIONS_DELETED", "project": {"id": 7}, "annotations": [{"id": 3}]}
        assert client(hook, gone).status == 200
        assert marks(read_documents(STORED)) == [[("sold\nher", "Object", None)]]
        changed["annotation"]["result"][0]["value"]["end"] = 99
        assert "outside the text" in client(hook, changed).refusal(422)
        events = [annotated(n, f"Ada sold {n}.", ("Ada", "PER")) for n in (4, 5)]
        several = {key: [event[key] for event in events] for key in ("task", "annotation")}
        assert client(hook, events[0] | several | {"action": "ANNOTATIONS_CREATED"}).status == 200
        tasks = [event["task"] | {"annotations": [event["annotation"]]} for event in events]
        again = {"project": "7.1", "label_config": CONFIG, "annotations": tasks}
        assert client("/labelstudio/train", again).status == 200
    assert sorted(document.extra["serial"] for document in read_documents(STORED)) == [4, 5, 6]


def test_the_ground_truth_wins_and_a_deleted_task_leaves_the_folder():
    def send(number, label, ground_truth=False):
        event = annotated(1, "Ada ran.", ("Ada", label), id=number, ground_truth=ground_truth)
        assert client("/labelstudio/webhook", event).status == 200
        return [d.labels for d in latest_versions(STORED)[0] if d.text == "Ada ran."]

    with learning() as client:
        correct(client, 2, 3)
        assert send(11, "PER") == [{"PER"}] and send(12, "Object") == [{"Object"}]
        assert send(11, "PER", ground_truth=True) == send(13, "Ort") == [{"PER"}]
        assert send(12, "Object", ground_truth=True) == [{"Object"}]
        assert send(12, "Object") == [{"Object"}]  # the first lost its mark to it
    with learning() as client:
        for project, tasks in ((8, [3]), (7, [1, 2, 99])):
            gone = {"project": {"id": project}, "tasks": [{"id": task} for task in tasks]}
            assert client("/labelstudio/webhook", gone | {"action": "TASKS_DELETED"}).status == 200
        assert client.learning["texts"] == 1
    assert [document.text for document in read_documents(STORED)] == ["Ada sold 3 mills."]


def test_a_correction_that_was_stored_without_its_task_gets_it_when_it_is_sent_again():
    with learning() as client:
        correct(client, 1)
    (path,) = STORED.iterdir()
    record = json.loads(path.read_text())
    path.write_text(
        json.dumps({k: v for k, v in record.items() if k not in ("task", "ground_truth")})
    )
    with learning() as client:
        assert client.learning["texts"] == 1
        correct(client, 1)
    assert json.loads(path.read_text()) == record


def test_a_correction_that_cannot_be_written_is_not_acknowledged():
    with learning() as client:
        STORED.touch()
        event = annotated(1, "Ada ran.", ("Ada", "PER"))
        assert "cannot store" in client("/labelstudio/webhook", event).refusal(507)
        assert client.learning["texts"] == 0


def train(client, *documents):
    sent = [{"xmi": x, "documentId": n, "userId": "../eve"} for n, x in enumerate(documents)]
    return client("/inception/train", of_inception() | {"documents": sent})


def test_of_inceptions_documents_only_the_annotated_part_is_kept():
    text = "A title\n😀 Ada ran.\nIt rained.\nShe fell.\nNobody has read this."
    with learning(every=5) as client:
        assert train(client, xmi(text, ("Ada", "a"), ("She", None)), xmi("Unread.")).status == 204
        (kept,) = read_documents(STORED)
        assert " ".join(kept.tokens) == "😀 Ada ran . It rained . She fell ."
        assert marks([kept]) == [[("Ada", "a", None), ("She", None, None)]]
        more = [xmi(f"Ada ran {n}.", ("Ada", "a")) for n in range(6)]
        assert train(client, *more[:5]).status == 204
        until(lambda: client.learning["adapting"])
        assert "kept for the next" in train(client, *more).refusal(429)
        assert (client.learning["texts"], client.learning["new"]) == (6, 1)


def test_a_restart_loses_nothing_and_no_text_changes_sides():
    with learning() as client:
        correct(client, *range(7))
        with pytest.raises(TfmdError, match="another server is learning there"), learning():
            pass
    with learning() as client:
        correct(client, *range(7, 11))
        by_another = annotated(99, "Ada sold 4 mills.", ("4 mills", "Object"))
        assert client("/labelstudio/webhook", by_another).status == 200
    training, held_back = latest_versions(STORED)
    assert len(training) == 9
    assert [d.text for d in held_back] == ["Ada sold 4 mills.", "Ada sold 9 mills."]
    assert marks(held_back)[0] == [("4 mills", "Object", None)]
    path = next(STORED.iterdir())
    for content, cause in {
        path.read_text().replace('"format_version": 1', '"format_version": 2'): "upgrade tfmd",
        path.read_text()[:50]: "move it away",
    }.items():
        path.write_text(content)
        with pytest.raises(TfmdError, match=f"{path.name}: .*{cause}"), learning():
            pass


def test_a_model_is_taken_only_if_it_is_better_and_answers_after_a_restart():
    with learning(every=5) as client:
        first = client("/v1/model").json["version"]
        correct(client, *range(5))
        until(lambda: client.learning["adapting"])
        assert client.find("Ada ran.").json["documents"][0]["mentions"]
        process = until(lambda: client.service.learner._process)
    assert process.poll() is not None
    with learning(every=5) as client:
        end_round(client)
        assert client.learning["error"] == "the disk is full"
        client("/labelstudio/webhook", {"action": "START_TRAINING"})
        end_round(client, 0.8, 0.8)
        assert client.learning["last_round"]["taken"] is False
        assert client("/v1/model").json["version"] == first
        correct(client, *range(5, 10))
        end_round(client, 0.8, 0.81)
        taken = client("/v1/model").json
        assert taken["version"].startswith("learnt-2-") and taken["types"] == ["object", "person"]
        spans = [m["start"] for m in client.find("Ada ran home.").json["documents"][0]["mentions"]]
        assert spans == [m.start for m in package.load(EXPORTED)("Ada ran home.").mentions]
    with learning(every=5) as client:
        assert client("/v1/model").json == taken


def test_the_score_is_of_what_an_annotator_would_be_shown():
    found = package.load()("Ada sold her bicycle.")
    people = found.with_mentions(
        package.Mention(*m.span, label="PER") for m in found.mentions if m.label == "person"
    )
    for renames, wanted in ({"person": "PER"}, 1), ({"*": "PER"}, 0.8), ({"person": "X"}, 0):
        model = ServedModel(ModelSettings(renames=renames))
        assert learning_round.suggestions_f1(model, [people], {"PER"}) == wanted


def order_for(folder, *overrides):
    settings = {"folder": folder, "every": 1, "overrides": overrides}
    served = {"model": str(EXPORTED), "options": {"threshold": 0.5}}
    return learning_round.Order(learning=settings, start=str(START), serving=served)


def test_a_round_trains_without_what_is_held_back_and_scores_its_export(monkeypatch):
    with learning() as client:
        correct(client, *range(5))
        assert (
            train(client, xmi("Ada sold 7 mills.", ("Ada", "PER"), ("mills", None))).status == 204
        )
    (scratch := Path("learning/.round")).mkdir()
    # Converting takes longer than all these tests, and test_export.py covers it.
    monkeypatch.setattr(learning_round, "export", lambda m, to, **_: shutil.copytree(m.folder, to))
    quick = "max_epochs=40", "scorer_learning_rate=0.05"
    learning_round.run_round(order_for(Path("learning"), *quick))
    assert "sold 4" not in (scratch / "training.jsonlines").read_text()
    scores = json.loads((scratch / "scores.json").read_text())
    assert scores.pop("f1_after") > 0.5
    assert scores == {"trained_on": 5, "held_back": 1, "f1_before": 0}


def test_a_round_without_mentions_says_so():
    Path("order.json").write_text(order_for(Path("learning")).model_dump_json())
    command = [sys.executable, "-m", learning_round.__name__, "order.json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr.read().endswith(b"correct more documents\n")
        assert process.wait(PATIENCE) == 1
