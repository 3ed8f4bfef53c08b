import csv
import io
import json
from pathlib import Path

import pytest
from marked_texts import linked

from tfmd import Corrections, entities_across
from tfmd.formats import write_documents

HARBOUR = " Trawlers left Galway harbour, and Kilronan ferries stayed."
ORCHESTRA = " Violins opened the Vienna season with Brahms symphonies."


def shelf(*texts):
    return [linked(text, key) for key, text in zip("abcdefgh", texts, strict=False)]


def rows(*texts, corrections=None):
    found = entities_across(shelf(*texts), corrections)
    return sorted((entity.name, "".join(entity.counts)) for entity in found)


def test_two_people_of_one_surname_stay_apart_and_the_subject_tells_who_is_meant():
    texts = (
        "{Tom Kemp|k} sailed." + HARBOUR,
        "{Nora Kemp|k} played." + ORCHESTRA,
        "{Kemp|k} bowed." + ORCHESTRA,
        "{Kemp|k} moored." + HARBOUR,
        "{Kemp|k} planted barley.",
        "{Nora Kemp|k} retired.",
    )
    assert rows(*texts) == [("Kemp", "e"), ("Nora Kemp", "bcf"), ("Tom Kemp", "ad")]


def test_a_surname_that_fits_two_equally_goes_to_neither():
    texts = (f"{{{name}|k}} sailed.{HARBOUR}" for name in ("Tom Kemp", "Nora Kemp", "Kemp"))
    assert len(rows(*texts)) == 3


@pytest.mark.parametrize(
    "one, other, label, count",
    [
        ("Dr. Regina M. Byrne", "Regina Byrne", "person", 1),
        ("William Kemp", "Bill Kemp", "person", 1),
        ("José Luna", "JOSE LUNA", "person", 1),
        ("World Health Organization", "WHO", "organization", 1),
        ("Acme Inc.", "Acme", "organization", 1),
        ("Mt Cook", "Mount Cook", "place", 1),
        ("George W. Bush", "George H. W. Bush", "person", 2),
        ("Tom Kemp Jr.", "Tom Kemp Sr.", "person", 2),
        ("Mr. Kemp", "Mrs. Kemp", "person", 2),
        ("Jane Bennet", "Mrs. Bennet", "person", 2),
        ("New Mexico", "Mexico", "place", 2),
        ("New York Times", "New York", "organization", 2),
    ],
)
def test_which_names_meet_in_texts_on_one_subject(one, other, label, count):
    assert (
        len(rows(*(f"Then {{{name}|x {label}}} won.{HARBOUR}" for name in (one, other)))) == count
    )


def test_a_weekday_needs_one_subject_and_a_town_does_not():
    texts = ["It was {Monday|m time}." + about for about in (HARBOUR, ORCHESTRA, HARBOUR)]
    assert rows(*texts) == [("Monday", "ac"), ("Monday", "b")]
    texts = ["It was {Perth|p place}." + about for about in (HARBOUR, ORCHESTRA)]
    assert rows(*texts) == [("Perth", "ab")]


def test_corrections_hold_between_documents():
    texts = "{Mark Twain|t} wrote.", "{Clemens|c} sailed.", "{Tom Kemp|k} ran." + HARBOUR
    texts += ("{Kemp|k} sat." + HARBOUR,)
    assert len(rows(*texts)) == 3
    corrections = Corrections("join Mark Twain | Clemens\napart Tom Kemp | Kemp")
    assert rows(*texts, corrections=corrections) == [
        *(("Kemp", "d"), ("Mark Twain", "ab"), ("Tom Kemp", "c"))
    ]


def test_the_table_has_each_documents_count_even_if_two_have_one_key(tfmd):
    texts = "{Ada Byrne|a} lost {her|a} way to {Galway|g place}.", "{Ada Byrne|a} met {Tom|t}."
    write_documents([linked(text, "news") for text in texts], "all.jsonlines")
    outcome = tfmd.must("entities", "all.jsonlines", "--across", "--min-mentions", 3)
    (row,) = csv.DictReader(io.StringIO(outcome.out))
    assert (row["name"], row["mentions"], row["documents"]) == ("Ada Byrne", "3", "2")
    assert json.loads(row["counts"]) == {"news": 2, "news-2": 1}
    shown = tfmd.must("entities", "all.jsonlines", "--across", "--types", "place", "--to", "text")
    assert shown.out.splitlines()[1].split() == ["Galway", "place", "1", "1"]
    assert "name a file" in tfmd("entities", "all.jsonlines", "--across", "-o", "out/").error


def test_a_file_that_cannot_be_read_does_not_cost_the_others_their_rows(tfmd):
    write_documents(shelf("{Ada Byrne|a} lost {her|a} way."), "a.jsonlines")
    Path("b.jsonlines").write_text("{")
    outcome = tfmd("entities", "a.jsonlines", "b.jsonlines", "--across", "--to", "text")
    assert "1 of 2 files" in outcome.error and "Ada Byrne" in outcome.out
