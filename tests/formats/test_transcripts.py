"""Transcripts and subtitles: their words, speakers and times."""

import csv
import io
from pathlib import Path

import pytest
from samples import SAVED_AS

import tfmd as package
from tfmd.formats import read_documents

WORDS = "Did you sell my boat? Tell me.\n\nI sold it & left, Ada."
FILES = {
    "a.txt": (
        "[00:01] Ada Byrne: Did you sell my boat?\nTell me.\n\n"
        "BO (0:01:05): I sold it & left, Ada.\n"
    ),
    "a.vtt": (
        "WEBVTT\nKind: captions\n\nNOTE checked\n\nfirst\n00:01.000 --> 00:03.000 align:start\n"
        "<v.loud Ada Byrne>Did you <i>sell</i>\nmy boat?\n\n00:03.000 --> 00:04.500\nTell me.\n\n"
        "00:01:05.000 --> 00:01:07.000\n<v BO>I sold it &amp; left, Ada.</v>\n"
    ),
    "a.srt": (
        "1\n00:00:01,000 --> 00:00:03,000\nAda Byrne: Did you <i>sell</i>\nmy boat?\n\n"
        "2\n00:00:03,000 --> 00:00:04,500\n{\\an8}Tell me.\n"
        "3\n00:01:05,000 --> 00:01:07,000\nBO: I sold it & left, Ada.\n"
    ),
    "a.csv": (
        "who,said,start_time,room\nAda Byrne,Did you sell my boat?,1,4\nAda Byrne,Tell me.,3,4\n"
        'BO,"I sold it & left, Ada.",01:05,5\n'
    ),
}
FLAGS = {"a.txt": ["--from", "transcript"], "a.csv": ["--speaker-column", "who"]}


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"))))


@pytest.mark.parametrize("name", FILES)
def test_labels_are_no_words_and_a_speaker_is_a_fact(tfmd, name):
    Path(name).write_text(FILES[name])
    tfmd.must("predict", name, *FLAGS.get(name, []), "--chains", "-o", "out.jsonlines")
    (document,) = read_documents("out.jsonlines")
    assert document.text == WORDS
    turns = [(q.speaker.name, q.addressee.name, q.start_time, q.score) for q in document.quotations]
    assert turns == [("Ada Byrne", "BO", 1, 1), ("BO", "Ada Byrne", 65, 1)]
    said = {e.name: [m.text for m in e.mentions] for e in document.entities if e.is_named}
    assert said == {"Ada Byrne": ["my", "me", "Ada"], "BO": ["you", "I"]}
    ends = [row["end_time"] for row in rows_of(tfmd.must("quotes", "out.jsonlines").out)]
    assert ends == (["", ""] if name in FLAGS else ["4.5", "67.0"])
    assert name != "a.csv" or [cue["room"] for cue in document.extra["cues"]] == ["4", "4", "5"]


@pytest.mark.parametrize("way", sorted(SAVED_AS))
@pytest.mark.parametrize("name", ["a.txt", "a.vtt", "a.srt"])
def test_however_it_was_saved(name, way):
    Path(name).write_bytes(SAVED_AS[way](FILES[name]))
    (document,) = read_documents(name, "transcript" if name == "a.txt" else None)
    assert document.text == WORDS and document.speakers[0::12] == ["Ada Byrne", "BO"]


def test_a_name_may_hold_a_no_break_space():
    Path("a.txt").write_text("Ada\u00a0Byrne: Hello.", "utf-8")
    assert read_documents("a.txt", "transcript")[0].speakers == ["Ada Byrne"] * 2


def test_a_plain_text_stays_as_it_is_and_its_labels_still_give_turns():
    text = "Ada: I sold my boat.\nTom: I saw your boat, Ada.\nADA: I know."
    document = package.load(chains=True)(text)
    assert document.text == text and document.narrator is None
    turns = [(q.speaker.name, q.text) for q in document.quotations]
    assert turns == [
        ("Ada", "I sold my boat."),
        ("Tom", "I saw your boat, Ada."),
        ("Ada", "I know."),
    ]
    ada = document.quotations[0].speaker
    assert [m.text for m in ada.mentions] == ["Ada", "I", "my", "your", "Ada", "ADA", "I"]


@pytest.mark.parametrize(
    "text",
    [
        "BACKGROUND: Cells divide.\nMETHODS: We counted them.\nRESULTS: They grew.",
        "From: Ada Byrne\nTo: Tom Kemp\nSubject: Boats\n\nI sold my boat.",
    ],
)
def test_headings_are_no_speakers(text):
    assert package.load(chains=True)(text).quotations == []


def test_an_id_column_cuts_a_table_into_transcripts():
    Path("a.csv").write_text("talk,speaker,text\nx,Ada,Hello.\nx,Bo,Hi.\ny,Ada,Bye.\n")
    found = read_documents("a.csv", speaker_column="speaker", id_column="talk")
    assert [(d.doc_key, d.text) for d in found] == [("x", "Hello.\n\nHi."), ("y", "Bye.")]


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\nHi.\n\nThere.\n",
            "",
            "a.srt:5: this text belongs",
        ),
        ("a.vtt", "WEBVTT\n\n00:01 --> soon\nHi.\n", "", "a.vtt:3: these are no times"),
        ("a.txt", "Ada ran home.", "--from transcript", "--from text"),
        ("a.csv", "speaker,text\nAda,Hi there.\n", "--speaker-column speakr", "'speaker'"),
    ],
)
def test_what_is_no_transcript_is_refused(tfmd, name, content, flags, message):
    Path(name).write_text(content)
    assert message in tfmd("convert", name, *flags.split()).error


@pytest.mark.parametrize(
    ("name", "first"), [("voices.vtt", "Michael Young"), ("podcast.srt", "Travis")]
)
def test_real_subtitles_keep_every_cue(shared, name, first):
    path = shared / "samples" / name
    (document,) = read_documents(path)
    assert document.speakers[0] == first and "-" not in document.speakers
    times = {cue["start_time"] for cue in document.extra["cues"]}
    assert len(times) == path.read_text("utf-8").count("-->")
