"""Finds the files that a user's arguments stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfmd.errors import TfmdError
from tfmd.formats.source import ending_of
from tfmd.formats.tools.brat import brat_text
from tfmd.formats.tools.projects import inception_versions
from tfmd.io.storage import fitted_name

_COMPANIONS = {
    ".ann": ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"),
    ".xmi": ("typesystem.xml",),
}
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini", "__MACOSX")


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

    A brat pair counts once, as its `.ann` file, and an INCEpTION export as its folder. What an
    earlier run wrote into the folder `output`, with that `ending`, is no input.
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
    files = {path.absolute().as_posix(): path for path in files_below(folder)}
    here = folder.absolute().as_posix().rstrip("/") + "/"
    roots = tuple({version.root for version in inception_versions(files)})
    if here.startswith(roots):
        return [InputFile(str(folder), Path(folder.resolve().name))]
    paths = [path for name, path in files.items() if not name.startswith(roots)]
    paths += [folder / root.removeprefix(here) for root in roots]
    return [InputFile(str(path), path.relative_to(folder)) for path in sorted(paths)]


def files_below(folder: Path) -> list[Path]:
    """All but hidden ones, in order of name."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if not path.is_dir() and not any(map(is_hidden, path.relative_to(folder).parts))
    ]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FILES
