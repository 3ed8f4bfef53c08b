"""EPUB, Word and Markdown files."""

import csv
import gzip
import io
import sys
import zipfile
from pathlib import Path

import docx as python_docx
import pytest
from book_files import HEADER, LICENCE, docx, epub, lines, paragraph, pdf, run
from samples import SAVED_AS, parse, zipped

from tfmd import TfmdError
from tfmd.formats import read_documents


def chapters(content, name):
    (document,) = parse(content, name)
    assert (
        "".join(document.text[s.start_char : s.end_char] for s in document.sections)
        == document.text
    )
    return [
        (s.number, s.title, document.text[s.start_char : s.end_char].strip())
        for s in document.sections
    ]


def text_of(content, name):
    return parse(content, name)[0].text


STORY = [(1, "The Mill", "The Mill\n\nAda ran."), (2, "The Road", "The Road\n\nShe sat.")]
PARTS = ["<h2>The Mill</h2><p>Ada ran.</p>", '<h2 id="b">The Road</h2><p>She sat.</p>']
BODY = paragraph("The Mill", style="Heading1") + paragraph("Ada ran.")
BODY += paragraph("The Road", style="Heading1") + paragraph("She sat.")
MARKDOWN = "# The Mill\n\nAda *ran*.\n\nThe Road\n===\n\n[She](b.md) sat.\n"
BOOKS = {"epub": epub(PARTS), "docx": docx(BODY), "md": MARKDOWN.encode()}


@pytest.mark.parametrize("ending", BOOKS)
def test_a_book_is_read_in_order_with_its_chapters(ending):
    assert chapters(BOOKS[ending], f"a.{ending.upper()}") == STORY
    assert chapters(gzip.compress(BOOKS[ending]), f"a.{ending}.gz") == STORY


@pytest.mark.parametrize(
    "content", [BOOKS["epub"], BOOKS["docx"], docx(BODY, strict=True)], ids=len
)
def test_its_content_tells_its_format(content):
    assert chapters(content, "download.zip") == STORY


def test_chains_run_across_chapters_and_the_tables_name_them(tfmd):
    parts = ["<h2>Chapter 1</h2><p>Mrs. Byrne sold her bicycle to a friend."]
    parts.append("<h2>Chapter 2</h2><p>She walked home after that.")
    Path("a.epub").write_bytes(epub(parts))
    tfmd.must("predict", "a.epub", "--chains", "--model", "english-2", "-o", "m.csv")
    rows = {r["text"]: r for r in csv.DictReader(Path("m.csv").read_text("utf-8-sig").splitlines())}
    assert [rows[word]["chapter_title"] for word in ("Mrs. Byrne", "She")] == [
        "Chapter 1",
        "Chapter 2",
    ]
    assert rows["Mrs. Byrne"]["entity"] == rows["She"]["entity"]


def test_the_table_of_quotations_has_the_page(tfmd):
    Path("a.pdf").write_bytes(pdf([lines(["Ada came in."]), lines(['"I am here," she said.'])]))
    (row,) = csv.DictReader(tfmd("quotes", "a.pdf").out.lstrip("\ufeff").splitlines())
    assert (row["text"], row["page"]) == ("I am here,", "2")


def point(title, target, inner=""):
    label = f"<navLabel><text>{title}</text></navLabel>"
    return f'<navPoint>{label}<content src="text/part%20{target}"/>{inner}</navPoint>'


@pytest.mark.parametrize(
    "contents",
    [
        {
            "nav": '<li><a href="text/part%200.xhtml">A Tale</a><ol>'
            '<li><a href="text/part%200.xhtml#a">One</a></li>'
            '<li><a href="./text/part%201.xhtml#b">Two</a></li></ol></li>'
        },
        {"ncx": point("One", "0.xhtml", point("Aside", "1.xhtml")) + point("Two", "1.xhtml#b")},
    ],
    ids=["EPUB 3", "EPUB 2"],
)
def test_the_table_of_contents_decides_and_a_chapter_may_span_files(contents):
    parts = ['<p><a id="a"/>Ada ran.</p>', '<p>Bo hid.</p><p id="b">She sat down by the road.</p>']
    assert chapters(epub(parts, **contents), "a.epub") == [
        (1, "One", "Ada ran.\n\nBo hid."),
        (2, "Two", "She sat down by the road."),
    ]


