"""One self-contained page that shows mentions. This puts its parts together with the data."""

import html
import io
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from tfmd.document import Document
from tfmd.formats.page.record import is_linked, record_of
from tfmd.formats.sink import Sink

SLIDER_FLOOR = 0.05
"""A page holds a detector's mentions down to this score, for its slider to bring in."""
_PART = re.compile(r"/\*([\w/]+\.(?:css|js|html))\*/")


def write(
    documents: Iterable[Document], sink: Sink, threshold: float = 0.0, corrections: str = ""
) -> None:
    """`threshold` is where the slider starts, which is otherwise at the lowest score.

    `corrections` are those that were applied. The file that the page saves begins with them.
    """
    for piece in around(data(documents, threshold, corrections)):
        sink.stream.write(piece.encode())


def data(documents: Iterable[Document], threshold: float, corrections: str) -> Iterator[str]:
    settings = _to_script({"threshold": float(threshold), "corrections": corrections})
    yield settings.removesuffix("}") + ',"documents":['
    for index, document in enumerate(documents):
        yield "," * bool(index) + _to_script(record_of(document, threshold))
    yield "]}"


def around(pieces: Iterable[str]) -> Iterator[str]:
    """The page with that data."""
    before, after = _template().split("/*DATA*/")
    yield before
    yield from pieces
    yield after


def frame(document: Document) -> str:
    """The page as an element that a notebook can hold, apart from the notebook's own styles."""
    page = io.BytesIO()
    write([document], Sink(page))
    lines = len((document.with_text().text or "").splitlines())
    controls = 380 if is_linked(document) else 160
    height = min(600, controls + 40 * lines + 3 * document.token_count)
    return (
        '<iframe sandbox="allow-scripts allow-downloads allow-modals" title="Mentions" '
        f'style="width: 100%; height: {height}px; border: 0" '
        f'srcdoc="{html.escape(page.getvalue().decode())}"></iframe>'
    )


def with_parts(text: str) -> str:
    """Puts each of this folder's files in the place of a comment that names it."""
    folder = files(__package__)
    return _PART.sub(lambda name: with_parts((folder / name[1]).read_text("utf-8")), text)


@cache
def _template() -> str:
    return with_parts("/*page.html*/")


def _to_script(value: Any) -> str:
    """With no "<" in it, no text can end the script element."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
