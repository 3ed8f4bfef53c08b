"""Chapters, and Project Gutenberg's wrapping, in plain text."""

import pytest
from book_files import HEADER, LICENCE
from samples import SAVED_AS, parse

from tfmd.formats.texts.chapters import Heading, chapters

BODY = "\n\n" + "Ada ran to the mill. " * 12 + "\n\n"


def titles(text, marked=()):
    return [(section.number, section.title) for section in chapters(text, marked)]


@pytest.mark.parametrize("saved", ["plain", "CRLF", "CR", "trailing tabs"])
def test_the_wrapping_is_left_out_and_offsets_still_count_from_the_files_start(saved, caplog):
    content = SAVED_AS[saved](f"{HEADER}Ada ran.{LICENCE}")
    (document,) = parse(content, "a.txt")
    assert document.tokens == ["Ada", "ran", "."] and document.text.strip() == "Ada ran."
    assert document.token_starts[0] == content.index(b"Ada")
    assert f"header and licence: {len((HEADER + LICENCE).split())}" in caplog.text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"{HEADER}Ada ran.{LICENCE}{HEADER}Bo sat.{LICENCE}", "Ada ran. Bo sat."),
        ("***START OF THIS PROJECT GUTENBERG EBOOK A\nTALE***\nAda ran.", "Ada ran."),
        ("Project Gutenberg\n*END*THE SMALL PRINT! Ver.04.29.93*END*\nAda ran.", "Ada ran."),
        (f"Ada ran.{LICENCE}", "Ada ran."),
        ("It says *** END OF THE PROJECT GUTENBERG EBOOK *** there. Ada ran.", None),
        (BODY * 90 + "*** START OF THE PROJECT GUTENBERG EBOOK A ***\nAda ran.", None),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_only_the_wrapping_is_left_out(text, kept):
    assert parse(text, "a.txt")[0].text.split() == (kept or text).split()


def test_a_web_page_loses_the_wrapping_too():
    page = f"<p>{HEADER}Ada ran.{LICENCE}".replace("\n\n", "<p>")
    assert parse(page, "a.html")[0].text == "Ada ran."


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n"])
@pytest.mark.parametrize(
    "headings",
    [
        ["Chapter 1", "Chapter 2"],
        ["CHAPTER I.\nThe Mill", "  CHAPTER II. The Road"],
        ["Chapter One: Home", "Chapter the Last"],
        ["I\nThe Mill", "II", "III."],
    ],
)
def test_chapters_are_found_by_their_wording_but_not_in_a_table_of_contents(headings, ending):
    wanted = [(n, " ".join(heading.split())) for n, heading in enumerate(headings, 1)]
    text = BODY.join(headings) + BODY
    assert titles(text.replace("\n", ending)) == wanted
    for gap in ("\n", "\n\n"):
        contents = "Contents\n\n" + gap.join(h.split("\n")[0] for h in headings) + BODY
        assert titles((contents + text).replace("\n", ending)) == [(0, ""), *wanted]


@pytest.mark.parametrize(
    "text",
    [
        "Chapter 1 tells of Ada.\n\nChapter 2 tells of Bo.",
        "Ada read\nChapter 1\nand then\nChapter 2\nof it.",
        "I\n\nran.\n\nC\n\nis a language.\n\nI\n\nsat.",
        f"Chapter 1{BODY}",
    ],
)
def test_other_lines_begin_no_chapter(text):
    assert titles(text) == []


def test_a_title_and_parts_give_way_to_their_chapters_and_subheadings_do_not_count():
    levels = {"A Tale": 1, "Preface": 2, "Part I": 2, "Chapter 1": 3, "Noon": 4, "Part II": 2}
    levels["Chapter 2"] = 3
    text = "".join(t + ("\n\n" if t[:4] in ("A Ta", "Part") else BODY) for t in levels)
    marked = [Heading(text.index(title + "\n"), title, level) for title, level in levels.items()]
    assert titles(text, marked) == [(0, ""), (0, "Preface"), (1, "Chapter 1"), (2, "Chapter 2")]
    assert chapters(text, marked)[-1].start_char == text.index("Part II")
