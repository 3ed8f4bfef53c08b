"""Finds the files that a user's arguments stand for."""

import logging
import os
import re
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfmd.errors import TfmdError
from tfmd.formats.source import ending_of, stem_of
from tfmd.formats.tools.brat import brat_text
from tfmd.formats.tools.projects import inception_versions
from tfmd.io.storage import fitted_name

log = logging.getLogger(__name__)

_COMPANIONS = {
    ".ann": ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"),
    ".xmi": ("typesystem.xml",),
}
_SYSTEM_FILES = (
    "Thumbs.db",
    "desktop.ini",
    "__MACOSX",
    "_SUCCESS",
    "_metadata",
    "_common_metadata",
)
PARQUET_PART = re.compile(r"(?i)(?P<root>.*?/)(?:[^/=]+=[^/]*/)+[^/]+\.(?:parquet|pq)")


@dataclass(frozen=True)
class InputFile:
    path: str
    name: Path
    """Its path below the folder that was given, or else its own name."""

    def output_in(self, folder: str, ending: str) -> Path:
        return Path(folder, self.name.parent, fitted_name(self.name.name, ending))


def find_inputs(
    arguments: Sequence[str], output: str = "-", ending: str = "", format: str | None = None
) -> list[InputFile]:
    """A folder stands for all files below it but hidden ones, in order of name.

    A brat pair counts once, as its `.ann` file, and an INCEpTION export or a partitioned table as
    its folder. What an earlier run wrote into the folder `output`, with that `ending`, is no input.
    """
    inputs = []
    for argument in arguments:
        if format == "brat" and argument.endswith(".txt"):
            argument = argument.removesuffix(".txt") + ".ann"
        given = Path(argument)
        if argument == "-" or not given.is_dir():
            inputs.append(InputFile(argument, Path("stdin" if argument == "-" else given.name)))
        elif found := _in_folder(given):
            inputs += found
        else:
            raise TfmdError(f"{argument}: holds no files; name another folder")
    if ending and Path(output).is_dir():
        written = {file.output_in(output, ending).resolve() for file in inputs}
        named = set(arguments)
        inputs = [f for f in inputs if f.path in named or Path(f.path).resolve() not in written]
    texts = {brat_text(file.path) for file in inputs if file.name.suffix.lower() == ".ann"}
    endings = {ending_of(file.path) for file in inputs}
    companions = [name for ending in endings for name in _COMPANIONS.get(ending, ())]
    return [
        f for f in inputs if Path(f.path) not in texts and f.name.name.lower() not in companions
    ]


def _in_folder(folder: Path) -> list[InputFile]:
    files = {path.absolute().as_posix(): path for path in files_below(folder, log.warning)}
    here = folder.absolute().as_posix().rstrip("/") + "/"
    roots = tuple({version.root for version in inception_versions(files)})
    paths = {folder / root.removeprefix(here) if root > here else folder for root in roots}
    for name in (name for name in files if not name.startswith(roots)):
        part = PARQUET_PART.fullmatch("./" + name.removeprefix(here))
        paths.add(folder / part["root"] if part else files[name])
    names = {path: path.relative_to(folder) for path in paths} | {folder: folder.resolve().name}
    return [InputFile(str(path), Path(names[path])) for path in sorted(paths)]


def files_below(folder: Path, note: Callable[[str], None] = lambda _: None) -> list[Path]:
    """All but hidden ones, in order of name. Links are followed last, and to no folder twice."""
    files, waiting, seen = [], deque([folder]), set(folder.resolve().parents)
    while waiting:
        if (real := (current := waiting.popleft()).resolve()) in seen:
            note(f"{current}: is not followed, since it leads back to {real}")
            continue
        seen.add(real)
        for path in (path for path in sorted(current.iterdir()) if not is_hidden(path.name)):
            if path.is_dir():
                waiting.insert(len(waiting) * path.is_symlink(), path)
            else:
                files.append(path)
    return sorted(files)


def unique_stems(paths: Sequence[str]) -> dict[str, str]:
    """Files that share a stem are told apart by their folders, or else by their endings."""
    whole = {
        path: Path(os.path.normpath(Path("stdin" if path == "-" else path).absolute()))
        for path in paths
    }
    stems = {path: stem_of(whole[path].name) for path in paths}
    top = os.path.commonpath([file.parent for file in whole.values()] or [Path()])
    for has_ending in (False, True, True):
        uses = Counter(stems.values())
        for path in [path for path in stems if uses[stems[path]] > 1]:
            name = whole[path].relative_to(top)
            name = name if has_ending else name.parent / stem_of(name.name)
            stems[path] = name.as_posix().encode(errors="replace").decode()
    return stems


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _SYSTEM_FILES
