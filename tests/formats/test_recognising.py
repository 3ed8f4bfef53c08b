"""What a file is taken for, and the relatives of each format."""

from pathlib import Path

import pytest
from samples import conll, conllu, labelled, parse, spans, zipped

from tfmd import TfmdError
from tfmd.formats import read_documents


@pytest.mark.parametrize("name", ["a.txt", "stdin"])
@pytest.mark.parametrize(
    "text",
    [
        "Ada drove her car down I-95.",
        "Take the I-95\nLeave the I-80\nJoin the I-5\n",
        "She made a U-turn\nHe sent an E-mail\n",
        "So am I\nTry plan B\nTake vitamin E\n",
        "3 people died on Monday when 2 cars hit Ada.",
        "1 person died on Monday when 2 cars hit Ada.",
        "Ada, who ran, fell\nBob, who sat, slept\n",
        "<Ada> Hello there.\n<Bob> Hello.",
        "# Notes\n\nA B-markable_1 is a tag.",
    ],
)
def test_prose_is_text(name, text):
    assert parse(text, name, otherwise="text")[0].text == text


@pytest.mark.parametrize(
    "text",
    [
        "1\tMarta\tB-PER\t-\tann\n2\t#go\tO\t-\t-\n",
        "# newdoc id = a\n# sent_id = 1\n# text = I O\n1\tMarta\tB-PER\t-\tann\n2\t#go\tO\t-\t-\n",
        "#\thttp://example.org\t[2009-10-17]\n1\tMarta\tB-PER\tO\n2\t#go\tO\tO\n",
        "# id 7\tdomain=en\nMarta _ _ B-PER\n#go _ _ O\n",
        "Marta\t\tB-PER\n#go\t\t\tO\n",
        "word\ttag\nMarta\tB-PER\n#go\tO\n",
    ],
)
def test_numbers_and_comments_are_no_words_and_a_hashtag_is_one(text):
    (document,) = parse(text, "a.iob" if "_ _" in text else "a.tsv")
    assert (document.tokens, labelled(document)) == (["Marta", "#go"], [("Marta", "PER")])


def test_chunks_are_left_out_unless_their_column_is_named(caplog):
    text = "-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\nrejects VBZ B-VP O\nit PRP B-NP O\n"
    assert labelled(parse(text, "train.txt")[0]) == [("EU", "ORG")]
    assert "column 3 holds chunks" in caplog.text and "--tag-column" in caplog.text
    assert [m.label for m in parse(text, tag_column=3)[0].mentions] == ["NP", "VP", "NP"]
    with pytest.raises(TfmdError, match="from 2 to 4"):
        parse(text, tag_column=5)


@pytest.mark.parametrize(
    ("header", "opens", "closes"),
    [
        ("# global.Entity = entity-GRP-infstat-MIN\n", "(person-1-new-1", "1)"),
        ("# global.Entity = GRP-etype-infstat\n", "(1-person-new", "1)"),
        ("# global.Entity = entity-GRP-identity\n", "(person-1-Ada", "person-1-Ada)"),
        ("", "(person-1", "person-1)"),
    ],
)
def test_older_releases_of_gum(header, opens, closes):
    inner = opens.replace("1", "2", 1) + ")"
    rows = (1, "her", f"Entity={opens}{inner}"), (2, "son", f"Entity={closes}")
    (document,) = parse(header + conllu(*rows), strict=True)
    assert labelled(document) == [("her", "person"), ("her son", "person")]
    assert not document.chains


def test_sentence_ids_and_spaces_in_words_survive_jsonlines(tfmd):
    text = (
        "# sent_id = a-1\n"
        + conllu((1, "10 000", "_"))
        + "# sent_id = a-2\n"
        + conllu((1, "b", "_"))
    )
    Path("in.conllu").write_text(text)
    tfmd.must("convert", "in.conllu", "-o", "between.jsonlines")
    back = tfmd("convert", "between.jsonlines", "--to", "conllu")
    assert [x for x in back.out.splitlines() if "sent_id" in x] == [
        "# sent_id = a-1",
        "# sent_id = a-2",
    ]
    assert "\t10 000\t" in back.out and not back.err


def test_columns_may_be_lined_up_with_several_tabs():
    crac = (
        "TOKEN\t\tMARKABLE\tMIN\tREFERENCE\nIt\t\t\tB-markable_1=set_1\t\tword_1\t\tnon_referring\n"
    )
    (document,) = parse(crac + "it \t B-markable_2=set_1   word_2\tnew\n")
    assert document.clusters == [[(0, 0)], [(1, 1)]]
    assert spans(parse("0\t\tAda\t\t(1)\n1\t\tran\t\t-\n", "a.conll")[0]) == [(0, 0)]


