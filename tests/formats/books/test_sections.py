"""Chapters and pages, in Python, in records and in tables."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from samples import parse

from tfmd import Mention, Section, TfmdError
from tfmd.document.voices import Speech, Voices
from tfmd.formats import read_documents, write_documents
from tfmd.formats.texts.text import from_text


def book(kind="chapter", titles=("One", "Two")):
    document = from_text('Ada ran.\n\n"Go," she said.', "book")
    sections = [Section(kind, 1, titles[0], 0, 10), Section(kind, 2, titles[1], 10, 25)]
    document = replace(document, sections=sections, voices=Voices([Speech(4, 5)]))
    return document.with_mentions([Mention(0, 0), Mention(7, 7)])


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_mentions_and_quotations_know_their_chapter():
    document = book()
    assert [(m.text, m.section.title) for m in document.mentions] == [
        ("Ada", "One"),
        ("she", "Two"),
    ]
    assert [(q.text, q.section.number) for q in document.quotations] == [("Go,", 2)]


@pytest.mark.parametrize("kind", ["chapter", "page"])
def test_a_record_has_them_and_reads_back(kind):
    write_documents([book(kind)], "a.jsonlines")
    record = json.loads(Path("a.jsonlines").read_text())
    assert [item[kind] for item in record["mentions"] + record["quotations"]] == [1, 2, 2]
    (back,) = read_documents("a.jsonlines")
    assert back == book(kind) and [m.section.number for m in back.mentions] == [1, 2]
    assert not any(mention.extra for mention in back.mentions)
    record["sections"].reverse()
    with pytest.raises(TfmdError, match="section 2 does not fit"):
        parse(json.dumps(record))


def test_a_users_own_sections_and_pages_stay_theirs():
    record = '{"text": "Ada ran.", "sections": [{"title": "A"}], "page": 7}'
    (document,) = parse(record)
    assert not document.sections and document.extra["sections"] == [{"title": "A"}]
    write_documents([replace(book("page"), extra={"page": 7})], "a.csv")
    assert [(row["page"], row["input_page"]) for row in rows("a.csv")] == [("1", "7"), ("2", "7")]


def test_a_table_has_the_chapter_and_other_formats_count_it_as_lost(caplog):
    write_documents([book()], "a.csv")
    assert [(r["chapter"], r["chapter_title"]) for r in rows("a.csv")] == [
        ("1", "One"),
        ("2", "Two"),
    ]
    write_documents([book()], "a.conllu")
    assert "chapters or pages: 2" in caplog.text
