"""Progress bars that suit both a terminal and a log file."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(*arguments: Any, **options: Any) -> tqdm:
    interval = 0.3 if sys.stderr.isatty() else 30
    return tqdm(*arguments, mininterval=interval, maxinterval=60, smoothing=0, **options)
