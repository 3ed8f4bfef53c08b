"""From the letters that PDFium finds on a page to its lines."""

import ctypes
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import pypdfium2.raw as pdfium

RAISED, LOWERED = "\x01", "\x02"
"""In a line's text, these stand around a superscript."""
_WIDEST_SPACE = 2.0  # in ems; a wider gap divides columns or cells
_TYPEWRITER = re.compile(rb"(?i)courier|mono(?!type)|consol|menlo|cmtt|sftt|nimbusmon")
_LIGATURES = dict(
    zip(range(0xFB00, 0xFB07), ("ff", "fi", "fl", "ffi", "ffl", "st", "st"), strict=True)
)
_PDFIUMS_HYPHENS = (0x02, 0xFFFE)


@dataclass(slots=True)
class Line:
    """`y` is its baseline. Places are in points, rightwards and downwards as its text is read."""

    text: str
    left: float
    right: float
    y: float
    size: float
    page: int
    angle: int = 0
    is_typewritten: bool = False

    @property
    def width(self) -> float:
        return self.right - self.left

    def has_size(self, size: float) -> bool:
        return abs(self.size - size) <= 0.06 * size


@dataclass(slots=True)
class _Run:
    """Letters of one size on one baseline."""

    letters: list[str]
    left: float
    right: float
    y: float
    size: float
    angle: int
    is_typewritten: bool


def lines_of(text_page: Any, page: int) -> list[Line]:
    """In the order in which they are drawn."""
    groups: list[list[_Run]] = []
    for run in _runs(text_page):
        if groups and _goes_on(groups[-1][-1], run):
            groups[-1].append(run)
        else:
            groups.append([run])
    return [line for group in groups if (line := _line(group, page)).text]


def _runs(text_page: Any) -> list[_Run]:
    box, x, y = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    runs: list[_Run] = []
    latest, size, angle, cos, sin, is_typewritten = None, 0.0, 0, 1.0, 0.0, False
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        letter = (
            "-" if code in _PDFIUMS_HYPHENS else chr(code) if 9 <= code < 0x110000 else "\ufffd"
        )
        if letter.isspace():
            if runs:
                runs[-1].letters.append(" " if letter not in "\r\n" else "\n")
            continue
        drawn = ctypes.cast(pdfium.FPDFText_GetTextObject(text_page, index), ctypes.c_void_p).value
        if drawn != latest:
            latest, (size, angle, is_typewritten) = drawn, _style(text_page, index)
            cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
        pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
        left, down = x.value * cos + y.value * sin, x.value * sin - y.value * cos
        right = left + abs((box.right - box.left) * cos) + abs((box.top - box.bottom) * sin)
        run = runs[-1] if runs else None
        if (
            run
            and (run.size, run.angle, run.is_typewritten) == (size, angle, is_typewritten)
            and abs(run.y - down) < 0.1 * size
            and max(left - run.right, run.left - right) < _WIDEST_SPACE * size
        ):
            # PDFium loses a space that kerning has narrowed.
            is_spaced = run.letters[-1] in ".,’”" and left - run.right > 0.12 * size
            run.letters.append(" " * is_spaced + letter)
            run.left, run.right = min(run.left, left), max(run.right, right)
        else:
            runs.append(_Run([letter], left, right, down, size, angle, is_typewritten))
    return runs


def _style(text_page: Any, index: int) -> tuple[float, int, bool]:
    matrix, font = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    pdfium.FPDFText_GetFontInfo(text_page, index, font, len(font), None)
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    size = round(abs(pdfium.FPDFText_GetFontSize(text_page, index)) * scale, 1)
    angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360  # scans are askew
    return max(size, 1.0), angle, bool(_TYPEWRITER.search(font.value))


def _goes_on(before: _Run, run: _Run) -> bool:
    size = max(before.size, run.size)
    gap = max(run.left - before.right, before.left - run.right)
    is_level = abs(before.y - run.y) < 0.6 * size
    is_near = -size < gap < _WIDEST_SPACE * min(before.size, run.size)
    is_drop_cap = before.size > 1.8 * run.size and 0 < before.y - run.y < before.size
    return before.angle == run.angle and is_near and (is_level or is_drop_cap)


def _line(runs: list[_Run], page: int) -> Line:
    weights: dict[tuple[float, int], float] = defaultdict(float)
    for run in runs:
        weights[run.size, round(run.y)] += sum(map(str.isalpha, run.letters)) + run.size / 1000
    size, y = max(weights, key=weights.__getitem__)
    parts, reached = [], runs[0].left
    for run in runs:
        words = "".join(run.letters)
        gap, reached = " " * (run.left - reached > 0.2 * size), run.right
        if run.size < 0.9 * size and y - run.y > 0.15 * size:
            words = RAISED + words.rstrip() + LOWERED + " " * ("\n" != words[-1] == " ")
        parts += [gap, words.replace("\n", "")]
    text = " ".join("".join(parts).replace(LOWERED + RAISED, "").translate(_LIGATURES).split())
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    left, right = min(run.left for run in runs), max(run.right for run in runs)
    is_typewritten = all(run.is_typewritten for run in runs)
    return Line(text, left, right, y, size, page, runs[0].angle, is_typewritten)


def commonest_size(lines: list[Line]) -> float:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=1.0)


def rows_of(lines: list[Line]) -> list[list[Line]]:
    """Those that are level with one another, from the top down and from left to right."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.y):
        if rows and line.y - rows[-1][0].y < 0.4 * min(line.size, rows[-1][0].size):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]
