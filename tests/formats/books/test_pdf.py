import random
import textwrap

import pytest
from book_files import PICTURE, lines, pdf
from samples import parse

from tfmd import TfmdError
from tfmd.formats.books.hyphens import Hyphens

WORDS = "Ada Bo the miller ran sat by a river and then walked with her old dog to town".split()  # noqa: SIM905


def prose(seed, count=60):
    return "Then " + " ".join(random.Random(seed).choices(WORDS, k=count)) + " at last."


def read(*pages):
    return parse(pdf(pages), "a.pdf")[0]


def pages_of(document):
    return [(s.number, document.text[s.start_char : s.end_char].strip()) for s in document.sections]


@pytest.mark.parametrize(
    "margins",
    [
        lambda n: lines(["A Tale"], y=40) + lines([str(n)], x=300, y=750),
        lambda n: lines([f"Page {n} of 4"], y=750, size=8) + lines(["Case 21-5", "Draft"], y=30),
        lambda n: lines([f"{n + 10} ANN LEE" if n % 2 else f"PART {'XY'[n > 2]} {n + 10}"], y=50),
        lambda n: lines([f"- {'i ii iii iv'.split()[n - 1]} -"], x=300, y=750),  # noqa: SIM905
    ],
)
def test_a_sentence_runs_past_heads_and_numbers_to_the_next_page(margins, caplog):
    wrapped = textwrap.wrap(text := prose(1, 400), 80)
    parts = [wrapped[n * 5 : n * 5 + 5 if n < 3 else None] for n in range(4)]
    document = read(*(lines(part) + margins(n) for n, part in enumerate(parts, 1)))
    assert document.text == text
    assert pages_of(document) == [(n, " ".join(part)) for n, part in enumerate(parts, 1)]
    assert "running heads and page numbers" in caplog.text


def test_headings_and_replies_that_recur_are_no_running_heads():
    texts = [[f"Chapter {n}", prose(n), '"Yes."'] for n in (1, 2, 3)]
    pages = (
        lines([a], y=60) + lines(textwrap.wrap(b, 80)) + lines([c], y=200) for a, b, c in texts
    )
    assert read(*pages).text == "\n\n".join(each for page in texts for each in page)


