"""From a PDF's pages to one text, with its footnotes after it."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, pairwise
from typing import IO

import pypdfium2

from tfmd.document import Document, Section
from tfmd.document.section import PAGE
from tfmd.errors import LimitError, TfmdError
from tfmd.formats.books.book import add_section, document_of, unwrapped
from tfmd.formats.books.hyphens import Hyphens
from tfmd.formats.books.pdf import footnotes
from tfmd.formats.books.pdf.flow import Flow, pieces_of
from tfmd.formats.books.pdf.lines import Line, commonest_size, lines_of
from tfmd.formats.books.pdf.margins import without_margins
from tfmd.formats.source import Source
from tfmd.io.spool import seekable
from tfmd.limits import MAX_PDF_CHARACTERS, MAX_PDF_PAGES

_PDFIUM = threading.Lock()  # it is not safe for threads
_UNREADABLE = re.compile("[\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_LEADERS = re.compile(r"(?:\. ?){6}\s*(?:\d{1,4}|[ivx]+)$")
_OF_CODE = re.compile(r"[={}<>$\\_#|]|\w\(|;$")


def read(source: Source) -> Iterator[Document]:
    if not source.data or b"%PDF-" not in source.data.opening[:1024]:
        raise TfmdError(f"{source.name}: this is no PDF; name its format with --from")
    with seekable(source.data) as stream, _PDFIUM:
        pages, with_pictures = _pages(source, stream)
    every_line = [line for page in pages for line in page]
    size = commonest_size(every_line)
    usual = [line for line in every_line if line.has_size(size)]
    steps = Counter(b.y - a.y for a, b in pairwise(usual) if 0.9 * size < b.y - a.y < 3 * size)
    leading = _leading(steps, size)
    widths = sorted(line.width / size for line in usual) or [0]
    # What runs in another direction than its page, such as a stamp, is set aside like a note.
    upright, turned = zip(*map(_by_direction, pages), strict=True)
    upright_pages = without_margins(list(upright), size, leading, source.left_out)
    if not any(upright_pages) and not with_pictures:
        upright_pages = list(upright)
    _require_text(source, upright_pages, with_pictures)
    measures = leading / size, widths[len(widths) * 9 // 10]
    body, notes = Flow(*measures), Flow(*measures, has_notes=True)
    is_typewritten = sum(line.is_typewritten for line in usual) * 2 > len(usual)
    for page in upright_pages:
        prose = [line for line in page if not _LEADERS.search(line.text[-40:])]
        source.left_out["lines of tables of contents"] += len(page) - len(prose)
        page = prose if is_typewritten else _without_code(prose, source.left_out)
        for above, below, starts in footnotes.divided(page, size, notes.last_line, source.left_out):
            body.add(above)
            notes.add(below, starts)
    for page in _once_each(turned, source.left_out):
        notes.add(page, [0])
    hyphens = Hyphens("\n".join(line.text for line in every_line))
    yield _document(
        source, pieces_of(body.paragraphs, hyphens), pieces_of(notes.paragraphs, hyphens)
    )


def _pages(source: Source, stream: IO[bytes]) -> tuple[list[list[Line]], set[int]]:
    """Each page's lines, and the numbers of the pages that have a picture."""
    pages, with_pictures, characters = [], set(), 0
    try:
        with closing(pypdfium2.PdfDocument(stream)) as file:
            if len(file) > MAX_PDF_PAGES:
                raise LimitError(f"it is over the limit of {MAX_PDF_PAGES:,} pages; split it")
            for number, page in enumerate(file, 1):
                with closing(page), closing(page.get_textpage()) as text:
                    if (characters := characters + text.count_chars()) > MAX_PDF_CHARACTERS:
                        limit = f"{MAX_PDF_CHARACTERS:,} characters"
                        raise LimitError(f"it is over the limit of {limit}; split it")
                    pages.append(lines_of(text.raw, number))
                    if next(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]), None):
                        with_pictures.add(number)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise TfmdError(
                f"{source.name}: is encrypted; save it again without its password"
            ) from None
        raise TfmdError(f"{source.name}: damaged PDF; fetch it again") from None
    return pages, with_pictures


def _leading(steps: Counter[float], size: float) -> float:
    """The smallest common step, since a text of short paragraphs has more gaps than steps."""
    least = max(steps.values(), default=0) / 3
    return min((step for step, count in steps.items() if count >= least), default=1.2 * size)


def _require_text(source: Source, pages: list[list[Line]], with_pictures: set[int]) -> None:
    text = "".join(line.text for page in pages for line in page)
    if not text:
        raise TfmdError(f"{source.name}: has no text, so it may be a scan; run OCR on it first")
    if len(_UNREADABLE.findall(text)) * 4 > len(text):
        raise TfmdError(
            f"{source.name}: its fonts do not say which letters they show; run OCR on it first"
        )
    if scans := [str(n) for n, page in enumerate(pages, 1) if not page and n in with_pictures]:
        source.notice(
            f"pages with a picture and no text: {len(scans):,} ({', '.join(scans[:10])}"
            f"{' and more' * bool(scans[10:])}); if they are scans, run OCR on it first"
        )


def _by_direction(page: list[Line]) -> tuple[list[Line], list[Line]]:
    angles: Counter[int] = Counter()
    for line in page:
        angles[line.angle] += len(line.text)
    usual = max(angles, key=angles.__getitem__, default=0)
    return [n for n in page if n.angle == usual], [n for n in page if n.angle != usual]


def _once_each(turned: tuple[list[Line], ...], left_out: Counter[str]) -> Iterator[list[Line]]:
    """One that recurs is a watermark."""
    counts = Counter(text for page in turned for text in {line.text for line in page})
    for page in turned:
        kept = [line for line in page if counts[line.text] == 1]
        left_out["watermarks"] += len(page) - len(kept)
        for line in kept:
            line.text = footnotes.without_marks(line.text, set(), left_out)
        yield kept


def _without_code(page: list[Line], left_out: Counter[str]) -> list[Line]:
    kept: list[Line] = []
    for is_typewritten, run in groupby(page, lambda line: line.is_typewritten):
        lines = list(run)
        if is_typewritten and sum(bool(_OF_CODE.search(n.text)) for n in lines) * 2 >= len(lines):
            left_out["lines of code"] += len(lines)
        else:
            kept += lines
    return kept


def _document(
    source: Source, body: list[tuple[int, str]], notes: list[tuple[int, str]]
) -> Document:
    kept = unwrapped([text for _, text in body], source)
    pieces = [(page, text) for (page, _), text in zip(body, kept, strict=True) if text] + notes
    text, start = "".join(text for _, text in pieces).rstrip(), 0
    sections: list[Section] = []
    for page, piece in pieces:
        end = min(start + len(piece), len(text))
        add_section(sections, Section(PAGE, page, "", start, end))
        start = end
    return document_of(source, text, sections, [])
