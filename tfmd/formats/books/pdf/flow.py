"""Joins lines into paragraphs, across columns and pages."""

import re
from collections.abc import Container
from dataclasses import dataclass, field

from tfmd.formats.books.hyphens import Hyphens
from tfmd.formats.books.pdf.lines import Line

FINISHED = re.compile(r"""[.!?:…]["'”’)\]]*$""")
_BULLET = re.compile(r"[•◦▪●■‣·\uf0b7\uf0a7]|[-–*]\s")
_NUMBERED = re.compile(r"\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]\s")
_LONGEST_INTERRUPTION = 12  # paragraphs, of a caption or a table, that a sentence goes around
_Edges = tuple[float, float]


@dataclass
class Paragraph:
    lines: list[Line]
    column: _Edges
    """The left and the right edge of the column that its last line is in."""


@dataclass
class Flow:
    leading: float
    """The usual distance from one baseline to the next, in ems."""
    width: float
    """That of a full line, in ems."""
    has_notes: bool = False
    paragraphs: list[Paragraph] = field(default_factory=list)
    _latest: Paragraph | None = None

    @property
    def last_line(self) -> Line | None:
        return self._latest.lines[-1] if self._latest else None

    def add(self, column: list[Line], starts: Container[int] = ()) -> None:
        """`starts` has the lines that are known to begin a paragraph."""
        edges = min((n.left for n in column), default=0), max((n.right for n in column), default=0)
        for at, line in enumerate(column):
            is_new = at in starts or _BULLET.match(line.text)
            self._latest = None if is_new else self._continued(line, edges, is_below=at > 0)
            if not self._latest:
                self.paragraphs.append(new := Paragraph([], edges))
                self._latest = new
            self._latest.lines.append(line)
            self._latest.column = edges

    def _continued(self, line: Line, edges: _Edges, is_below: bool) -> Paragraph | None:
        if not (latest := self._latest):
            return None
        last = latest.lines[-1]
        is_alike = abs(last.size - line.size) < 0.12 * line.size and not self._is_short(latest, 0.7)
        if last.has_size(line.size) or (is_below and is_alike):
            return latest if self._goes_on(latest, line, edges, is_below) else None
        # A sentence goes on after a caption or a table, which has another size.
        for paragraph in reversed(self.paragraphs[-_LONGEST_INTERRUPTION:]):
            if (last := paragraph.lines[-1]).has_size(line.size):
                is_cut = not FINISHED.search(last.text[-5:]) and not self._is_short(paragraph, 0.85)
                is_elsewhere = last.page != line.page or paragraph.column != edges
                is_full = last.width > 0.85 * self.width * last.size
                goes_on = line.text[0].islower() or (is_elsewhere and is_full)
                return paragraph if is_cut and goes_on else None
        return None

    def _goes_on(self, paragraph: Paragraph, line: Line, edges: _Edges, is_below: bool) -> bool:
        last = paragraph.lines[-1]
        is_finished = FINISHED.search(last.text[-5:])
        step = (line.y - last.y) / line.size if is_below else self.leading
        has_gap = step > 1.25 * self.leading
        if _NUMBERED.match(line.text) and self._is_short(paragraph, 0.85):
            return False
        if not is_finished and (line.text[0].islower() or last.text.endswith(("-", "\xad"))):
            return not (has_gap and self._is_short(paragraph, 0.5))
        is_a_cell = last.left > sum(paragraph.column) / 2
        if has_gap or step < 0.5 or is_a_cell:
            return False
        if not is_finished:
            is_wrapped = self._wraps(paragraph, line) if is_below else self.has_notes
            return is_wrapped or last.text[-1] == "," or not self._is_short(paragraph, 0.7)
        margin = last.left if is_below and paragraph.lines[1:] else edges[0]
        is_indented = line.left - margin > 0.6 * line.size
        is_reply = last.text[-1] in '"”’' and line.text[0] in '"“‘'
        next_word = (len(line.text.split()[0]) + 2) * line.width / len(line.text)
        has_room = last.right + 1.3 * next_word < paragraph.column[1]
        return not (is_indented or is_reply or has_room or self._is_short(paragraph, 0.6))

    def _is_short(self, paragraph: Paragraph, share: float) -> bool:
        """Whether its last line fills less than that share of its column."""
        last, (left, right) = paragraph.lines[-1], paragraph.column
        return last.right - left < share * max(right - left, min(self.width, 18) * last.size)

    @staticmethod
    def _wraps(paragraph: Paragraph, line: Line) -> bool:
        """In a block that is narrower than its column, the lines are as long as one another."""
        last, before = paragraph.lines[-1], paragraph.lines[-2:-1]
        return bool(before) and last.right > max(before[0].right, line.right) - 4 * line.size


def pieces_of(paragraphs: list[Paragraph], hyphens: Hyphens) -> list[tuple[int, str]]:
    """Each line's page and text, with what joins it to the next."""
    pieces = []
    for paragraph in paragraphs:
        texts = [line.text for line in paragraph.lines]
        for line, text, after in zip(paragraph.lines, texts, [*texts[1:], None], strict=True):
            if after is None:
                text += "\n\n"
            elif text[-2:-1].isalnum() and text[-1] in "-‐":
                text = text[:-1] + hyphens.joint(text[:-1], after)
            elif not re.search(
                r"\S[—–\xad]$|[\u3000-\u9fff\uff00-\uffef]$", text[-2:]
            ) and not re.match(r"—\S", after):
                text += " "
            pieces.append((line.page, text.replace("\xad", "")))
    return pieces
