"""Which columns of an IOB file hold the words and the tags."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from tfmd.formats.source import Source, aligned_columns

TAG = re.compile(r"O|(?P<position>[BIESLU])(?:-(?P<label>.+))?")
DIVIDER = "-DOCSTART-"
_TYPED = re.compile(r"[BIESLU]-[^\W\d_]\S*(?<![.,;:!?])")
_CORENLP = re.compile(r"\d+(\t[^\t]+){3}\t[A-Z_]*[A-Z]\t(\d+|_)\t[\w:]+")
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_CHUNKS |= {"NC", "VC", "PC"}  # CoNLL-2003's German

Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Layout:
    width: int
    word: int
    layers: list[int]
    first_line: int
    is_bare: bool
    """Whether a tag may be a label alone, as in CoreNLP's `PERSON`."""

    def fits(self, cells: list[str]) -> bool:
        return len(cells) == self.width and all(TAG.fullmatch(cells[n]) for n in self.layers)


def looks_like_iob(lines: list[str]) -> bool:
    """Prose can end its lines in "I", "Plan B" or "I-95", so those alone prove nothing."""
    tabbed = any("\t" in line for line in lines)
    rows = [aligned_columns(line) for line in lines if not line.startswith(("#", DIVIDER))]
    if (is_divided := any(line.startswith(DIVIDER) for line in lines)) or not rows:
        return is_divided
    if all(_CORENLP.fullmatch("\t".join(row)) for row in rows):
        return True
    ((width, count),) = Counter(map(len, rows)).most_common(1)
    if count * 3 < len(rows) * 2:
        return False
    rows = [row for row in rows if len(row) == width]
    columns = _tag_columns(rows)
    if not columns or sum(" " in "".join(row) for row in rows) * 2 >= count:
        return False
    tags = {row[column] for row in rows for column in columns if TAG.fullmatch(row[column])}
    typed = list(filter(_TYPED.fullmatch, tags))
    is_continued = any(f"B{tag[1:]}" in tags for tag in typed if tag[0] == "I")
    is_plain = "O" in tags or is_continued or all(map(str.isupper, typed))
    if typed and (tabbed or (count > 1 and is_plain)):
        return True
    return "O" in tags and count > 2


def find_layout(source: Source, lines: Rows) -> Layout:
    """`lines` are one document's, and may hold comments and a row of column names."""
    rows = [line for line in lines if not line[1][0].startswith("#")]
    rows = rows or [line for line in lines if any(map(TAG.fullmatch, line[1][1:]))] or lines
    first_line, first = rows[0]
    cells = [row for _, row in rows if len(row) == len(first)]
    is_corenlp = _CORENLP.fullmatch("\t".join(first))
    columns = [4] if is_corenlp else _tag_columns(cells)
    word = int(bool(is_corenlp) or (_are_numbered(cells) and any(column > 1 for column in columns)))
    columns = [column for column in columns if column > word]
    if source.choices.tag_column:
        layers = _named(source, first_line, first, word)
    elif not columns:
        raise source.error(first_line, "no column of tags such as B-X, I-X and O; check --from")
    else:
        layers = _without_chunks(source, cells, columns, word)
    source.left_out["columns without IOB tags"] += len(first) - 1 - word - len(columns)
    is_bare = not any(row[n] != "O" and TAG.fullmatch(row[n]) for row in cells for n in layers)
    return Layout(len(first), word, layers, first_line, is_bare)


def _tag_columns(rows: list[list[str]]) -> list[int]:
    """Those that mostly hold tags, so that a part-of-speech column is passed over."""
    return [
        column
        for column in range(1, len(rows[0]))
        if sum(bool(TAG.fullmatch(row[column])) for row in rows) * 2 >= len(rows)
    ]


def _are_numbered(rows: list[list[str]]) -> bool:
    """Whether the first column counts each sentence's words, and the second holds them."""
    numbers = [int(row[0]) for row in rows if row[0].isdecimal() and len(row[0]) < 10]
    if len(rows[0]) < 3 or not numbers or len(numbers) < len(rows) - (len(rows) > 2):
        return False
    counted = sum(b in (0, 1, a + 1) for a, b in pairwise([0, *numbers]))
    return counted >= 0.9 * len(numbers) and not all(TAG.fullmatch(row[1]) for row in rows)


def _named(source: Source, line: int, first: list[str], word: int) -> list[int]:
    layers = []
    for name in map(str.strip, (source.choices.tag_column or "").split(",")):
        is_number = name.isdecimal() and len(name) < 10
        column = int(name) - 1 if is_number else first.index(name) if name in first else -1
        if not word < column < len(first):
            raise source.error(
                line,
                f"--tag-column cannot be '{name}'; give a number from {word + 2} to {len(first)}",
            )
        layers.append(column)
    return layers


def _without_chunks(
    source: Source, rows: list[list[str]], columns: list[int], word: int
) -> list[int]:
    labels = {n: {row[n][2:] for row in rows if row[n][1:2] == "-"} for n in columns}
    chunks = [n for n in columns[:-1] if labels[n] and labels[n] <= _CHUNKS]
    # Nested noun phrases fill their columns from the first, and have no other kind of phrase.
    chunks = [
        n for n in chunks if labels[n] != {"NP"} or columns[0] > word + 1 or labels[columns[-1]]
    ]
    if not chunks or labels[columns[-1]] & _CHUNKS:
        return columns
    numbers = ", ".join(str(column + 1) for column in chunks)
    source.notice(
        f"column {numbers} holds chunks, and is left out; --tag-column names the columns to read"
    )
    return [column for column in columns if column not in chunks]
