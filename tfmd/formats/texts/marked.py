"""Text with its mentions in brackets, for a person to read: `[[her|person] bicycle|object]`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tfmd.document import Document
from tfmd.errors import printable
from tfmd.formats.sink import Sink

_COLOURS = (36, 33, 35, 32, 34, 31)  # by depth, so that a bracket's partner stands out
_LONE_RETURN = re.compile(r"\r(?!\n)")


def write(documents: Iterable[Document], sink: Sink, chains: bool = False) -> None:
    """With `chains`, a linked mention ends in its chain's number: `[her|#1]`."""
    terminal = sink.stream.isatty()
    coloured = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    stream = getattr(sink.stream, "unescaped", sink.stream)  # a command's would escape the colours
    for index, document in enumerate(documents):
        marked = "".join(_pieces(document.with_text(), terminal, coloured, chains))
        stream.write(("\n" * bool(index) + marked.removesuffix("\n") + "\n").encode())
        stream.flush()


def _pieces(document: Document, terminal: bool, coloured: bool, chains: bool) -> Iterator[str]:
    def shown(text: str) -> str:
        """A terminal would obey the control characters in a user's text."""
        return _LONE_RETURN.sub(r"\\r", printable(text, keep="\t\n\r")) if terminal else text

    def mark(text: str, depth: int) -> str:
        return f"\x1b[{_COLOURS[depth % len(_COLOURS)]}m{text}\x1b[0m" if coloured else text

    openings: dict[int, list[str]] = defaultdict(list)
    closings: dict[int, list[str]] = defaultdict(list)
    open_ends: list[int] = []
    linked = sorted(document.chains, key=min) if chains and document.has_own_chains else []
    numbers = {span: number for number, chain in enumerate(linked, 1) for span in chain}
    for mention in sorted(document.mentions, key=lambda m: (m.start, -m.end)):
        assert mention.start_char is not None and mention.end_char is not None
        open_ends = [end for end in open_ends if end >= mention.start]
        label = f"|{shown(mention.label)}" if mention.label else ""
        label += f"|#{numbers[mention.span]}" if mention.span in numbers else ""
        if mention.singleton_probability is not None:
            label += f"|singleton {mention.singleton_probability:.2f}"
        openings[mention.start_char].append(mark("[", len(open_ends)))
        closings[mention.end_char].insert(0, mark(f"{label}]", len(open_ends)))
        open_ends.append(mention.end)
    text, reached = document.text or "", 0
    for place in sorted({*openings, *closings, len(text)}):
        yield from (shown(text[reached:place]), *closings[place], *openings[place])
        reached = place
