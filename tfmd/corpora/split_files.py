"""Finds the train and dev files of a corpus that comes already split, as CorefUD's do."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

from tfmd.formats.folders import find_inputs
from tfmd.formats.source import ending_of, stem_of

log = logging.getLogger(__name__)

_SPLIT = re.compile(r"(?i)(?:^|[-_. ])(?:mini)?(train|dev|test|val)(?:ing|elopment|id|idation)?$")


class SplitFiles(NamedTuple):
    train: list[str]
    dev: list[str]


def find_split_files(folder: str) -> SplitFiles | None:
    """Nothing unless each file of the training files' kind is named for a split, or lies in one."""
    if not Path(folder).is_dir():
        return None
    splits = {file.path: _split_of(file.name) for file in find_inputs([folder])}
    endings = {ending_of(path) for path, split in splits.items() if split == "train"}
    of_kind = {path: split for path, split in splits.items() if ending_of(path) in endings}
    if not of_kind or None in of_kind.values():
        return None
    found = SplitFiles(
        [path for path, split in of_kind.items() if split == "train"],
        [path for path, split in of_kind.items() if split in ("dev", "val")],
    )
    taken = {*found.train, *found.dev}
    others = [path for path in splits if path not in taken]
    for role, paths in {"To train on": found.train, "Dev": found.dev, "Not read": others}.items():
        if paths:
            more = f" and {len(paths) - 5:,} more" if paths[5:] else ""
            log.info("%s: %s%s", role, ", ".join(paths[:5]), more)
    return found


def _split_of(path: Path) -> str | None:
    names = (_SPLIT.search(part) for part in (*path.parent.parts, stem_of(path.name)))
    return next((found[1].lower() for found in names if found), None)
