"""Finding direct speech."""

import ast
import csv
import io
import tarfile
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfmd import Document
from tfmd.formats.texts.text import from_text
from tfmd.languages.english.quotations import find_quotations
from tfmd.languages.paragraphs import paragraph_starts


def spoken(text):
    """Each piece's words, without the marks and the punctuation."""
    document = from_text(text)
    pieces = (document.tokens[q.start : q.stop] for q in find_quotations(document))
    return [" ".join(word for word in piece if word[:1].isalnum()) for piece in pieces]


def turns(text):
    return [quotation.turn for quotation in find_quotations(from_text(text))]


@pytest.mark.parametrize("marks", ["“”", '""', "‘’", "''", "«»", "»«", "„“"])
@pytest.mark.parametrize("has_text", [True, False])
def test_quotations_and_turns_with_any_marks(marks, has_text):
    text = "<Come,> said Ada, <and eat.>\n\n<Not now.>\n\nThe so-called <soup> was the boys' own."
    document = from_text(text.replace("<", marks[0]).replace(">", marks[1]))
    document = document if has_text else Document("a", document.sentences)
    found = [
        (" ".join(document.tokens[q.start + 1 : q.stop - 1]), q.tag_stop - q.stop, q.turn)
        for q in find_quotations(document)
    ]
    assert found == [("Come ,", 3, 1), ("and eat .", 0, 1), ("Not now .", 0, 2)]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("'I was goin' to the boys' school,' he said.", ["I was goin to the boys school"]),
        ("‘So ’tis,’ she said. ‘Give ’em here.’", ["So tis", "Give em here"]),
        ("'Tis late, and the girls' lamps are out.", []),
        ("‘Who is it?’he asked.", ["Who is it"]),
        ('"We will win", she said.', ["We will win"]),
        ('He bought a 12" pipe and a 3" nail.', []),
        ('She liked the word "mill."', []),
        ("— I am late, said Nora, and cold.\n\n— Come in.", ["I am late", "and cold", "Come in"]),
        ("— apples, red ones\n\n— pears\n\n—Anonymous.", []),
    ],
)
def test_apostrophes_inches_terms_and_dashes(text, wanted):
    assert spoken(text) == wanted


@pytest.mark.parametrize("marks", ["“‘’”", "\"''\"", "‘“”’", "““””"])
def test_speech_within_speech_is_one_quotation(marks):
    document = from_text("{}He cried {}Stop that!{} and ran,{} said Ada.".format(*marks))
    (found,) = find_quotations(document)
    assert document.tokens[found.stop :] == ["said", "Ada", "."]
    assert [document.tokens[a + 1 : b - 1] for a, b in found.inner] == [["Stop", "that", "!"]]


@pytest.mark.parametrize("marks", ["“”", '""', "‘’"])
def test_a_speech_of_several_paragraphs_is_one_turn(marks):
    text = "{0}It rained.\n\n{0}Then it snowed.{1}\n\n{0}Did it?{1}".format(*marks)
    assert spoken(text) == ["It rained", "Then it snowed", "Did it"] and turns(text) == [1, 1, 2]


@pytest.mark.parametrize("between", ["\n\n", "\n", "\r\n\r\n"])
@pytest.mark.parametrize("broken", ['"It is late, he said.', 'It is late," he said.'])
def test_a_mark_without_its_partner_spoils_only_its_paragraph(broken, between):
    rest = ["The lamp went out. " * 8 + "All slept.", '"Good night," said Ada.', "She left."]
    found = spoken(between.join([broken, *rest]))
    assert found[-1] == "Good night" and not any("lamp" in words for words in found)


def test_wrapped_lines_and_verse_begin_no_paragraph():
    prose = "\n".join(textwrap.wrap("The mill stood still. Nobody came to it. " * 20, 60))
    document = from_text(f"{prose}\n\nO come,\nAnd stay;\nFor ever.")
    assert [document.tokens[first] for first in paragraph_starts(document)] == ["The", "O"]


@given(st.lists(st.sampled_from([*"\"'“”‘’«»—,.", "said", "Ada", " ", " ", "\n\n"])), st.booleans())
def test_any_marks_give_pieces_in_order(parts, has_text):
    document = from_text("".join(parts))
    found = find_quotations(document if has_text else Document("a", document.sentences))
    edges = [edge for q in found for edge in (q.lead_start, q.start, q.stop, q.tag_stop)]
    assert edges == sorted(edges) and all(edge <= document.token_count for edge in edges)


def test_nearly_all_of_a_novels_annotated_quotations_are_found(shared):
    with tarfile.open(shared / "corpora" / "pdnc.tar.gz") as archive:
        text, table = (
            archive.extractfile(f"pdnc/dev/DaisyMiller/{name}").read().decode()
            for name in ("novel_text.txt", "quotation_info.csv")
        )
    gold = [
        p
        for row in csv.DictReader(io.StringIO(table))
        for p in ast.literal_eval(row["quoteByteSpans"])
    ]
    document = from_text(text)
    starts = document.token_starts
    found = [(starts[q.start], starts[q.stop - 1]) for q in find_quotations(document)]
    hits = sum(any(a <= (start + end) // 2 <= b for a, b in found) for start, end in gold)
    assert hits > 0.99 * len(gold) and len(found) < 1.02 * len(gold)
