"""The folder of `--learn`: where things are in it, and the record of its rounds."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tfmd.errors import TfmdError
from tfmd.integrations.server.settings import ModelSettings
from tfmd.io.storage import write_json
from tfmd.models.folder import read_versioned
from tfmd.models.validation import damaged

FORMAT_VERSION = 1
_REMEDY = 'restore it, or replace its content with {"format_version": 1} to learn anew'


class Round(BaseModel):
    number: int
    serial: int
    """That of the last correction before it began."""
    trained_on: int
    held_back: int
    f1_before: float
    f1_after: float
    taken: bool


class History(BaseModel):
    rounds: list[Round] = []

    @property
    def serving(self) -> int | None:
        return next((done.number for done in reversed(self.rounds) if done.taken), None)

    @property
    def serial(self) -> int:
        return self.rounds[-1].serial if self.rounds else 0


@dataclass(frozen=True)
class LearningFolder:
    root: Path

    @property
    def corrections(self) -> Path:
        return self.root / "corrections"

    @property
    def scratch(self) -> Path:
        return self.root / ".round"

    @property
    def log(self) -> Path:
        return self.root / "adapting.log"

    @property
    def _history(self) -> Path:
        return self.root / "learning.json"

    def model(self, number: int) -> Path:
        return self.root / f"learnt-{number}"

    def require_ours(self) -> None:
        is_new = not self.root.exists() or (self.root.is_dir() and not any(self.root.glob("[!.]*")))
        if not is_new and not self._history.exists():
            raise TfmdError(f"{self.root}: exists and is no folder of --learn; name a new one")

    def read_history(self) -> History:
        if not self._history.exists():
            self.write_history(History())
        try:
            return History.model_validate(read_versioned(self._history, FORMAT_VERSION, _REMEDY))
        except ValidationError:
            raise damaged(self._history, "its rounds are incomplete", _REMEDY) from None

    def write_history(self, history: History) -> None:
        write_json(self._history, {"format_version": FORMAT_VERSION, **history.model_dump()})


def for_learnt(settings: ModelSettings, model: Path) -> ModelSettings:
    """Its types are the project's labels, so what was said of the first model's does not apply."""
    options = settings.options.model_copy(update={"types": None})
    return settings.model_copy(update={"model": str(model), "options": options, "renames": {}})
