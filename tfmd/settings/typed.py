"""How settings are declared and checked. Each group of them lies beside the code that reads it.

A setting is a dataclass field. `Annotated` gives its `Range`, what a `Change` of it means for a
trained model, and whether it names a `MODEL`.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, get_args, get_origin

from tfmd.errors import TfmdError, suggest
from tfmd.settings.language_codes import ENGLISH, language_code
from tfmd.settings.tasks import MENTIONS, TASKS, task_module


class Change(Enum):
    """All but `FREE` need retraining. They differ in what `evaluate` does with another value."""

    FREE = auto()
    """It says where something is, when to stop, or how to use the trained model."""
    EVALUATED = auto()
    """`evaluate` takes the experiment's value."""
    ON_REQUEST = auto()
    """`evaluate` keeps the model's value, unless `--set` gives another."""
    LEARNT = auto()
    """It bears on training alone. This is the default."""
    SHAPE = auto()
    """It is part of the network: `evaluate` refuses it, and onward training inherits it."""


class Range(NamedTuple):
    allows: Callable[[Any], bool]
    wanted: str


def at_least(minimum: int) -> Range:
    return Range(lambda value: minimum <= value < math.inf, f"at least {minimum}")


FREE, EVALUATED, ON_REQUEST, LEARNT, SHAPE = Change
POSITIVE = Range(lambda value: 0 < value < math.inf, "above 0")
SHARE = Range(lambda value: 0 <= value <= 1, "from 0 to 1")
RATE = Range(lambda value: 0 <= value < 1, "at least 0 and below 1")
MODEL = "names a model"


class Declaration(NamedTuple):
    type: Any
    range: Range | None
    change: Change
    names_model: bool


class SettingError(TfmdError):
    """A bad setting; whoever knows where it was written adds the place."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class VectorFile:
    """A file of word vectors. With no path there are none; with size 0 the file tells it."""

    path: str = ""
    size: int = 0


@dataclass(frozen=True, kw_only=True)
class CommonSettings:
    """What every group builds on. A task's settings are its groups, inherited side by side."""

    task: ClassVar[str] = MENTIONS
    train_path: Annotated[str, FREE] = ""
    eval_path: Annotated[str, FREE] = ""
    test_path: Annotated[str, FREE] = ""
    log_root: Annotated[str, FREE] = "logs"
    language: str = ENGLISH

    def checked(self) -> Self:
        """Refuse values that do not go together, and fill in those that follow from others."""
        return self

    def change_of(self, key: str) -> Change:
        return settings_of(self.task)[key].change

    def as_dict(self) -> dict[str, Any]:
        """What `check_settings` takes, and a model's folder stores."""
        return asdict(self) | ({} if self.task == MENTIONS else {"task": self.task})


@cache
def settings_of(task: str) -> dict[str, Declaration]:
    found = {}
    for field in fields(task_module(task, "settings").SETTINGS_CLASS):
        kind, *marks = get_args(field.type) if get_origin(field.type) is Annotated else [field.type]
        by_class: dict[type, Any] = {type(mark): mark for mark in marks}
        allowed = by_class.get(Range, at_least(0) if kind in (int, float) else None)
        found[field.name] = Declaration(kind, allowed, by_class.get(Change, LEARNT), MODEL in marks)
    return found


def all_settings() -> dict[str, Declaration]:
    return {key: setting for task in TASKS for key, setting in settings_of(task).items()}


# What dali-md's `model_type` means, where the experiment does not say otherwise.
_MODEL_TYPES: dict[str, dict[str, Any]] = {
    "biaffine": {"encoder": "bilstm", "scorer": "biaffine"},
    "lee": {"encoder": "bilstm", "scorer": "ffnn", "model_heads": True},
    "bert": {"encoder": "bert", "scorer": "ffnn"},
}
_DALI_MD_BERT = {
    "bert_url": "https://tfhub.dev/google/bert_cased_L-12_H-768_A-12/1",
    "bert_size": 768,
}


def check_settings(given: Mapping[str, Any]) -> Any:
    """Turn plain values into their task's settings, or raise `SettingError`."""
    values = dict(given)
    task = _one_of("task", values.pop("task", MENTIONS), list(TASKS))
    model_type = _one_of("model_type", values.pop("model_type", "biaffine"), list(_MODEL_TYPES))
    for key, default in _DALI_MD_BERT.items():
        if values.pop(key, default) != default and "bert_model" not in values:
            raise SettingError(key, f"{key} is not read; name this encoder with bert_model")
    known = settings_of(task)
    values = {key: v for key, v in _MODEL_TYPES[model_type].items() if key in known} | values
    for key, value in values.items():
        if key not in known:
            for owner in (other for other in TASKS if key in settings_of(other)):
                raise SettingError(key, f"{key} needs task = {owner}; set that, or leave {key} out")
            remedy = suggest(key, [*all_settings(), "task", "model_type"])
            raise SettingError(key, f"'{key}' is no setting; {remedy}")
        value = values[key] = _typed(key, value, known[key].type)
        if (allowed := known[key].range) and not allowed.allows(value):
            raise SettingError(key, f"{key} cannot be {value}; make it {allowed.wanted}")
    try:
        values["language"] = language_code(values.get("language", ENGLISH))
    except TfmdError as error:
        raise SettingError("language", str(error)) from None
    return task_module(task, "settings").SETTINGS_CLASS(**values).checked()


def _one_of(key: str, value: Any, choices: list[str]) -> str:
    if value not in choices:
        raise SettingError(key, f"{key} cannot be '{value}'; {suggest(str(value), choices)}")
    return str(value)


def _typed(key: str, value: Any, expected: Any) -> Any:
    if get_origin(expected) is Literal:
        return _one_of(key, value, list(get_args(expected)))
    import msgspec  # not above, since `--help` needs no package

    if isinstance(value, str) and expected in (VectorFile, tuple[str, ...]):
        value = {"path": value} if expected is VectorFile else [value]
    elif expected is int and type(value) is float and value.is_integer():
        value = int(value)
    if not (isinstance(value, Mapping) and value.keys() - {"path", "size"}):
        with suppress(msgspec.ValidationError):
            typed = msgspec.convert("" if value is None else value, expected)
            return tuple(filter(None, typed)) if expected == tuple[str, ...] else typed
    wanted = {
        int: "a whole number",
        float: "a number",
        bool: "true or false",
        str: "text in quotes",
        VectorFile: "{ path = FILE, size = N }",
        tuple[str, ...]: f"a list of {'paths' if 'path' in key else 'names'} in quotes",
    }.get(expected, "a list of whole numbers")
    raise SettingError(key, f"{key} cannot be {value!r}; write {wanted}")
