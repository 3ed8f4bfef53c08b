"""What a server is started with, and which of that a request may change."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from tfmd.errors import TfmdError

_SELECTION = {"mode", "ratio", "threshold"}


class Described(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Options(Described):
    """Those of `tfmd predict` that name no file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    mode: Literal["high_f1", "high_recall", "balance"] | None = None
    """`high_f1` keeps the mentions that reach `threshold`. `high_recall` keeps the best `ratio`
    per word, and `balance` does so with a ratio of 0.2. Without it, the model's own holds."""
    ratio: float | None = Field(default=None, strict=True)
    """How many mentions to keep per word, such as 0.4. It implies `high_recall`."""
    threshold: float | None = Field(default=None, strict=True)
    """The lowest score to keep, from 0 to 1. It implies `high_f1`."""
    types: tuple[str, ...] | str | None = None
    """Keep only these types, such as `["person", "place"]`. `/v1/model` lists them."""
    singletons: bool = Field(default=False, strict=True)
    """Give each mention a `singleton_probability`."""
    drop_singletons: float | None = Field(default=None, strict=True)
    """Leave out the mentions whose `singleton_probability` is this or higher."""
    chains: bool = Field(default=False, strict=True)
    """Link the mentions into `clusters`, and find the `quotations` and their speakers."""
    narrator: str | None = Field(default=None, strict=True)
    """The name of whoever says `I` outside speech, with `chains`."""
    lines: bool = Field(default=False, strict=True)
    """Take each line of a text as one sentence."""

    def changed_by(self, request: "Options") -> Self:
        """A mode, a ratio and a threshold make one choice, so any of them replaces all three."""
        given = request.model_fields_set & Options.model_fields.keys()
        given |= _SELECTION if given & _SELECTION else set()
        return self.model_copy(update={name: getattr(request, name) for name in given})


class ModelSettings(BaseModel):
    """All that decides which mentions an annotator is shown."""

    model: str | None = None
    singleton_model: str | None = None
    linker: str | None = None
    speaker_model: str | None = None
    corrections: str | None = None
    embedder: str | None = None
    word_vectors: str | None = None
    threads: int | None = None
    options: Options = Options()
    renames: dict[str, str] = {}
    """From the model's types to a project's labels."""


class LearningSettings(BaseModel):
    folder: Path
    every: int
    """How many new or changed corrections start a round."""
    overrides: list[str] = []


class ServerSettings(BaseModel):
    host: str
    port: int
    token: str | None = None
    max_characters: int
    """Of the texts in one request."""
    served: ModelSettings = ModelSettings()
    learning: LearningSettings | None = None

    def require_sense(self) -> None:
        if not 0 <= self.port <= 65535:
            raise TfmdError(f"there is no port {self.port}; give one up to 65535, or 0 for any")
        if self.token is not None and not (self.token.strip() and self.token.isprintable()):
            raise TfmdError("the token is empty or cannot be typed; give letters and digits")
        if self.max_characters < 1:
            raise TfmdError(f"--max-characters cannot be {self.max_characters}; make it above 0")
        if self.learning and self.learning.every < 1:
            raise TfmdError(f"--learn-every cannot be {self.learning.every}; make it above 0")
