"""Keeps corrections, has a model adapted when enough are new, and takes it if it is better."""

import logging
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from itertools import count
from threading import Condition, Thread
from typing import Any

from tfmd.detection.starting import find_start
from tfmd.errors import TfmdError, first_line, needing_extra
from tfmd.integrations.server.learning import learning_round
from tfmd.integrations.server.learning.corrections import HELD_BACK_EVERY, Changes, Corrections
from tfmd.integrations.server.learning.folder import History, LearningFolder, Round, for_learnt
from tfmd.integrations.server.refusals import Refusal
from tfmd.integrations.server.served_model import ServedModel
from tfmd.integrations.server.settings import LearningSettings, ModelSettings
from tfmd.io.storage import exclusive, read_json, remove_partial_files
from tfmd.linker.settings import OWN_LINKER
from tfmd.runtime.stored import expand_model_name
from tfmd.settings.experiments import experiment_from

log = logging.getLogger(__name__)

ROUND_COMMAND = [sys.executable, "-P", "-m", learning_round.__name__]


class Learner:
    def __init__(self, start: ModelSettings, settings: LearningSettings) -> None:
        with needing_extra("train", "--learn"):  # only looked for, since importing takes seconds
            for module in (name for name in ("tensorflow", "official") if not find_spec(name)):
                raise ModuleNotFoundError(name=module)
        first = find_start(expand_model_name(start.model))
        experiment_from("learnt", first.description.settings, settings.overrides)  # checks them
        if not start.linker and (first.folder / OWN_LINKER).is_dir():  # a learnt model has none
            start = start.model_copy(update={"linker": str(first.folder / OWN_LINKER)})
        self._start, self._settings = start, settings
        self._folder = folder = LearningFolder(settings.folder)
        folder.require_ours()
        with ExitStack() as held:
            refusal = f"{folder.root}: another server is learning there; stop it, or name another"
            held.enter_context(exclusive(folder.root / ".lock", refusal))
            self._history = folder.read_history()
            remove_partial_files(folder.corrections)
            self._corrections = Corrections(folder.corrections, self._history.serial)
            number = self._history.serving
            self.model = ServedModel(for_learnt(start, folder.model(number)) if number else start)
            self._lock_file = held.pop_all()
        self._tried, self._error = self._history.serial, ""
        self._is_asked = self._is_closed = self.is_adapting = False
        self._process: subprocess.Popen[bytes] | None = None
        self._changed = Condition()
        self._thread = Thread(target=self._learn, daemon=True)
        self._thread.start()

    def take(self, changes: Changes, at_once: bool = False) -> None:
        """They are on the disk when this returns. `at_once` does not wait for more of them."""
        with self._storing():
            for source, correction in changes.items():
                self._corrections.put(source, correction)
            if at_once:
                self._ask()

    def withdraw(self, tasks: set[str]) -> None:
        with self._storing():
            self._corrections.withdraw(tasks)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        with self._changed:
            try:
                yield
            except (TfmdError, OSError) as error:
                log.warning("A correction could not be kept: %s", error)
                raise Refusal(507, "the server cannot store corrections; see its log") from error
            self._changed.notify_all()

    def _ask(self) -> None:
        if not all(self._corrections.count_texts()):
            log.warning("Learning needs %d corrected texts; correct more", HELD_BACK_EVERY)
        elif self._error or self._corrections.count_since(self._tried):
            self._is_asked = True
        else:
            log.warning("No correction is new, so there is nothing to learn")

    def status(self) -> dict[str, Any]:
        """It takes no lock, so that it answers while corrections are being written."""
        corrections, rounds = self._corrections, self._history.rounds
        training, held_back = corrections.count_texts()
        return {
            "texts": training + held_back,
            "held_back": held_back,
            "new": corrections.count_since(self._tried),
            "adapting": self.is_adapting,
            "last_round": rounds[-1] if rounds else None,
            "error": self._error or None,
        }

    def close(self) -> None:
        """A round that is under way is dropped. The next start begins it again."""
        with self._changed:
            self._is_closed = True
            if self._process:
                self._process.kill()
            self._changed.notify_all()
        self._thread.join()
        self._lock_file.close()

    def _is_due(self) -> bool:
        enough = self._corrections.count_since(self._tried) >= self._settings.every
        return (enough or self._is_asked) and all(self._corrections.count_texts())

    def _learn(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or self._is_due())
                if self._is_closed:
                    return
                self._tried, self._error = self._corrections.serial, ""
                self._is_asked, self.is_adapting = False, True
            try:
                if self._adapt():
                    self._judge()
            except (TfmdError, OSError) as error:
                self._error = first_line(error)
                log.warning("Learning failed, so %s stays: %s", self.model.stored.name, error)
            finally:
                shutil.rmtree(self._folder.scratch, ignore_errors=True)
                self.is_adapting = False

    def _adapt(self) -> bool:
        """Return whether the round was run to its end."""
        folder, serving = self._folder, self.model.settings
        log.info("Adapting a model to the corrections; %s shows how far it is", folder.log)
        shutil.rmtree(folder.scratch, ignore_errors=True)
        folder.scratch.mkdir()
        order = learning_round.Order(
            learning=self._settings, start=self._start.model, serving=serving
        )
        (order_file := folder.scratch / "order.json").write_text(order.model_dump_json(), "utf-8")
        with self._changed, folder.log.open("wb") as output:
            if self._is_closed:
                return False
            process = self._process = subprocess.Popen(
                [*ROUND_COMMAND, order_file],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl+C is for the server, which then ends it
            )
        with process:
            status = process.wait()
        if status and not self._is_closed:
            lines = folder.log.read_text("utf-8", "replace").strip().splitlines()
            killed = "its process was killed, perhaps for want of memory"
            raise TfmdError(lines[-1] if lines and status > 0 else killed)
        return not status

    def _judge(self) -> None:
        folder, rounds = self._folder, self._history.rounds
        scores = read_json(folder.scratch / learning_round.SCORES, "learn again")
        numbers = count(rounds[-1].number + 1 if rounds else 1)
        number = next(number for number in numbers if not folder.model(number).exists())
        is_better = scores["f1_after"] > scores["f1_before"]
        done, model = (
            Round(number=number, serial=self._tried, taken=is_better, **scores),
            self.model,
        )
        if is_better:
            (folder.scratch / learning_round.CANDIDATE).rename(folder.model(number))
            model = ServedModel(for_learnt(self._start, folder.model(number)))
        folder.write_history(history := History(rounds=[*rounds, done]))
        self.model, self._history = model, history
        log.info(
            "On %d held-back texts, the new model has an F1 of %.2f against %.2f, so %s %s",
            done.held_back,
            100 * done.f1_after,
            100 * done.f1_before,
            model.stored.name,
            "now answers" if is_better else "stays",
        )
