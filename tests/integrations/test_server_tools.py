"""The server as Label Studio's ML backend, and as INCEpTION's external recommender."""

import logging
from pathlib import Path

import cassis
import pytest
from served import CONFIG, LAYER, PREDICTED, STORY, in_this_process, of_inception, type_system, xmi

from tfmd.formats.tools.cas import TOKEN
from tfmd.integrations.server.labelstudio.config import text_fields
from tfmd.integrations.server.type_names import TypeNames

SHOWN = [("Ada", "PER"), ("her bicycle", "Object"), ("her", "PER"), ("The miller", "PER")]


@pytest.fixture(scope="module")
def client():
    with in_this_process(served={"model": "english-2", "renames": {"person": "PER"}}) as client:
        yield client


def predict(client, *data, config=CONFIG, project="7.1700000000"):
    tasks = [{"id": number, "data": fields} for number, fields in enumerate(data, 1)]
    body = {"tasks": tasks, "project": project, "label_config": config, "params": {}}
    return client("/labelstudio/predict", body)


def test_label_studio_gets_suggestions_under_its_own_names(client):
    assert client("/labelstudio/health").json == {"status": "UP"}
    version = client("/labelstudio/setup", {"project": "7.1", "schema": CONFIG}).json
    story, empty = predict(client, {"article": STORY, "text": "No."}, {"article": None}).json[
        "results"
    ]
    found = [(r["value"]["text"], *r["value"]["labels"]) for r in story["result"]]
    assert found == [*SHOWN, ("Galway", "Ort")]
    assert [r["from_name"] for r in story["result"]] == ["wer"] * 4 + ["wo"]
    for result in story["result"]:
        value = result["value"]
        assert STORY[value["start"] : value["end"]] == value["text"]
        assert (result["to_name"], result["type"]) == ("body", "labels")
    assert 0.5 < story["score"] <= 1 and story["model_version"] == version["model_version"]
    assert empty["result"] == []


def test_a_large_project_is_asked_to_send_its_tasks_one_by_one(client, caplog):
    """Label Studio does so when several tasks get one result, and stores nothing for `[]`."""
    many, empty = [{"article": STORY}] * 3000, {"results": [[]]}
    assert predict(client, *many).json == empty
    assert predict(client, *[{"article": STORY, "other": "a" * 10**6}] * 4).json == empty
    (alone,) = predict(client, many[0]).json["results"]
    assert len(alone["result"]) == 5
    with caplog.at_level(logging.WARNING, "tfmd"):
        assert predict(client, {"article": "a" * 100_001}).status == 413
    assert "project 7 got nothing" in caplog.text and "--max-characters" in caplog.messages[-1]


def test_with_chains_label_studio_gets_relations_between_the_mentions_that_it_has():
    relations = '<Relations><Relation value="part"/><Relation value="Coref"/></Relations></View>'
    with in_this_process(served={"options": {"chains": True}, "renames": {"person": "PER"}}) as c:
        data = {"article": "Ada sold her horse. The horse was old."}
        (found,) = predict(c, data, config=CONFIG.replace("</View>", relations)).json["results"]
    words = {r["id"]: r["value"]["text"] for r in found["result"] if r["type"] == "labels"}
    (link,) = (result for result in found["result"] if result["type"] == "relation")
    assert (words[link["from_id"]], words[link["to_id"]]) == ("her", "Ada")
    assert link["labels"] == ["Coref"]


def test_types_that_a_project_lacks_are_left_out_with_one_notice(client, caplog):
    config = CONFIG.replace('<Label value="Object"/>', "")
    with caplog.at_level(logging.WARNING, "tfmd"):
        for _ in range(2):
            reply = predict(client, {"article": STORY}, config=config, project="8.1")
    assert "her bicycle" not in [r["value"]["text"] for r in reply.json["results"][0]["result"]]
    (notice,) = caplog.messages
    assert "project 8 has no label for abstract, animal, event, object, organization, s" in notice


def test_each_text_of_a_task_gets_its_own_suggestions(client):
    config = """<View><Text name="a" value="$pair.first"/><Text name="b" value="By $who"/>
        <labels name="x" toname="a"><Label value="Person" alias="P"/></labels>
        <Labels name="y" toName="b"><Label value="PER"/></Labels></View>"""
    data = {"pair": {"first": "Ada ran."}, "who": "Ada Byrne"}
    (found,) = predict(client, data, config=config).json["results"]
    assert [(r["to_name"], r["value"]["start"], r["value"]["labels"]) for r in found["result"]] == [
        ("a", 0, ["P"]),
        ("b", 3, ["PER"]),
    ]
    assert len({result["id"] for result in found["result"]}) == 2
    assert text_fields(CONFIG)[0].text_of({"$undefined$": "Uploaded."}, "") == "Uploaded."


