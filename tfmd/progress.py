"""Progress bars that suit both a terminal and a log file."""

import sys
import time
from typing import Any

from tqdm import tqdm


class _Bar(tqdm):
    """Keeps to `delay` also when a notice redraws it; tqdm would then never clear it."""

    def display(self, *arguments: Any, **options: Any) -> bool:
        return self._is_due() and super().display(*arguments, **options)

    def clear(self, nolock: bool = False) -> None:
        if self._is_due():
            super().clear(nolock)

    def _is_due(self) -> bool:
        return not self.delay or time.time() >= self.start_t + self.delay


def progress_bar(*arguments: Any, **options: Any) -> tqdm:
    interval = 0.3 if sys.stderr.isatty() else 30
    return _Bar(*arguments, mininterval=interval, maxinterval=60, smoothing=0, **options)
