"""The columns of the CRAC 2018 shared task: one document per file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tfmd.document import Document
from tfmd.document.mention import one_per_span
from tfmd.formats.corpora.builder import DocumentBuilder
from tfmd.formats.sink import Sink
from tfmd.formats.source import Source, aligned_columns

HEADER = re.compile(r"\s*TOKEN\s+MARKABLE\b", re.IGNORECASE)
MARKABLE = re.compile(r"(?P<position>[BI])-(?P<markable>markable_[^=@\s]+)(?:=(?P<set>[^@\s]+))?")
TAGGED = re.compile(r"\S++\s++[BI]-markable_[^\s=@]++([=@\t]|\s*$)")


@dataclass
class _Markable:
    start: int
    end: int
    entity: str | None


def read(source: Source) -> Iterator[Document]:
    builder = DocumentBuilder(source, source.default_key(0))
    markables: dict[str, _Markable] = {}
    is_blank = True
    for number, line in source.each_line():
        cells = aligned_columns(line)
        cells[1:] = [part for cell in cells[1:] for part in cell.split()]
        is_blank = is_blank and not cells
        if not cells:
            builder.end_sentence()
        elif not HEADER.match(line):
            builder.add_token(cells[0])
            if len(cells) > 1 and cells[1] not in ("-", "_", "O", ""):
                _read_markables(source, cells, builder.token_count - 1, markables, number)
        elif builder.token_count:
            raise source.error(number, "a second header; give each document a file of its own")
    for markable in markables.values():
        builder.add_mention(markable.start, markable.end, entity=markable.entity)
    if not is_blank:
        yield builder.finish()


def _read_markables(
    source: Source, cells: list[str], token: int, markables: dict[str, _Markable], line: int
) -> None:
    reference = next((cell for cell in cells[2:] if "non_referring" in cell), "")
    references = dict(enumerate(reference.split("@")))
    for position, tag in enumerate(cells[1].split("@")):
        match = MARKABLE.fullmatch(tag)
        if not match:
            raise source.error(line, f"cannot read '{tag}'; write it as B-markable_1=set_1")
        if known := markables.get(match["markable"]):
            # The shared task's scorer also takes a markable from its first word to its last.
            if token > known.end + 1:
                source.left_out["gaps inside discontinuous markables"] += 1
            known.end = token
        elif match["position"] == "B":
            refers = references.get(position) != "non_referring"
            markables[match["markable"]] = _Markable(token, token, match["set"] if refers else None)
        else:
            source.flaw(line, f"{match['markable']} goes on but never began", "start it with B-")


def write(documents: Iterable[Document], sink: Sink) -> None:
    """A markable's minimal span is all of it. The task's scorer takes no blank line."""
    (document,) = documents
    entities, seen = sink.entity_numbers(document), set()
    stacks: dict[int, list[tuple[str, str, str]]] = defaultdict(list)
    for number, mention in enumerate(one_per_span(document.mentions), 1):
        entity = entities[mention.span] + 1
        words = "..".join(f"word_{token + 1}" for token in sorted(set(mention.span)))
        for token in range(mention.start, mention.end + 1):
            tag = f"{'I' if token > mention.start else 'B'}-markable_{number}=set_{entity}"
            stacks[token].append((tag, words, "old" if entity in seen else "new"))
        seen.add(entity)
    sink.write_lines("TOKEN\tMARKABLE\tMIN\tREFERENCE")
    for token, word in enumerate(document.tokens):
        columns = map("@".join, zip(*stacks[token], strict=True))
        sink.write_lines("\t".join([sink.cell(word), *columns]))