@pytest.mark.parametrize(
    ("types", "renames", "labels", "wanted"),
    [
        (["a", "b"], {}, ["A", "c"], {"a": "A"}),
        (["a", "b"], {"a": "b", "b": "a"}, ["a", "b"], {"a": "b", "b": "a"}),
        (["a", "b"], {"*": "m"}, ["a", "m"], {"a": "a", "b": "m"}),
        (["a", "b"], {"a": "x"}, None, {"a": "x", "b": "b"}),
        (["a", "b"], {"a": "x", "*": "m"}, None, {"a": "x", "b": "m"}),
        (
            ["person", "place", "time"],
            {},
            ["PER", "LOC", "MISC"],
            {"person": "PER", "place": "LOC"},
        ),
        (["person"], {}, ["PER", "Person"], {"person": "Person"}),
        ([], {}, ["Markable"], {None: "Markable"}),
        ([], {}, ["a", "b"], {}),
    ],
)
def test_types_find_their_labels(types, renames, labels, wanted):
    assert TypeNames.checked(renames, types).among(labels) == wanted


def test_a_project_that_cannot_be_served_is_told_why(client):
    for config, cause in {
        "<View>": "is no XML",
        '<View><Image name="a" value="$a"/></View>': "marks no text",
        CONFIG.replace("<Text ", '<Text valueType="url" '): "tfmd fetches none",
        f'<!DOCTYPE View [<!ENTITY a "b">]>{CONFIG}': "has a DOCTYPE",
    }.items():
        assert cause in client("/labelstudio/setup", {"schema": config}).refusal(422)
    assert "task 1: its data lacks 'article'" in predict(client, {"text": "a"}).refusal(422)


def test_a_text_that_is_a_path_is_not_opened(client):
    (path := Path("story.txt").resolve()).write_text("Bartholomew ran.")
    assert b"Bartholomew" not in predict(client, {"article": str(path)}).body


def recommend(client, document, types=None, tags=None, **metadata):
    body = of_inception(types, **metadata) | {"document": {"xmi": document, "documentId": 4}}
    target = {"type": LAYER, "feature": "sort"}
    tagsets = [{"tags": [{"tag": "other"}], "targets": [target | {"feature": "other"}]}]
    tagsets += [{"tags": [{"tag": tag} for tag in tags], "targets": [target]}] if tags else []
    return client("/inception/predict", body | {"tagsets": tagsets})


def layer_of(reply, types=None):
    cas = cassis.load_cas_from_xmi(reply.json["document"], types or type_system())
    assert cas.sofa_string == STORY and len(cas.select(TOKEN)) == 12
    return cas.select(LAYER)


def test_inception_gets_its_document_back_with_suggestions(client):
    reply = recommend(client, xmi(STORY, ("sold", "mine")))
    found = [(a.get_covered_text(), a.sort) for a in layer_of(reply) if a.get(PREDICTED)]
    assert {*found} == {("her bicycle", "object"), ("Galway", "place"), *SHOWN} - {SHOWN[1]}
    assert all(0.5 < a.sort_score <= 1 for a in layer_of(reply) if a.get(PREDICTED))
    assert [a.sort for a in layer_of(reply) if not a.get(PREDICTED)] == ["mine"]
    assert 'begin="3" end="6" sort="PER"' in reply.json["document"]  # the emoji is two units


def test_suggestions_fit_the_layer(client):
    tagged = layer_of(recommend(client, xmi(STORY), tags=["PER", "Object"]))
    assert {(a.get_covered_text(), a.sort) for a in tagged} == {*SHOWN}
    single = layer_of(recommend(client, xmi(STORY), anchoringMode="singleToken"))
    assert [a.get_covered_text() for a in single] == ["Ada", "her", "Galway"]
    several = type_system("uima.cas.StringArray")
    assert layer_of(recommend(client, xmi(STORY), several), several)[0].sort.elements == ["PER"]


def test_a_cas_that_cannot_be_served_is_told_why(client):
    good = xmi(STORY)
    for reply, cause in [
        (recommend(client, good[:-20]), "document 4: cannot be read"),
        (recommend(client, good.replace('end="52"', 'end="99"')), "not in its text"),
        (recommend(client, good, layer="webanno.custom.Markabel"), f"did you mean '{LAYER}'?"),
        (recommend(client, good, feature="sort_score"), "has no string feature"),
        (recommend(client, good, anchoringMode="sentences"), "marks whole sentences"),
    ]:
        assert cause in reply.refusal(422)


@pytest.mark.parametrize("spelling", ["utf-8", "utf-16-le"])
def test_no_entity_is_resolved(client, spelling):
    (path := Path("private.txt").resolve()).write_text("Bartholomew")

    def with_entity(xml, old):
        doctype = f'?><!DOCTYPE x [<!ENTITY e SYSTEM "{path.as_uri()}"><!ENTITY i "Bartholomew">]>'
        xml = xml.replace("?>", doctype, 1).replace(old, "&i;").replace("UTF-8", spelling[:6])
        return xml.encode(spelling).decode()

    body = of_inception() | {"document": {"xmi": xmi("Ada ran.")}}
    in_document = body | {"document": {"xmi": with_entity(body["document"]["xmi"], "Ada")}}
    in_types = body | {"typeSystem": with_entity(body["typeSystem"], "sort_score")}
    for asked in (in_document, in_types):
        assert "Bartholomew" not in client("/inception/predict", asked).refusal(422)


def test_without_learn_corrections_are_accepted_with_a_notice(client, caplog):
    with caplog.at_level(logging.WARNING, "tfmd"):
        assert client("/inception/train", of_inception() | {"documents": []}).status == 204
        assert client("/labelstudio/webhook", {"action": "ANNOTATION_CREATED"}).status == 200
    assert [message.count("--learn FOLDER") for message in caplog.messages] == [1, 1]