@pytest.mark.parametrize("drawn", ["in order", "backwards", "row by row"])
def test_columns_are_read_downwards_under_their_title(drawn):
    title, text = "A Very Long Title That Goes Across Both Columns", prose(2, 150)
    wrapped = textwrap.wrap(text, 45)
    half = len(wrapped) // 2 + 1
    places = [(n % half, n // half, line) for n, line in enumerate(wrapped)]
    places = {"in order": places, "backwards": places[::-1], "row by row": sorted(places)}[drawn]
    columns = (lines([line], 72 + 240 * column, 120 + 12 * row) for row, column, line in places)
    assert read("".join(columns) + lines([title], y=80, size=16)).text == f"{title}\n\n{text}"


@pytest.mark.parametrize("label", ["^1^", "^1^ ", "1 ", "1. "])
def test_a_footnote_cuts_no_sentence_and_keeps_its_page(label, caplog):
    first = [
        "Ada Byrne^1^ sold the mill of 90 m^2^ on the 5^th^ of May, and the new",
        "owner gave it to his sis-",
    ]
    second = ["ter, who lived in Galway.", "She kept it."]
    document = read(
        lines(first) + lines([label + "She was born in"], y=700, size=8),
        lines(second) + lines(["Cork."], y=700, size=8),
    )
    assert pages_of(document) == [
        (
            1,
            "Ada Byrne sold the mill of 90 m2 on the 5th of May, and the new "
            "owner gave it to his sis",
        ),
        (2, "ter, who lived in Galway.\n\nShe kept it."),
        (1, "She was born in"),
        (2, "Cork."),
    ]
    assert "sister" in document.tokens and document.text.endswith("it.\n\nShe was born in Cork.")
    assert "marks of footnotes: 1" in caplog.text


def test_a_caption_cuts_no_sentence():
    wrapped = textwrap.wrap(text := prose(3, 120).lower(), 80)
    caption = lines(["Figure 1: The mill"], y=300, size=8)
    assert (
        read(lines(wrapped[:3]) + caption, lines(wrapped[3:])).text
        == f"{text}\n\nFigure 1: The mill"
    )


def test_code_contents_watermarks_and_numbers_of_lines_are_left_out(caplog):
    wrapped = textwrap.wrap(text := prose(4, 500), 80)
    mark = "q 0.7 0.7 -0.7 0.7 300 -200 cm " + lines(["DRAFT"], size=40) + "Q "
    numbers = lines([str(n) for n in range(1, 13)], x=30)
    code = lines(["x = go(1)", "stop(x)"], y=500, font="Courier")
    contents = lines(["The Mill . . . . . . . . 3"], y=70)
    document = read(
        contents + lines(wrapped[:12]) + numbers + mark, lines(wrapped[12:]) + code + mark
    )
    assert document.text == text
    for count in ("numbers of lines: 12", "watermarks: 2", "code: 2", "contents: 1"):
        assert count in caplog.text


def test_a_typewritten_page_that_lies_on_its_side_is_read():
    wrapped = textwrap.wrap(text := prose(5) + " (x = 1)", 60)
    assert read(f"0 1 -1 0 792 0 cm {lines(wrapped, y=300, font='Courier')}").text == text


@pytest.mark.parametrize(
    ("broken", "elsewhere", "whole"),
    [
        ("exam-\nple", "", "example"),
        ("Wen-\ndell", "", "Wendell"),
        ("Black-\npool", "a black pool", "Blackpool"),
        ("MAN-\nSION", "", "MANSION"),
        ("well-\nknown", "", "well-known"),
        ("co-\noperate", "we co-operate", "co-operate"),
        ("to-\nday", "today", "today"),
        ("third-\nparty", "the third party", "third-party"),
        ("with-\nout", "out with it", "without"),
        ("Anglo-\nSaxon", "", "Anglo-Saxon"),
        ("1914-\n18", "", "1914-18"),
        ("breach-\nof-contract", "", "breach-of-contract"),
        ("race-meet-\nings", "", "race-meetings"),
        ("pre-\nand post-war", "", "pre- and post-war"),
        ("thous-\nand", "", "thousand"),
        ("wood-\npulp", "tea-\npot tea-pot ash-\ntray ash-tray", "wood-pulp"),
    ],
)
def test_a_hyphen_stays_only_where_it_belongs_to_its_word(broken, elsewhere, whole):
    assert Hyphens(f"{broken}. {elsewhere}").mended(broken) == whole


def test_one_scanned_page_among_others_is_named(caplog):
    assert pages_of(read(PICTURE, "", PICTURE + lines(["Ada ran."]))) == [(3, "Ada ran.")]
    assert "pages with a picture and no text: 1 (1)" in caplog.text


LOCK = "/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 "
LOCK += f"/O <{'1' * 64}> /U <{'2' * 64}> >>"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf([PICTURE]), "may be a scan; run OCR"),
        (pdf([PICTURE + lines([f"Case 7, Page {n}"], y=20) for n in (1, 2)]), "may be a scan"),
        (pdf([lines(["Ada ran."])], LOCK), "is encrypted"),
        (pdf([lines(["Ada ran."])])[:90], "damaged PDF"),
        (b"<html>Not found</html>", "no PDF"),
        (pdf([lines(["Ada ran."])] * 4), "limit of 3 pages"),
        (pdf([lines([prose(6)], size=2)]), "limit of 100 characters"),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_a_refusal_gives_the_cause(monkeypatch, content, cause):
    monkeypatch.setattr("tfmd.formats.books.pdf.reader.MAX_PDF_PAGES", 3)
    monkeypatch.setattr("tfmd.formats.books.pdf.reader.MAX_PDF_CHARACTERS", 100)
    with pytest.raises(TfmdError, match=f"^a.pdf: .*{cause}"):
        parse(content, "a.pdf")
