"""The text of HTML and XML files."""

import gzip

import pytest
from samples import parse

from tfmd import TfmdError

BOTH = "Ada ran.\n\nBo sat."
XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'


def text_of(content, name, **options):
    return parse(content, name, **options)[0].text


@pytest.mark.parametrize(
    "hidden",
    [
        '<p style="display:none">Bo sat.</p>',
        '<div STYLE="color: red; DISPLAY : None !important"><p>Bo <b hidden>sat</b>.</p></div>',
        '<p style="visibility: hidden">Bo sat.</p>',
        '<style>p:odd { display: none } .a { display: none }</style><p class="a">Bo sat.',
        "<dialog>Bo sat.</dialog>",
    ],
)
def test_what_is_hidden_is_left_out_and_counted(hidden, caplog):
    assert text_of(f"<p>Ada ran.</p>{hidden}", "a.html") == "Ada ran."
    assert "hidden elements: 1" in caplog.text


@pytest.mark.parametrize(
    "between",
    [
        '<embed hidden src="a.mid">',
        "<source hidden><track hidden><wbr hidden><input hidden><img hidden>",
        '<svg><path d="M0 0">',
        "<math><mrow>",
        '<div style="display:none; display:block">',
        '<style>.a { display: none } .a.on { display: block }</style><div class="a on">',
        "<style>body { display: none } @media print { p { display: none } }</style>",
        '<div style="overflow: hidden; border: none" aria-hidden="true">',
        "<div>" * 2000,
    ],
    ids=lambda between: between[:30],
)
def test_what_a_browser_shows_is_read(between):
    assert text_of(f"<p>Ada ran.</p>{between}<p>Bo sat.</p>", "a.html") == BOTH


def test_a_script_too_deep_to_be_told_from_the_text_is_refused():
    with pytest.raises(TfmdError, match="a.html: .* limit of 500"):
        parse("<div>" * 2000 + "<script>go()</script>", "a.html")


@pytest.mark.parametrize("declared", ['<meta charset="iso-8859-1">', "<meta charset = cp1252>"])
@pytest.mark.parametrize("saved", ["utf-8", "cp1252"])
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_the_whole_file_shows_its_encoding(declared, saved, packed):
    page = f"{declared}<!--{'a' * 70_000}--><p>Zoë ran.</p>"
    assert text_of(packed(page.encode(saved)), "a.html") == "Zoë ran."


def test_a_page_in_two_encodings_is_refused():
    page = "<meta charset=latin1><p>Zoë".encode() + " and Zoë".encode("latin-1")
    with pytest.raises(TfmdError, match="a.html: .*--encoding"):
        parse(page, "a.html")
    assert text_of(page, "a.html", encoding="latin-1").endswith(" and Zoë")


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.xhtml", "{}"),
        ("a.XHTML", XHTML),
        ("stdin", XHTML),
        ("a.html", '<?xml ?><!DOCTYPE html [<!ENTITY nbsp "&#160;">]>' + XHTML),
    ],
)
def test_xhtml_has_cdata_and_empty_elements(name, page):
    body = '<script src="a.js"/><p>Ada <![CDATA[and <Bo>]]> ran<i hidden=""/>.<br/>Cy&nbsp;sat.</p>'
    assert text_of(page.format(body), name) == "Ada and <Bo> ran.\nCy\xa0sat."


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ("<item><description><![CDATA[<p>Ada <b>ran</b>.</p>]]></description></item>", "Ada ran."),
        ("<item><description>&lt;p>Ada ran.&lt;p>Bo sat.</description></item>", BOTH),
        ('<entry><title type="html">Ada &amp;amp; Bo</title><id>1</id></entry>', "Ada & Bo\n\n1"),
        ("<item><description>1 &lt; 2 > 0</description></item>", "1 < 2 > 0"),
        ("<kwd><italic>Mus</italic> <italic>musculus</italic></kwd>", "Mus musculus"),
        ("<a><kwd><bold><sc>CO</sc><sub>2</sub></bold></kwd><kwd>gas</kwd></a>", "CO2\n\ngas"),
        (
            '<article><p>Ada <style face="italic">and Bo</style> ran.</p></article>',
            "Ada and Bo ran.",
        ),
        ("<script><line>Ada ran.</line><line>Bo sat.</line></script>", BOTH),
        ('<doc><style type="text/css">p {}</style><p>Ada ran.</p></doc>', "Ada ran."),
        ("<TEI><s><w>Ada</w><w>ran</w><pc>.</pc></s></TEI>", "Ada ran."),
        (
            "<TEI><l><w>Ada</w> <w>ran</w></l><l><w>Bo</w><c> </c><w>sat</w></l></TEI>",
            "Ada ran\n\nBo sat",
        ),
        (
            '<TEI xmlns="http://www.tei-c.org/ns/1.0"><p><s><pc>(</pc><name><w>Ada</w></name>'
            "<w>'s</w><w>dog</w><pc>)</pc><pc>.</pc></s><s><w>Go</w></s></p></TEI>",
            "(Ada's dog). Go",
        ),
        (
            "<p>By <name><surname>Byrne</surname><given-names>Ada</given-names></name></p>",
            "By Byrne Ada",
        ),
    ],
)
def test_the_text_of_xml(xml, text):
    assert text_of(xml, "a.xml") == text


def test_markup_that_is_the_text_of_other_xml_gets_a_note(caplog):
    assert text_of("<doc><body>Write &lt;b>.</body></doc>", "a.xml") == "Write <b>."
    assert "the text in <body> holds markup" in caplog.text
