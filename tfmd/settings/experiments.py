"""From a HOCON file and `--set` to an experiment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from pyhocon import ConfigFactory
from pyhocon.exceptions import ConfigException
from pyparsing import ParseBaseException

from tfmd.errors import TfmdError, first_line, suggest
from tfmd.io.textfile import decode, read_bytes, split_lines
from tfmd.settings.typed import SettingError, VectorFile, all_settings, check_settings

_FILE_NAME = "experiments.conf"
PACKAGED = Path(__file__).parents[1] / _FILE_NAME
# HOCON takes a no-break space, as pasting from a web page leaves, for a space; pyhocon does not.
_QUOTED_OR_ODD_SPACE = re.compile(r'(?P<quoted>"(?:\\.|[^"\\\n])*")|[^\S\n\t ]')


@dataclass(frozen=True)
class Experiment:
    name: str
    settings: Any
    """Those of its task."""
    overridden: frozenset[str] = frozenset()
    """The settings that `--set` gave."""

    @property
    def folder(self) -> Path:
        return Path(self.settings.log_root).expanduser() / self.name


def load_experiment(
    name: str, config: Path | None = None, overrides: Sequence[str] = ()
) -> Experiment:
    """Read `config`, else the working folder's `experiments.conf`, else the package's."""
    config, lines, blocks = _read(config)
    if name not in blocks:
        raise TfmdError(f"{config}: has no experiment '{name}'; {suggest(name, blocks)}")
    return _experiment(name, dict(blocks[name]), overrides, partial(_place, config, lines, name))


def block_names(config: Path | None = None) -> list[str]:
    return list(_read(config)[2])


def experiment_from(name: str, settings: Any, overrides: Sequence[str]) -> Experiment:
    return _experiment(name, settings.as_dict(), overrides, lambda key: "--set")


def _experiment(name: str, values: Any, overrides: Sequence[str], place_of: Any) -> Experiment:
    overridden = frozenset(_override(values, assignment) for assignment in overrides)
    try:
        return Experiment(name, check_settings(values), overridden)
    except SettingError as error:
        place = "--set" if error.key in overridden else place_of(error.key)
        raise TfmdError(f"{place}: {error}") from None


def _read(config: Path | None) -> tuple[Path, list[str], dict[str, Mapping[str, Any]]]:
    if config is None:
        config = Path(_FILE_NAME)
        config = config if config.exists() else PACKAGED
    lines = split_lines(decode(read_bytes(config), str(config)))
    parse = _parse.__wrapped__ if any("include" in line for line in lines) else _parse
    return config, lines, parse(config, tuple(lines))


@lru_cache(maxsize=4)  # it takes a second, and a table reads its file for every row
def _parse(path: Path, lines: tuple[str, ...]) -> dict[str, Mapping[str, Any]]:
    text = "\n".join(line.rstrip() for line in lines) + "\n"
    text = _QUOTED_OR_ODD_SPACE.sub(lambda found: found["quoted"] or " ", text)
    try:
        tree = ConfigFactory.parse_string(text, basedir=str(path.parent))
        blocks = tree.as_plain_ordered_dict() if isinstance(tree, Mapping) else {}  # type: ignore[attr-defined]
    except ParseBaseException as error:
        raise TfmdError(
            f"{path}:{error.lineno}: this is not HOCON; check the braces and quotes from here on"
        ) from None
    except (ConfigException, OSError, RecursionError) as error:
        raise TfmdError(f"{path}: {first_line(error)}; mend it there") from None
    return {name: block for name, block in blocks.items() if isinstance(block, Mapping)}


def _override(values: dict[str, Any], assignment: str) -> str:
    """Apply `KEY=VALUE` and return the setting's name. Text needs no HOCON quotes."""
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise TfmdError(f"--set: '{assignment}' has no value; write KEY=VALUE")
    key, _, part = key.partition(".")
    value: Any = text.strip('"')
    kind = setting.type if (setting := all_settings().get(key)) else None
    is_text = kind is str or (kind is VectorFile and part != "size")
    is_text |= kind == tuple[str, ...] and not text.startswith("[")
    if text.startswith("{") or not is_text:
        try:
            value = ConfigFactory.parse_string(f"value = {text}").as_plain_ordered_dict()["value"]
        except (ParseBaseException, ConfigException):
            raise TfmdError(f"--set: cannot read the value in '{assignment}'; mend it") from None
    if part:
        earlier = values.get(key)
        value = {**(earlier if isinstance(earlier, Mapping) else {}), part: value}
    values[key] = value
    return key


def _place(path: Path, lines: list[str], block: str, key: str) -> str:
    """Find the line that sets `key`: in the block, or else in the blocks that it builds on."""

    def search(name: str, seen: set[str]) -> int | None:
        header = re.compile(rf'\s*"?{re.escape(name)}"?\s*[=:{{]')
        first = next((n for n, line in enumerate(lines) if header.match(line)), None)
        if first is None or name in seen:
            return None
        depth = 0
        for number, line in enumerate(lines[first:], first + 1):
            line = line.partition("#")[0]
            if re.search(rf"(?<!\w){re.escape(key)}\s*[=:{{]", line):
                return number
            depth += line.count("{") - line.count("}")
            if depth <= 0:
                break
        parents = reversed(re.findall(r"\$\{(\w+)\}", lines[first]))
        return next(filter(None, (search(parent, seen | {name}) for parent in parents)), None)

    number = search(block, set())
    return f"{path}:{number}" if number else f"{path}, in {block}"
