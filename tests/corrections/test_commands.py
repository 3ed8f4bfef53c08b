"""Corrections wherever there are chains."""

import csv
import io
import pickle
from pathlib import Path

import pytest
from marked_texts import linked
from served import in_this_process

import tfmd as package
from tfmd.formats import read_documents, write_documents
from tfmd.integrations.spark.shipping import Recipe

TEXT = "Ada Byrne sold the mill. Tom Kemp bought it. Nora watched."


def names(outcome):
    return [row["name"] for row in csv.DictReader(io.StringIO(outcome.out.lstrip("\ufeff")))]


def test_the_pipeline_corrects_before_it_keeps_types_and_can_be_pickled():
    Path("c.txt").write_text("join Ada Byrne | Nora\r\ntype Tom Kemp | firm\r\n", "utf-16")
    types = ["person", "firm"]
    detector = package.load("english-2", chains=True, corrections="c.txt", types=types)
    entities = pickle.loads(pickle.dumps(detector))(TEXT).entities
    assert [(e.name, e.label, len(e.mentions)) for e in entities] == [
        ("Ada Byrne", "person", 2),
        ("Tom Kemp", "firm", 1),
    ]
    with pytest.raises(package.TfmdError, match="corrections need chains"):
        package.load(corrections="c.txt")


def test_a_line_need_match_in_one_document_and_the_file_is_no_text(tfmd):
    Path("shelf").mkdir()
    Path("shelf/a.txt").write_text(TEXT)
    Path("shelf/b.txt").write_text("Nora ran.")
    Path("shelf/c.txt").write_text("drop Tom Kemp\ndrop Zed\ndocument b\nrename Nora | Nora Hart")
    flags = "--named", "--model", "english-2", "--corrections", "shelf/c.txt"
    outcome = tfmd.must("entities", "shelf", *flags)
    assert names(outcome) == ["Ada Byrne", "Nora", "Nora Hart"]
    assert outcome.err.count("matches nothing") == 1 and "c.txt:2: matches nothing" in outcome.err


def test_a_linked_file_is_corrected_without_a_model_and_the_corrections_are_kept(tfmd):
    write_documents([linked("{Ada|a} met {Miss Byrne|b}.")], "a.jsonlines")
    Path("c.txt").write_text("join Ada | Miss Byrne")
    tfmd.must("convert", "a.jsonlines", "--corrections", "c.txt", "-o", "b.jsonlines")
    assert read_documents("b.jsonlines")[0].chains == [[(0, 0), (2, 3)]]
    for command in ("convert", "predict"):
        refused = tfmd(command, "a.jsonlines", "--corrections", "c.txt", "-o", "c.txt")
        assert "is also an input" in refused.error


def test_a_transcripts_speakers_are_renamed_and_joined(tfmd):
    Path("talk.txt").write_text("Speaker 1: Welcome.\nSpeaker 2: I am glad.\nSpeaker 3: I agree.\n")
    Path("c.txt").write_text("rename Speaker 1 | Chair\njoin Speaker 2 | Speaker 3")
    outcome = tfmd.must("quotes", "talk.txt", "--from", "transcript", "--corrections", "c.txt")
    rows = csv.DictReader(io.StringIO(outcome.out))
    assert [row["speaker"] for row in rows] == ["Chair", "Speaker 2", "Speaker 2"]


def test_the_page_keeps_its_unsure_mentions_out_of_corrected_chains():
    options = {"chains": True, "corrections": package.Corrections("join Ada Byrne | Nora")}
    plain = package.load("english-2", **options)(TEXT)
    wide = package.load("english-2", unsure_down_to=0.001, **options)(TEXT)
    assert len(wide.mentions) > len(plain.mentions)
    assert wide.chains == plain.chains and len(wide.clusters) == len(wide.entities)


def test_the_server_corrects_every_request_with_chains():
    Path("c.txt").write_text("join Ada Byrne | Nora")
    with in_this_process(served={"model": "english-2", "corrections": "c.txt"}) as client:
        (record,) = client.find(TEXT, chains=True).json["documents"]
        assert [[0, 1], [11, 11]] in record["clusters"]
        assert client.find(TEXT).json["documents"][0]["clusters"] == []


def test_spark_sends_the_lines_and_not_the_path():
    Path("c.txt").write_text("drop Nora")
    recipe = pickle.dumps(Recipe.of({"chains": True, "corrections": "c.txt"}))
    Path("c.txt").unlink()
    detector = package.load(**pickle.loads(recipe).arguments(Path()))
    assert "Nora" not in [mention.text for mention in detector(TEXT).mentions]
