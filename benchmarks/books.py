"""Whether a novel has the same characters however it is packed: python benchmarks/books.py NOVEL

With --growth it times the readers of books and of markup on ten times the input instead.
"""

import argparse
import html
import io
import logging
import runpy
import sys
import textwrap
from functools import partial
from pathlib import Path

import docx
from growth import seconds

import tfmd
from tfmd.cli.printing import print_table
from tfmd.formats import parse_files, read_documents
from tfmd.formats.texts.chapters import chapters

SUPPORT = Path(__file__).parent.parent / "tests" / "support"
LARGEST, LIMIT, PAGE_LINES = 10, 11, 50


def packed(text: str) -> dict[str, bytes]:
    """The novel as a file of each kind, by the file's name."""
    made = runpy.run_path(str(SUPPORT / "book_files.py"))
    parts = [text[s.start_char : s.end_char] for s in chapters(text)] or [text]
    book = [[p.strip() for p in part.split("\n\n") if p.strip()] for part in parts]
    word, saved, pages = docx.Document(), io.BytesIO(), []
    for title, *paragraphs in book:
        word.add_heading(title)
        for paragraph in paragraphs:
            word.add_paragraph(paragraph)
        tagged = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)
        pages.append(f"<h2>{html.escape(title)}</h2>{tagged}".replace("\n", "<br/>"))
    word.save(saved)
    markdown = "\n\n".join(
        ("" if n else "# ") + p.replace("\n", "<br>") for c in book for n, p in enumerate(c)
    )
    printable = text.encode("cp1252", "ignore").decode("cp1252").split("\n\n")
    lines = [line for p in printable for line in [*textwrap.wrap(p, 90), ""]]
    sheets = (
        made["lines"](lines[at : at + PAGE_LINES])
        + made["lines"]([f"A Novel {at // PAGE_LINES + 1}"], y=50)
        for at in range(0, len(lines), PAGE_LINES)
    )
    return {
        "novel.txt": text.encode(),
        "gutenberg.txt": (made["HEADER"] + text + made["LICENCE"]).encode(),
        "novel.epub": made["epub"](pages),
        "novel.docx": saved.getvalue(),
        "novel.md": markdown.encode(),
        "novel.pdf": made["pdf"](list(sheets)),
        "novel.html": "".join(pages).encode(),
        "novel.xml": f"<book>{''.join(pages)}</book>".encode(),
    }


def compare_characters(text: str, model: str | None) -> None:
    """A file that gives an earlier one's very text is not predicted again."""
    detector, found = tfmd.load(model, chains=True, threads=1), {}
    by_text: dict[str, dict[str, int]] = {}
    for name, content in list(packed(text).items())[:-2]:
        (document,) = parse_files({name: content}, name)
        if (read := (document.text or "").rstrip()) not in by_text:
            named = (e for e in detector(document).entities if e.kinds["name"])
            people = [entity for entity in named if entity.label == "person"][:LARGEST]
            by_text[read] = {entity.name: len(entity.mentions) for entity in people}
        found[name] = by_text[read]
    names = dict.fromkeys(name for cast in found.values() for name in cast)
    rows = [[name, *(str(cast.get(name, "")) for cast in found.values())] for name in names]
    same = [str(len(cast.keys() & found["novel.txt"].keys())) for cast in found.values()]
    print_table([["Mentions", *found], *rows, [f"The same of the {LARGEST} largest", *same]])


def time_growth(text: str) -> None:
    small, large = (packed("\n\n".join([text] * copies)) for copies in (1, 10))
    rows = []
    for name in small:
        few, many = (partial(parse_files, {name: files[name]}, name) for files in (small, large))
        a, b = seconds(few, many, 1.0)
        rows.append([name, f"{a:.3f}", f"{b:.3f}", f"{b / a:.1f}", "over" * (b / a > LIMIT)])
    print_table([["File", "CPU seconds", "At ten times the size", "Ratio", ""], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("novel", type=Path, help="plain text whose lines are not wrapped")
    parser.add_argument("--model")
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--characters", type=int, default=600_000, help="of the larger input")
    options = parser.parse_args()
    logging.disable()
    sys.path.append(str(SUPPORT))
    text = read_documents(options.novel, "text")[0].text or ""
    if options.growth:
        time_growth(text[: options.characters // 10])
    else:
        compare_characters(text, options.model)


if __name__ == "__main__":
    main()
