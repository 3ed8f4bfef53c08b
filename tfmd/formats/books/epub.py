"""Reads an EPUB 2 or 3 in the order of its spine, with the chapters of its table of contents."""

import io
import posixpath
from collections.abc import Iterator
from functools import cache, partial
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from turbohtml import cssom

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats.archives import EPUB_CONTAINER
from tfmd.formats.books.html_parts import Anchor, HtmlBook, keeping_hyphens
from tfmd.formats.books.package import Package
from tfmd.formats.source import Source
from tfmd.formats.texts import web_page
from tfmd.formats.texts.chapters import Heading
from tfmd.formats.texts.markup import elements
from tfmd.io.declared import decoded
from tfmd.io.textfile import ByteStream

_Entry = tuple[Anchor, str, int]
_ENCRYPTION = "META-INF/encryption.xml"


def read(source: Source) -> Iterator[Document]:
    package = Package(source, "epub", "EPUB book")
    first = _xml(package, EPUB_CONTAINER).find(".//{*}rootfile")
    path = "" if first is None else first.get("full-path", "")
    contents = _xml(package, path)
    items = {item.get("id"): item for item in contents.iterfind(".//{*}item")}
    files = {id: _resolve(path, item.get("href", ""))[0] for id, item in items.items()}
    spine = sorted(contents.iterfind(".//{*}itemref"), key=lambda ref: ref.get("linear") == "no")
    order = list(dict.fromkeys(ref.get("idref") for ref in spine))
    if not order or not set(order) <= items.keys():
        raise package.damaged("its spine is empty, or names a part that it lacks")
    _refuse_encrypted(package, {files[id] for id in order})
    parts, style_sheet = HtmlBook(source), cache(partial(_style_sheet, package))
    for id in order:
        if items[id].get("media-type", "").startswith("image/"):
            source.left_out["pages that are pictures"] += 1
            continue
        root = web_page.parse(keeping_hyphens(_text(package, files[id])), is_xhtml=True)
        for link in root.select("link[rel=stylesheet][href]"):
            link.tag = "style"
            link.set_text(style_sheet(_resolve(files[id], link.attr("href") or "")[0]))
        parts.add(root, files[id], partial(_resolve, files[id]))
    book = parts.finished()
    if not book.body.done:
        raise TfmdError(f"{source.name}: has no text, so it may be a scan; run OCR on it first")
    listed = [
        Heading(parts.places[anchor], title, level)
        for anchor, title, level in _table_of_contents(package, items, files)
        if anchor in parts.places
    ]
    book.headings = listed if len(listed) > 1 else book.headings
    yield book.document()


def _text(package: Package, path: str) -> str:
    data = ByteStream(io.BytesIO(package.read(path)), f"{package.source.name}/{path}")
    return "".join(decoded(data, package.source.encoding))


def _xml(package: Package, path: str) -> Element:
    return next(elements(Source(f"{package.source.name}/{path}", _text(package, path))))


def _style_sheet(package: Package, path: str) -> str:
    """Only the rules that say what is shown, since each chapter gets a copy."""
    css = package.read(path).decode(errors="replace") if path in package else ""
    rules = cssom.StyleSheet(css).rules
    kept = (rule for rule in rules if rule.style.get("display") or rule.style.get("visibility"))
    return "".join(f"{rule.selector_text} {{{rule.style.text}}}" for rule in kept)


def _resolve(base: str, link: str) -> Anchor:
    path, _, id = link.partition("#")
    joined = posixpath.join(posixpath.dirname(base), unquote(path)) if path else base
    return posixpath.normpath(joined).lstrip("/"), unquote(id)


def _refuse_encrypted(package: Package, texts: set[str]) -> None:
    """Fonts are often scrambled in a book that is not protected."""
    if _ENCRYPTION in package:
        locked = _xml(package, _ENCRYPTION).iterfind(".//{*}CipherReference")
        if any(_resolve("", each.get("URI", ""))[0] in texts for each in locked):
            raise TfmdError(f"{package.source.name}: is encrypted (DRM); get a copy without it")


def _table_of_contents(
    package: Package, items: dict[str | None, Element], files: dict[str | None, str]
) -> list[_Entry]:
    present = {files[id]: item for id, item in items.items() if files[id] in package}
    for path, item in present.items():
        if "nav" in item.get("properties", "").split():
            root = web_page.parse(_text(package, path), is_xhtml=True)
            return [
                (_resolve(path, a.attr("href") or ""), a.text, len(list(a.ancestors)))
                for a in root.select(r"nav[epub\:type~=toc] a[href]")
            ]
    for path, item in present.items():
        if "dtbncx" in item.get("media-type", ""):
            return list(_points(_xml(package, path).iterfind("{*}navMap/{*}navPoint"), path, 1))
    return []


def _points(points: Iterator[Element], path: str, level: int) -> Iterator[_Entry]:
    for point in points:
        for target in point.iterfind("{*}content"):
            title = point.findtext("{*}navLabel/{*}text", "").strip()
            yield _resolve(path, target.get("src", "")), title, level
        yield from _points(point.iterfind("{*}navPoint"), path, level + 1)
