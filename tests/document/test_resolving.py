"""Pronouns are replaced grammatically, in texts whose links are marked in them."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from marked_texts import linked

import tfmd as package
from tfmd import Corrections, Section, TfmdError
from tfmd.formats import write_documents

ADA = "{Ada|a} came. "


@pytest.mark.parametrize(
    "marked, expected",
    [
        ("{She|a} sold {{her|a} bicycle|b object}.", "Ada sold Ada's bicycle."),
        ("We met {her|a}, and gave {her|a} a book.", "We met Ada, and gave Ada a book."),
        ("We met {{her|a} and {Tom|t}|both}.", "We met Ada and Tom."),
        ("The book is {hers|a}, and {her|a} own.", "The book is Ada's, and Ada's own."),
        ("{She|a}’s late, and {she|a}’s been ill.", "Ada is late, and Ada has been ill."),
        ("{She|a}’s gone.", "Ada’s gone."),
        ("{She|a}'d never go, as {she|a}'d said.", "Ada would never go, as Ada had said."),
        ("{She|a}’ll see {{her|a} father|f}.", "Ada will see Ada’s father."),
        ("{SHE|a} WON.", "ADA WON."),
        ("{She|a 0.4} blamed {herself|a}.", "She blamed herself."),
        ("{She|a} won, didn't {she|a}?", "Ada won, didn't she?"),
        ("We saw {her|a} smile, and {she|a}'d put it down.", "="),
        ("Ask him or {her|a}, or {her|a} ladyship, or {she|a} who knows.", "="),
        ("It rains, and {it|a} seems that “{her|a}” is a word.", "="),
    ],
)
def test_a_name_fits_its_place_or_the_pronoun_stays(marked, expected):
    document = linked(ADA + marked)
    assert str(document.resolved()) == (
        document.text if expected == "=" else "Ada came. " + expected
    )


@pytest.mark.parametrize(
    "marked, expected",
    [
        ("{A dog|d} ran. {It|d} hid {{its|d} bone|b}.", "The dog hid the dog's bone."),
        (
            "{Wild dogs|d} bark. We feed {them|d} {{their|d} meat|m}.",
            "We feed wild dogs wild dogs' meat.",
        ),
        (
            "{The children|c} ran. {They|c}'re in {{their|c} den|d}.",
            "The children are in the children's den.",
        ),
        ("{Ada|a} has {{her|a} cat|c}. {It|c} purrs.", "Ada's cat purrs."),
        ("{{My|me} aunt|a} came. We fed {her|a}.", "We fed my aunt."),
        ("{Every boy|b} sang. {He|b} was paid.", "He was paid."),
        ("{Acme|a firm} grew. {They|a firm} are rich.", "They are rich."),
        ("{Acme Inc.|a firm} grew fast. We sold {it|a firm}.", "We sold Acme Inc."),
        ("{The Hatter|h} sat. So {he|h} slept.", "So the Hatter slept."),
        ("{James|j} sat. {{His|j} hat|h} fell.", "James's hat fell."),
    ],
)
def test_a_phrase_is_made_definite_and_agrees_with_its_verb(marked, expected):
    assert linked(marked).resolved().text.endswith(". " + expected)


def test_a_rival_since_the_last_name_makes_a_pronoun_unsure_until_it_is_confirmed():
    alone = "{Ada|a} met {Tom|t}, and {he|t 0.3} bowed. {She|a 0.8} left."
    rival = "{Ada|a} met {Eve|t}, and {she|t 0.3} bowed. {She|a 0.8} left."
    assert linked(alone).resolved().text.endswith("he bowed. Ada left.")
    assert linked(rival).resolved().replacements == []
    confirmed = Corrections("move [She] left | Ada\nrename Ada | Miss Byrne").apply(linked(rival))
    assert confirmed.resolved().text.endswith("she bowed. Miss Byrne left.")


def test_a_pronoun_that_contradicts_a_title_stays():
    assert not linked("{Mrs. Kemp|k} sat. {He|k 0.9} slept.").resolved().replacements


def test_every_replacement_has_its_place_in_both_texts():
    text = "😀 Ada sold her bicycle.\r\nShe’s sorry, but Tom Kemp says he likes it."
    resolved = package.load("english-2", chains=True)(text).resolved(0)
    assert resolved.text.startswith("😀 Ada sold Ada’s bicycle.\r\nAda is sorry")
    restored = resolved.text
    for r in reversed(resolved.replacements):
        assert text[r.start_char : r.end_char] == r.original
        assert restored[r.resolved_start_char : r.resolved_end_char] == r.text
        restored = restored[: r.resolved_start_char] + r.original + restored[r.resolved_end_char :]
    assert restored == text


BOOK = """{Tom Kemp|t} bought a mill. {Kemp|t} paid well, and {he|t} was glad.

