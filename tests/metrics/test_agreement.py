"""Agreement between annotators."""

import json
from pathlib import Path

import pytest

from tfmd import Mention
from tfmd.formats import write_documents
from tfmd.formats.texts.text import from_text

TEXTS = "Ada sold her bicycle.", "Leeds is far."
WORK = {
    "ann": {0: [(0, 0, "person"), (2, 2, "person"), (2, 3, "object")], 1: [(0, 0, "place")]},
    "bo": {1: [(0, 0, "person")], 0: [(0, 0, "person"), (2, 3, "object")]},
    "cy": {1: [(2, 2, "place")]},
}


def documents(name):
    """Keys count each annotator's documents, and so say nothing."""
    return [
        from_text(TEXTS[text], f"d{place}").with_mentions(
            Mention(start, end, label=label) for start, end, label in spans
        )
        for place, (text, spans) in enumerate(WORK[name].items())
    ]


def assert_as_worked_out_by_hand(report):
    found = [
        (p["a"], p["b"], p["documents"], p["left_out"], p["spans"]["f1"], p["labels"]["f1"])
        for p in report["pairs"]
    ]
    assert found == [
        ("ann", "bo", 2, 0, 6 / 7, 4 / 7),
        ("ann", "cy", 1, 1, 0, 0),
        ("bo", "cy", 1, 1, 0, 0),
    ]
    assert (report["spans_f1"], report["labels_f1"]) == pytest.approx((2 / 7, 4 / 21))
    assert report["by_label"] == {"object": 1, "person": 2 / 5, "place": 0}


def test_a_file_or_folder_for_each_annotator(tfmd):
    places = {"ann": "ann.jsonlines", "bo": "bo/", "cy": "cy.conllu"}
    for name, format in zip(places, ("jsonlines", "brat", "conllu"), strict=True):
        write_documents(documents(name), places[name], format)
    assert_as_worked_out_by_hand(tfmd("agreement", *places.values(), "--json").json)
    rows = [line.split() for line in tfmd("agreement", *places.values()).out.splitlines()]
    assert rows[1] == ["ann", "bo", "2", "0", "4", "3", "3", "85.71", "57.14"]
    assert ["Mean", "28.57", "19.05"] in rows


def test_one_inception_export(tfmd):
    for name in WORK:
        for text, document in zip(WORK[name], documents(name), strict=True):
            others = f"annotation/{text}.txt/INITIAL_CAS", f"curation/{text}.txt/CURATION_USER"
            for place in (f"annotation/{text}.txt/{name}", *others):
                write_documents([document], f"project/{place}.tsv", "webanno", force=True)
    assert_as_worked_out_by_hand(tfmd("agreement", "project", "--json").json)


def test_one_label_studio_export(tfmd):
    tasks = [{"id": n, "data": {"text": text}, "annotations": []} for n, text in enumerate(TEXTS)]
    for name in WORK:
        for text, document in zip(WORK[name], documents(name), strict=True):
            result = [
                {
                    "id": f"{name}{m.start}{m.end}",
                    "type": "labels",
                    "from_name": "label",
                    "to_name": "text",
                    "value": {"start": m.start_char, "end": m.end_char, "labels": [m.label]},
                }
                for m in document.mentions
            ]
            tasks[text]["annotations"].append({"completed_by": {"email": name}, "result": result})
    Path("export.json").write_text(json.dumps(tasks))
    assert_as_worked_out_by_hand(tfmd("agreement", "export.json", "--json").json)


def test_nothing_to_agree_on_is_no_score_of_zero(tfmd):
    for name, text in {"a/x": TEXTS[0], "b/x": TEXTS[0], "c/x": TEXTS[1]}.items():
        write_documents([from_text(text)], name)
    outcome = tfmd("agreement", "a/x", "b/x", "c/x", "--json")
    assert (outcome.json["spans_f1"], outcome.json["labels_f1"]) == (None, None)
    assert "c/x shares no document" in outcome.err
    assert "no two annotators" in tfmd("agreement", "a/x", "c/x").error
    assert "names no annotators" in tfmd("agreement", "a/x").error
    assert "named twice" in tfmd("agreement", "a/x", "./a/x").error
