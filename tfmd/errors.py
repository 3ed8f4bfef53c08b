"""The one exception that users see, and the wording of messages."""

import difflib
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# Control characters, line separators, and the marks that reorder the text after them.
_OBEYED = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "") -> str:
    """Return text that a terminal only shows: what it would obey is spelt as in Python."""
    return _OBEYED.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


class PrintableNotices(logging.Handler):
    """Shows notices as Python does for a program that has set up no logging, but escaped."""

    def emit(self, record: logging.LogRecord) -> None:
        is_alone = logging.getLogger("tfmd").handlers == [self] and not logging.root.handlers
        if is_alone and logging.lastResort and record.levelno >= logging.lastResort.level:
            escaped = {"msg": printable(record.getMessage()), "args": ()}
            logging.lastResort.handle(logging.makeLogRecord(vars(record) | escaped))


class TfmdError(Exception):
    """A problem that the user can mend. The message is one line: place, cause and remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())


class LimitError(TfmdError):
    """An input beyond `tfmd.limits`. Whoever knows its file adds that to the message."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """Return the remedy for a misspelt name."""
    names = sorted(valid)
    folded = {other.casefold(): other for other in names}
    if nearest := difflib.get_close_matches(name.casefold(), folded, n=1):
        return f"did you mean '{folded[nearest[0]]}'?"
    return f"choose from {', '.join(names)}" if names else "there are none to choose from"


def first_line(error: BaseException) -> str:
    """Return as much of a library's exception as fits into a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__


def brief(value: object) -> str:
    """Return enough of a caller's value to recognise it in a message."""
    shown = repr(value)
    return f"this {type(value).__name__}" if "\n" in shown else shown[:40]


@contextmanager
def needing_extra(extra: str, purpose: str = "this") -> Iterator[None]:
    """For imports that the light install lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        script = "./setup_all.sh or " * (extra == "train")
        raise TfmdError(
            f"{purpose} needs {error.name}, which is not installed; run {script}pip install "
            f"'.[{extra}]' in a clone of tfmd"
        ) from error


def refuse_options(options: object, names: str, where: str) -> None:
    """An option that would have no effect is a mistake."""
    for name in names.split():
        value = getattr(options, name)
        if value is not None and value is not False:
            raise TfmdError(f"--{name.replace('_', '-')} does not apply {where}; leave it out")