{He|t} hired a man. “<<Work hard,|t>>” said {Kemp|t}. {He|x 0.1} did so.

{Kemp|t} slept."""


def test_passages_begin_clearly_name_people_in_full_and_keep_to_chapters():
    document = linked(BOOK)
    assert [passage.text for passage in document.passages(16)] == [
        "Tom Kemp bought a mill. Kemp paid well, and Kemp was glad.",
        "Tom Kemp hired a man. “Work hard,” said Kemp. He did so.\n\nKemp slept.",
    ]
    cut = document.text.index("Kemp slept")
    chapters = [Section("chapter", 1, "", 0, cut), Section("chapter", 2, "", cut, cut + 11)]
    assert replace(document, sections=chapters).passages(99)[1].text == "Tom Kemp slept."
    for words in (1, 5, 9):
        pieces = [document.text[p.start_char : p.end_char] for p in document.passages(words)]
        assert " ".join(pieces).split() == document.text.split()


def test_a_record_of_a_passage_has_its_place_and_speakers(tfmd):
    write_documents([linked(BOOK, "book")], "book.jsonlines")
    tfmd.must("resolve", "book.jsonlines", "--passages", 16, "-o", "out.jsonl")
    _, second = map(json.loads, Path("out.jsonl").read_text("utf-8").splitlines())
    assert (second["doc_key"], second["passage"], second["speakers"]) == ("book", 1, "Tom Kemp")
    assert (
        second["replacements"][0]["start_char"]
        == second["start_char"]
        == linked(BOOK).text.index("He hired")
    )
    assert len(tfmd.must("resolve", "book.jsonlines", "--passages", 16).out.splitlines()) == 2


def test_a_table_keeps_its_rows_and_columns_and_gains_the_text(tfmd):
    Path("in.csv").write_text("id,body,resolved\n7,Ada sold her bicycle.,no\n8,,yes\n")
    flags = "--text-column", "body", "--model", "english-2", "--min-score", 0
    tfmd.must("resolve", "in.csv", *flags, "-o", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[:4] for row in csv.reader(file)] == [
            ["id", "body", "input_resolved", "resolved"],
            ["7", "Ada sold her bicycle.", "no", "Ada sold Ada's bicycle."],
            ["8", "", "yes", ""],
        ]


def test_what_cannot_be_resolved_is_refused(tfmd):
    with pytest.raises(TfmdError, match="has no chains"):
        package.load()("Ada sold her bicycle.").resolved()
    document = linked(ADA + "{She|a} left.")
    unscored = document.with_mentions(replace(m, score=0.9, extra={}) for m in document.mentions)
    with pytest.raises(TfmdError, match="links have no scores"):
        unscored.resolved()
    for flags, message in {
        ("--min-score", 70): "from 0 to 1",
        ("--passages", 0): "cannot have 0 words",
        ("--language", "nl"): "only English",
        ("-o", "a.html"): "end the name in .txt",
    }.items():
        assert message in tfmd("resolve", "--text", "Ada ran.", *flags).error