def test_a_stray_line_between_conll_documents_is_named(caplog):
    text = conll("a", {}) + "Page 2 of the corpus\n" + conll("b", {}, part="002")
    assert [document.tokens for document in parse(text)] == [["a"], ["b"]]
    assert "file:5: this line is outside any document" in caplog.text
    with pytest.raises(TfmdError, match="file:5: "):
        parse(text, strict=True)


def test_brat_fragments_may_come_in_any_order(caplog):
    Path("a.txt").write_text("the old\nmill fell")
    Path("a.ann").write_text("T1\tx 8 12;0 7\tmill the old\nT2\tx 13 17;0 3\tthe fell\n")
    assert labelled(read_documents("a.ann")[0]) == [("the old\nmill", "x")]
    assert "discontinuous mentions: 1" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("a", "{\\rtf1\\ansi Hi.}", "RTF"),
        ("a.xlsx", zipped({"xl/workbook.xml": ""}), "Excel"),
        ("a.pptx", zipped({"ppt/presentation.xml": ""}), "PowerPoint"),
        ("a.zip", zipped({"a.txt": ""}), "unzip it"),
        ("a.zip", zipped({"a.txt": ""})[:-9], "cannot be unzipped"),
        (
            "a.conllu",
            "# global.columns = ID FORM IDENTITY BRIDGING\n1 It _ _\n",
            "Universal Anaphora",
        ),
        ("a.conllu", conllu((1, "It", "_\t(EntityID=1|MarkableID=m1)")), "Universal Anaphora"),
        (
            "a.tsv",
            " # webanno.custom.Thing | value\n\n#id=1\n#text=Hi\n1-1\tHi\tO\n",
            "WebAnno TSV 2",
        ),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_a_format_that_is_not_read_is_named(name, content, format):
    with pytest.raises(TfmdError, match=format):
        parse(content, name, otherwise="text")


PAGE = """<!DOCTYPE html><html><head><title>News</title><style>p { color: red }</style></head>
<body><script>var a = "<p>no</p>";</script><!-- no --><article><h1>Zo&euml; wins</h1>
<p>She drank H<sub>2</sub>O
   &amp; <b>ran</b>.<br>Then &lt;this&gt;<p hidden>No.<ul><li>One<li>Two</ul>
<table><tr><td>Ada<td>Bob</table></article>"""


@pytest.mark.parametrize("name", ["a.html", "a.xml", "stdin"])
def test_a_page_gives_the_text_that_a_browser_shows(name):
    text = "News\n\nZoë wins\n\nShe drank H2O & ran.\nThen <this>\n\nOne\n\nTwo\n\nAda\n\nBob"
    assert parse(PAGE, name)[0].text == text


@pytest.mark.parametrize("name", ["a.xml", "a.nxml", "stdin"])
def test_an_article_from_pubmed_central_gives_its_text(name):
    xml = """<?xml version="1.0"?><!DOCTYPE article PUBLIC "-//NLM//DTD" "JATS.dtd"><article><front>
<article-title>On <italic>E. coli</italic></article-title></front><body><sec><title>Methods</title>
<p><italic>We</italic> grew it in CO<sub>2</sub>&mdash;twice.</p></sec></body></article>"""
    assert parse(xml, name)[0].text == "On E. coli\n\nMethods\n\nWe grew it in CO2—twice."
    with pytest.raises(TfmdError, match="not GENIA"):
        parse(xml, format="genia")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"<html><a>Home</a><a>About</a> us<sup><a>1</a></sup>", "Home About us 1"),
        (b"<?xml version='1.0'?><p>The gene<xref>1</xref> acts</p>", "The gene 1 acts"),
        ("<html><meta charset=windows-1252>“Zoë”".encode("cp1252"), "“Zoë”"),
        ("<html><meta charset=windows-1252>“Zoë”".encode(), "“Zoë”"),
        ("<?xml version='1.0' encoding='ISO-8859-1'?><p>Zoë</p>".encode("latin-1"), "Zoë"),
    ],
)
def test_links_stay_apart_and_a_declared_encoding_is_used(content, text):
    assert parse(content)[0].text == text


def test_a_pages_offsets_are_into_the_text_that_the_output_holds(tfmd):
    Path("a.html").write_text("<p>The <b>miller</b> greeted\n his niece.</p>")
    record = tfmd("predict", "a.html").json
    places = [record["text"][m["start_char"] : m["end_char"]] for m in record["mentions"]]
    assert places == ["The miller", "his", "his niece"]
