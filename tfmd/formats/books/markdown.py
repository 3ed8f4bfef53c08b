"""Reads Markdown: CommonMark with GitHub's tables, footnotes and front matter."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.attrs import attrs_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from tfmd.document import Document
from tfmd.errors import LimitError
from tfmd.formats.books.html_parts import HtmlBook, keeping_hyphens
from tfmd.formats.source import Source
from tfmd.formats.texts import web_page
from tfmd.formats.texts.text import require_fit
from tfmd.limits import MAX_MARKDOWN_NESTING

# CommonMark takes these for words: Pandoc's fences and ids of headings, and GitHub's alerts.
_NO_WORDS = re.compile(
    r"(?m)^[ \t]*+:{3,}+[ \t]*+(?:\{.*\}|[\w-]*+)[ \t:]*+$| \{#[\w:-]+\}$|(?<=^> )\[![A-Z]+\]$"
)
_NO_FOOTNOTE = re.compile(r"\[\^(?=[^\] \n]{200})")  # the parser would search on from each


def read(source: Source) -> Iterator[Document]:
    require_fit(source.text, source.default_key(0))
    parser = MarkdownIt("js-default", {"html": True, "maxNesting": MAX_MARKDOWN_NESTING + 2})
    parser.use(front_matter_plugin).use(footnote_plugin).use(tasklists_plugin)
    parser.use(attrs_plugin, allowed=["id"], after=("image", "link_close"))
    found: dict[str, Any] = {}
    text = re.sub(r"\r\n?", "\n", source.text).lstrip("\n")
    tokens = parser.parse(_NO_FOOTNOTE.sub(r"\\[^", _NO_WORDS.sub("", text)), found)
    if any(token.level > MAX_MARKDOWN_NESTING for token in tokens):
        raise LimitError(
            f"its blocks nest deeper than the limit of {MAX_MARKDOWN_NESTING}; check it"
        )
    source.left_out["blocks of front matter"] += sum(t.type == "front_matter" for t in tokens)
    unused = list(found.get("footnotes", {}).get("refs", {}).values()).count(-1)
    source.left_out["footnotes that nothing refers to"] += unused
    root = web_page.parse(keeping_hyphens(parser.renderer.render(tokens, parser.options, found)))
    for note in root.select("li.footnote-item"):
        note.add_class("footnote")
    for struck in root.select("s"):
        struck.tag = "del"
    parts = HtmlBook(source)
    parts.add(root, "", lambda link: ("", link.removeprefix("#")))
    yield parts.finished().document()
