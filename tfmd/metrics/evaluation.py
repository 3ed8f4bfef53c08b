"""What every task's `evaluate` is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.io.storage import atomic_write
from tfmd.metrics.mentions import Pair


@dataclass(frozen=True)
class Request:
    """Each field is the flag of that name."""

    split: str = "test"
    data: str | None = None
    mode: str | None = None
    ratio: float | None = None
    threshold: float | None = None
    no_singletons: bool = False
    breakdown: bool = False
    plot: Path | None = None
    encoding: str | None = None
    strict: bool = False

    def __post_init__(self) -> None:
        if self.plot and self.plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
            raise TfmdError(f"{self.plot}: is no picture's name; end it in .png, .svg or .pdf")


@dataclass(frozen=True)
class Evaluation:
    report: dict[str, Any]
    pairs: list[Pair]
    predictions: list[Document]
    draw: Callable[[Any], None] | None = None
    """Fills two Matplotlib panels."""
    considered: list[Pair] | None = None
    """For a resolver, as `pairs`, but with all the spans that it kept for linking."""

    def plot(self, title: str, path: Path) -> None:
        from matplotlib.figure import Figure

        assert self.draw is not None
        figure = Figure(figsize=(9, 4), layout="constrained")
        figure.suptitle(title, fontsize=10, parse_math=False)
        panels = figure.subplots(1, 2, sharey=True)
        for panel in panels:
            panel.grid(alpha=0.3)
        self.draw(panels)
        with atomic_write(path) as stream:
            figure.savefig(stream, format=path.suffix.lower()[1:], dpi=110)
