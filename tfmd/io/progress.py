"""Progress bars that suit both a terminal and a log file."""

import io
import sys
import time
from typing import Any

from tqdm import tqdm

from tfmd.errors import printable


class _Bar(tqdm):
    """Keeps to `delay` also when a notice redraws it; tqdm would then never clear it."""

    @property
    def format_dict(self) -> dict[str, Any]:
        """Its title may be a user's file name."""
        parts = super().format_dict
        return parts | {"prefix": printable(parts.get("prefix") or "")}

    def __bool__(self) -> bool:
        """tqdm's own depends on the total, and pooch asks it whether there is a bar."""
        return True

    def display(self, *arguments: Any, **options: Any) -> bool:
        return self._is_due() and super().display(*arguments, **options)

    def clear(self, nolock: bool = False) -> None:
        if self._is_due():
            super().clear(nolock)

    def _is_due(self) -> bool:
        return not self.delay or time.time() >= self.start_t + self.delay


def progress_bar(*arguments: Any, **options: Any) -> tqdm:
    if sys.stderr is None:  # as in a service, or a program with windows
        options["file"] = io.StringIO()
    interval = 0.3 if sys.stderr and sys.stderr.isatty() else 30
    return _Bar(*arguments, mininterval=interval, maxinterval=60, smoothing=0, **options)
