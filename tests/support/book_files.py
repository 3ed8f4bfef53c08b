"""Makes small EPUB, Word and PDF files from their specifications, without a reader's library."""

from html import escape

from samples import zipped

HEADER = """The Project Gutenberg eBook of A Tale

This ebook is for the use of anyone anywhere. Mr. Hart wrote to his friends about it.

*** START OF THE PROJECT GUTENBERG EBOOK A TALE ***

Produced by Eve Stone and her
team of volunteers

"""
LICENCE = """

End of Project Gutenberg's A Tale

*** END OF THE PROJECT GUTENBERG EBOOK A TALE ***

You may copy this work. The Foundation keeps its trademark, and it thanks you.
"""
_XHTML = (
    '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml" '
    'xmlns:epub="http://www.idpf.org/2007/ops"><head><title>A Tale</title>'
    '<link rel="stylesheet" href="../style.css"/></head><body>{}</body></html>'
)
_OFFICE = "http://schemas.openxmlformats.org"


def epub(bodies, nav=None, ncx=None, more=()):
    """Part n is `text/part n.xhtml`. The manifest and the archive list them backwards."""
    numbers = range(len(bodies))
    items = [
        f'<item id="p{n}" href="text/part%20{n}.xhtml" media-type="application/xhtml+xml"/>'
        for n in reversed(numbers)
    ]
    files = {f"OPS/text/part {n}.xhtml": _XHTML.format(bodies[n]) for n in reversed(numbers)}
    if nav:
        items.append('<item id="nav" href="nav.xhtml" properties="nav"/>')
        files["OPS/nav.xhtml"] = _XHTML.format(f'<nav epub:type="toc"><ol>{nav}</ol></nav>')
    if ncx:
        items.append('<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>')
        files["OPS/toc.ncx"] = f"<ncx><navMap>{ncx}</navMap></ncx>"
    spine = "".join(f'<itemref idref="p{n}"/>' for n in numbers)
    package = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:'
        'container"><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>',
        "OPS/book.opf": '<package xmlns="http://www.idpf.org/2007/opf">'
        f"<manifest>{''.join(items)}</manifest><spine>{spine}</spine></package>",
    }
    return zipped(package | files | dict(more))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(*runs, style=None, properties=""):
    styled = f'<w:pStyle w:val="{style}"/>' if style else ""
    content = "".join(each if each.startswith("<w:") else run(each) for each in runs)
    return f"<w:p><w:pPr>{styled}{properties}</w:pPr>{content}</w:p>"


def docx(body, strict=False, **parts):
    """`parts` gives the content of `styles`, `footnotes`, `header` and so on."""
    base = "http://purl.oclc.org/ooxml" if strict else _OFFICE
    words = f"{base}/wordprocessingml/{'' if strict else '2006/'}main"
    kinds = f"{base}/officeDocument/{'' if strict else '2006/'}relationships"

    def relations(targets):
        each = (f'<Relationship Id="{k}" Type="{kinds}/{k}" Target="{t}"/>' for k, t in targets)
        opening = f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">'
        return f"{opening}{''.join(each)}</Relationships>"

    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": relations([("officeDocument", "word/document.xml")]),
        "word/_rels/document.xml.rels": relations((name, f"{name}.xml") for name in parts),
    }
    for name, content in {"document": f"<w:body>{body}</w:body>", **parts}.items():
        files[f"word/{name}.xml"] = f'<w:{name} xmlns:w="{words}">{content}</w:{name}>'
    return zipped(files)


PICTURE = "q 600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "


def lines(texts, x=72, y=100, size=10, font="Times"):
    """A PDF's commands for lines from `y` points below the top. `^1^` is a superscript."""
    commands = []
    for number, text in enumerate(texts):
        commands.append(f"BT {x} {792 - y - number * size * 1.2} Td")
        for place, part in enumerate(text.split("^")):
            height, rise = (size * 0.6, size * 0.35) if place % 2 else (size, 0)
            commands.append(f"/{font} {height} Tf {rise} Ts <{part.encode('cp1252').hex()}> Tj")
        commands.append("ET ")
    return " ".join(commands)


def pdf(pages, trailer=""):
    fonts = " ".join(
        f"/{short} << /Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding >>"
        for short, name in {"Times": "Times-Roman", "Courier": "Courier"}.items()
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
    ]
    for page in pages:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} "
            f"0 R /Resources << /Font << {fonts} >> >> >>",
            f"<< /Length {len(page)} >>\nstream\n{page}\nendstream",
        ]
    parts, table, size = ["%PDF-1.4\n"], ["0000000000 65535 f \n"], len("%PDF-1.4\n")
    for number, content in enumerate(objects, 1):
        table.append(f"{size:010} 00000 n \n")
        parts.append(f"{number} 0 obj\n{content}\nendobj\n")
        size += len(parts[-1])
    ending = f"trailer\n<< /Size {len(table)} /Root 1 0 R {trailer} >>\nstartxref\n{size}\n%%EOF\n"
    return "".join([*parts, f"xref\n0 {len(table)}\n", *table, ending]).encode()