def test_what_an_epub_leaves_out_and_where_its_notes_go(caplog):
    first = (
        '<h2>The Mill</h2><p>Ada<a epub:type="noteref" href="part%201.xhtml#n">1</a> ran to the '
        'ri<span epub:type="pagebreak">12</span>ver<span class="footnote">It was dry.</span> and '
        "the wa\xadter-\n mill<del> twice</del>.</p>"
        '<pre><code>go()</code></pre><p class="x">No.</p>'
    )
    second = PARTS[1] + (
        '<aside hidden="" epub:type="footnote" id="n"><p>Bo says so. '
        '<a epub:type="backlink" href="part%200.xhtml">back</a></p></aside>'
    )
    book = epub([first, second], more={"OPS/style.css": "p { margin: 0 } .x { display: none }"})
    assert chapters(book, "a.epub") == [
        (1, "The Mill", "The Mill\n\nAda ran to the river and the watermill."),
        STORY[1],
        (1, "The Mill", "It was dry.\n\nBo says so."),
    ]
    for kind in ("page numbers", "deleted passages", "blocks of code", "hidden elements"):
        assert f"{kind}: 1" in caplog.text


@pytest.mark.parametrize("ending", BOOKS)
def test_gutenbergs_wrapping_is_left_out(ending, caplog):
    before, after = (text.strip().split("\n\n") for text in (HEADER, LICENCE))
    html = ["".join(f"<p>{each}</p>" for each in side) for side in (before, after)]
    word = ["".join(map(paragraph, side)) for side in (before, after)]
    markdown = [text.replace("*", r"\*") for text in (HEADER, LICENCE)]
    book = {
        "epub": epub(["<h2>Header</h2>" + html[0], *PARTS, html[1] + "<h2>Licence</h2>"]),
        "docx": docx(BODY.join(word)),
        "md": MARKDOWN.join(markdown),
    }
    assert chapters(book[ending], f"a.{ending}") == STORY
    assert "Project Gutenberg's header and licence" in caplog.text


def test_word_is_read_with_its_changes_accepted(caplog):
    box = f"<w:r><w:pict><w:txbxContent>{paragraph('A box.')}</w:txbxContent></w:pict></w:r>"
    body = (
        paragraph("The Mill\t3", style="Verzeichnis1")
        + paragraph(
            "Ada ",
            "<w:del><w:r><w:delText>walked</w:delText></w:r></w:del>",
            f"<w:ins>{run('ran')}</w:ins><w:moveFrom>{run(' home')}</w:moveFrom>",
            '<w:r><w:footnoteReference w:id="2"/></w:r>',
            run(" secretly", "<w:vanish/>"),
            run(" to ", '<w:vanish w:val="0"/>'),
            properties="<w:rPr><w:del/></w:rPr>",
        )
        + paragraph(
            box,
            f'<w:fldSimple w:instr="SEQ">{run("mill")}</w:fldSimple>',
            "<w:r><w:instrText>PAGE</w:instrText><w:tab/><w:t>A</w:t><w:noBreakHyphen/></w:r>",
            f"<w:moveTo>{run('1 at home.')}</w:moveTo>",
        )
        + f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('Gone')}</w:tc></w:tr>"
        + f"<w:tr><w:tc>{paragraph('Bo')}</w:tc><w:tc>{paragraph('Cy')}</w:tc></w:tr></w:tbl>"
    )
    document = docx(
        body,
        styles='<w:style w:styleId="Verzeichnis1"><w:name w:val="toc 1"/></w:style>',
        footnotes=f'<w:footnote w:id="2">{paragraph(" She was late.")}</w:footnote>',
        header=paragraph("A Tale"),
    )
    text = "Ada ran to mill A-1 at home.\n\nA box.\n\nBo\n\nCy\n\nShe was late."
    assert text_of(document, "a.docx") == text
    for count in ("deleted passages: 2", "hidden passages: 1", "headers and footers: 1"):
        assert count in caplog.text


def test_words_headings_may_have_any_name():
    styles = (
        '<w:style w:styleId="Titel"><w:name w:val="Mine"/>'
        '<w:basedOn w:val="berschrift2"/></w:style>'
        '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>'
    )
    body = paragraph("The Mill", style="Titel") + paragraph("Ada ran.")
    body += paragraph("The Road", properties='<w:outlineLvl w:val="1"/>') + paragraph("She sat.")
    assert chapters(docx(body, styles=styles), "a.docx") == STORY


def test_a_file_that_python_docx_wrote_and_words_lock_file_beside_it():
    document = python_docx.Document()
    for _, title, text in STORY:
        document.add_heading(title)
        document.add_paragraph(text.split("\n")[-1])
    Path("shelf").mkdir()
    document.save("shelf/a.docx")
    Path("shelf/~$a.docx").write_bytes(b"\x03Ada\0\0")
    assert [d.text for d in read_documents("shelf")] == ["\n\n".join(text for *_, text in STORY)]


