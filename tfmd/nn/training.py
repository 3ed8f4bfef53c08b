"""The one training loop."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm

from tfmd.errors import TfmdError
from tfmd.features.batching import Batches
from tfmd.io.progress import progress_bar
from tfmd.models.folder import CHECKPOINT, WEIGHTS, read_arrays, read_notes, write_arrays
from tfmd.nn.backend import tf
from tfmd.nn.network import Network, assign, use_xla, values_of
from tfmd.nn.optimisation import Optimisation, rate_factor
from tfmd.nn.settings import TrainingSettings

log = logging.getLogger(__name__)

_BAR = "{desc} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} steps{postfix}, {remaining} left"


@dataclass(frozen=True)
class Validation:
    score: Callable[[], dict[str, float]]
    """Scores the network as it is on the dev set."""
    measure: str
    """Which of those scores picks the best model."""
    name: str


@dataclass
class Progress:
    step: int = 0
    evaluations_without_gain: int = 0
    seconds: float = 0.0
    finished: bool = False


class Trainer:
    """Keeps the best weights, and a checkpoint from which a killed run goes on, in `folder`."""

    def __init__(
        self,
        network: Network,
        settings: TrainingSettings,
        batches: Batches,
        validation: Validation | None,
        folder: Path,
    ) -> None:
        self._frequency = settings.eval_frequency or batches.per_epoch
        self._settings = settings
        self._batches = batches
        self._validation = validation
        self._folder = folder
        self._optimisation = Optimisation(network, settings, network.suits_xla and use_xla())
        by_epochs = settings.max_epochs * batches.per_epoch
        self._last_step = min(settings.max_step, by_epochs or settings.max_step)
        self._progress = Progress()
        checkpoint = folder / CHECKPOINT
        if checkpoint.exists():
            assign(self._optimisation.state(), read_arrays(checkpoint), checkpoint)
            self._progress = Progress(**read_notes(checkpoint))
        # The best score is stored with the weights that earned it, so it can never be forgotten.
        self.best = read_notes(folder / WEIGHTS) if (folder / WEIGHTS).exists() else {}

    def run(self) -> dict[str, Any]:
        """Return the `step` and the `dev` scores of the weights that are kept."""
        progress = self._progress
        if self._finished():
            log.info("Training had finished; raise max_epochs, max_step or patience to go on")
            return self.best
        if progress.step:
            log.info("Resuming at step %d", progress.step)
        size = sum(weight.shape.num_elements() for weight in self._optimisation.weights.values())
        log.info("%s parameters, on the %s", f"{size:,}", "GPU" if use_xla() else "CPU")
        tf.random.set_seed(self._settings.seed + progress.step)  # for BERT's own dropout
        board = tf.summary.create_file_writer(str(self._folder / "tensorboard"))
        with (
            board.as_default(),
            progress_bar(initial=progress.step, total=self._last_step, bar_format=_BAR) as bar,
        ):
            self._take_steps(bar)
        board.close()
        if progress.step < self._last_step:
            log.info("Stopped early: no gain in %d evaluations", progress.evaluations_without_gain)
        return self.best

    def _finished(self) -> bool:
        evaluations = self._progress.step // self._frequency
        patience = self._settings.patience_after(evaluations)
        out_of_patience = 0 < patience <= self._progress.evaluations_without_gain
        return out_of_patience or self._progress.step >= self._last_step

    def _take_steps(self, bar: tqdm) -> None:
        settings, progress = self._settings, self._progress
        losses: list[float] = []
        words = 0
        report_began = saved_at = time.monotonic()
        for batch in self._batches.starting_at(progress.step):
            factor = rate_factor(settings, progress.step, self._last_step)
            loss, norm = map(float, self._optimisation.step(batch, factor))
            if not math.isfinite(loss + norm):
                raise TfmdError(
                    f"{self._folder}: the loss or its gradient is not finite at step "
                    f"{progress.step + 1}; what was saved is kept; lower learning_rate and "
                    "train with --restart"
                )
            progress.step += 1
            losses.append(loss)
            words += int(batch["lengths"].sum())
            mean_loss, speed = fmean(losses), words / (time.monotonic() - report_began)
            epoch = -(-progress.step // self._batches.per_epoch)
            bar.set_description_str(f"epoch {epoch}", refresh=False)
            bar.set_postfix_str(f"loss {mean_loss:.1f}, {speed:,.0f} words/s", refresh=False)
            bar.update()

            evaluating = progress.step % self._frequency == 0 or progress.step == self._last_step
            if evaluating:
                self._evaluate()
            if evaluating or time.monotonic() - saved_at >= settings.checkpoint_seconds:
                progress.seconds += time.monotonic() - saved_at
                saved_at, progress.finished = time.monotonic(), self._finished()
                state = values_of(self._optimisation.state())
                write_arrays(self._folder / CHECKPOINT, state, asdict(progress))
            if evaluating or progress.step % settings.report_frequency == 0:
                rate = factor * settings.learning_rate
                self._chart("train", loss=mean_loss, words_per_second=speed, learning_rate=rate)
                losses, words, report_began = [], 0, time.monotonic()
            if self._finished():
                return

    def _evaluate(self) -> None:
        with self._optimisation.averaged():
            if self._validation is None:  # the final model counts
                self._keep({})
                return
            scores, measure = self._validation.score(), self._validation.measure
            gained = scores[measure] > self.best.get("dev", {}).get(measure, -math.inf)
            if gained:
                self._keep(scores)
        # A run killed between its two writes meets its own best step again.
        is_best = gained or self.best.get("step") == self._progress.step
        waited = self._progress.evaluations_without_gain
        self._progress.evaluations_without_gain = 0 if is_best else waited + 1
        self._chart("dev", **scores)
        shown = ", ".join(f"{name} {100 * value:.2f}" for name, value in scores.items())
        log.info(
            "step %d: %s%s on %s",
            self._progress.step,
            shown,
            " (best)" if is_best else "",
            self._validation.name,
        )

    def _keep(self, scores: dict[str, float]) -> None:
        self.best = {"step": self._progress.step, "dev": scores}
        write_arrays(self._folder / WEIGHTS, values_of(self._optimisation.weights), self.best)

    def _chart(self, group: str, **values: float) -> None:
        for name, value in values.items():
            tf.summary.scalar(f"{group}/{name}", value, step=self._progress.step)
        tf.summary.flush()
