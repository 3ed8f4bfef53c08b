"""JSON values from a file, one at a time however they are laid out, and to a file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tfmd.errors import TfmdError
from tfmd.formats.source import Source, ending_of
from tfmd.io.textfile import count_breaks

_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_LONGEST_ATOM = 12  # a literal or a pair of \u escapes, which a block may end in the middle of
_CHEAP_TO_RETRY = 1 << 18
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


def records(source: Source, keep: bool = False) -> Iterator[tuple[int, Any]]:
    """Yield each value, or each item of an array, with its first line."""
    cursor = _Cursor(source, keep)
    while first := cursor.peek():
        if first != "[":
            yield cursor.value()
            continue
        cursor.step()
        while cursor.peek() != "]":
            yield cursor.value()
            if cursor.peek() == ",":
                cursor.step()
            elif cursor.peek() != "]":
                raise cursor.broken(cursor.line, "Expecting ',' or ']'")
        cursor.step()


class _Cursor:
    def __init__(self, source: Source, keep: bool) -> None:
        self._source, self._blocks = source, source.blocks(keep)
        self._text, self._at, self.line = "", 0, 1

    def peek(self) -> str:
        """The next character that is no white space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._move(len(self._text))
            self._text, self._at = next(self._blocks, ""), 0
            if not self._text:
                return ""
        self._move(found.start())
        return found[0]

    def step(self) -> None:
        self._at += 1

    def value(self) -> tuple[int, Any]:
        line = self.line
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                near_end = len(self._text) - error.pos <= _LONGEST_ATOM
                if not ((near_end or error.msg.startswith("Unterminated")) and self._extend()):
                    raise self._explained(error) from None
            except (RecursionError, ValueError):
                message = "this JSON is too deep or large; remove the record"
                raise self._source.error(line, message) from None
            else:
                self._move(end)
                self._source.end_record()
                return line, value

    def broken(self, line: int, cause: str) -> TfmdError:
        other = ", or add --from text" * (ending_of(self._source.name) in (".txt", ".text"))
        return self._source.error(line, f"broken JSON ({cause}); mend or remove this record{other}")

    def _move(self, to: int) -> None:
        self.line += count_breaks(self._text[self._at : to])
        self._at = to

    def _extend(self) -> bool:
        """A long value is tried again once its line ends or it has doubled, which is linear."""
        parts = [self._text[self._at :]]
        size, added, on_first_line = len(parts[0]), 0, not count_breaks(parts[0])
        for block in self._blocks:
            parts.append(block)
            added += len(block)
            if size < _CHEAP_TO_RETRY or added >= size or (on_first_line and count_breaks(block)):
                break
        if added:
            self._text, self._at = "".join(parts), 0
        return bool(added)

    def _explained(self, error: json.JSONDecodeError) -> TfmdError:
        """A record that is cut off is only noticed at the start of the next line."""
        before = self._text[self._at : error.pos].rstrip()
        return self.broken(self.line + count_breaks(before), error.msg.removesuffix(" at"))


def to_json(value: Any) -> str:
    """In ASCII, since other readers split lines at U+2028 or assume their locale's encoding.

    A number that is not finite becomes null, and a table's dates and decimals become strings.
    """
    try:
        return _encode(value)
    except ValueError:
        return _encode(_DECODER.decode(json.dumps(value, default=_plain)))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_encode = json.JSONEncoder(allow_nan=False, default=_plain).encode