@pytest.mark.parametrize(
    "saved",
    ["plain", "byte order mark", "UTF-16", "CRLF", "CR", "blank lines around", "trailing tabs"],
)
def test_markdown_loses_its_marks_and_code(saved, caplog):
    markdown = (
        "---\ntitle: A Tale\n---\n\n::: aside\nAda[^a] ran ~~slowly~~ to the `old` wa-\ntermill "
        "![A mill](a.png){width=5}in\nGalway.\n:::\n\n[^a]: She was late.\n[^b]: Unused.\n\n"
        "```py\ngo()\n```\n\n    stop()\n\n- [x] Bo &amp; <b>Cy</b>\n\n| Di |\n|---|\n| Ed |\n"
    )
    assert text_of(SAVED_AS[saved](markdown), "a.md") == (
        "Ada ran to the old watermill in Galway.\n\nBo & Cy\n\nDi\n\nEd\n\nShe was late."
    )
    for count in ("blocks of code: 2", "front matter: 1", "footnotes that nothing refers to: 1"):
        assert count in caplog.text


def test_markdown_can_be_read_as_it_stands():
    assert parse(MARKDOWN, "a.md", format="text")[0].text == MARKDOWN


def encryption(path):
    data = (
        f'<EncryptedData><CipherData><CipherReference URI="{path}"/></CipherData></EncryptedData>'
    )
    return {"META-INF/encryption.xml": f"<encryption>{data}</encryption>"}


def with_a_password(archive):
    """Each entry of its directory says that it is encrypted."""
    return archive.replace(b"\x03\x14\x00\x00\x00\x08", b"\x03\x14\x00\x01\x00\x08")


def test_scrambled_fonts_are_no_encryption():
    assert chapters(epub(PARTS, more=encryption("OPS/a.otf")), "a.epub") == STORY


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.epub", epub(PARTS, more=encryption("OPS/text/part%201.xhtml")), "is encrypted"),
        ("a.epub", with_a_password(BOOKS["epub"]), "is encrypted"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "is encrypted"),
        ("a.epub", epub(['<img src="1.png"/>']), "may be a scan"),
        ("a.docx", docx(paragraph(), image=""), "may be a scan"),
        ("a.epub", epub(PARTS, more={"OPS/book.opf": "<package/>"}), "damaged EPUB"),
        ("a.epub", BOOKS["epub"].replace(b"part 1", b"part 7"), "lacks 'OPS/text/part 1.xhtml'"),
        ("a.epub", BOOKS["epub"][:-30], "cannot be unzipped"),
        ("a.docx", docx("<w:p>"), "damaged Word document"),
        ("a.docx", BOOKS["docx"].replace(b"_rels/.rels", b"_rels/.none"), "damaged Word"),
        ("a.docx", zipped({"word/document.xml": "", "[Content_Types].xml": "<a/>"}), "damaged"),
        ("a.docx", b"Ada ran.", "no Word document; name its format with --from"),
        ("a.md", "> " * 101 + "Ada ran.", "limit of 100"),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_a_refusal_gives_the_cause(name, content, cause):
    with pytest.raises(TfmdError, match=f"^{name}: .*{cause}"):
        parse(content, name)


@pytest.mark.parametrize("ending", ["epub", "docx"])
@pytest.mark.parametrize(
    ("limit", "member"),
    [
        ("MAX_PACKAGE_FILES", "a.png"),
        ("MAX_FILE_BYTES", "a.png"),
        ("MAX_PACKAGE_MARKUP_BYTES", "a.xml"),
    ],
)
def test_an_archive_past_a_limit_is_refused(monkeypatch, ending, limit, member):
    value, count = (9, 9) if limit == "MAX_PACKAGE_FILES" else (9000, 1)
    monkeypatch.setattr(f"tfmd.formats.books.package.{limit}", value)
    assert chapters(BOOKS[ending], "a") == STORY
    with zipfile.ZipFile(larger := io.BytesIO(BOOKS[ending]), "a", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            archive.writestr(f"{number}{member}", bytes(9000))
    with pytest.raises(TfmdError, match=f"^a: unpacked, it is over the limit of {value:,}"):
        parse(larger.getvalue(), "a")


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "tfmd.formats.books.markdown", raising=False)
    monkeypatch.setitem(sys.modules, "markdown_it", None)
    with pytest.raises(TfmdError, match=r"a.md: .*pip install '.\[documents\]'"):
        parse(MARKDOWN, "a.md")
