"""Which corpus a file holds. `corpus.json` says so for the prepared files beside it."""

import shutil
from pathlib import Path

from tfmd.corpora.open_corpora import SPLITS, Splits
from tfmd.formats import write_documents
from tfmd.formats.folders import files_below, find_inputs
from tfmd.formats.tools.brat import brat_text
from tfmd.io.storage import atomic_folder, file_digest, read_json, value_digest, write_json
from tfmd.models.identities import Provenance

_RECORD = "corpus.json"
_REMEDY = "delete it and run ./setup_all.sh"


def provenance_of(path: Path) -> Provenance:
    """A file that is not as it was prepared is known by its path alone."""
    inputs = (Path(file.path) for file in find_inputs([str(path)]))
    files = [
        file for place in inputs for file in (files_below(place) if place.is_dir() else [place])
    ]
    files += [brat_text(file) for file in files if file.suffix.lower() == ".ann"]
    digest = file_digest(*files) if all(file.is_file() for file in files) else ""
    if (path.parent / _RECORD).exists():
        record = read_json(path.parent / _RECORD, _REMEDY)
        if record.get("files", {}).get(path.name) == digest:
            return Provenance(record["name"], digest, path.stem, record["stands_in_for"])
    return Provenance(str(path), digest)


def write_corpus(folder: Path, splits: Splits, name: str, stands_in_for: str = "") -> None:
    """Replace `folder` in one piece, so that it never mixes two corpora.

    A folder that holds anything but a stand-in as it was prepared is kept beside the new one.
    """
    held = prepared_corpus(folder)
    disposable = held and held.stands_in_for and len(list(folder.iterdir())) == len(SPLITS) + 1
    with atomic_folder(folder, keep_earlier=not disposable) as staged:
        for split, documents in splits.items():
            write_documents(documents, split_path(staged, split), quiet=True)
        files = {path.name: file_digest(path) for path in sorted(staged.iterdir())}
        record = {"name": name, "stands_in_for": stands_in_for, "files": files}
        write_json(staged / _RECORD, record)
        if held and read_json(folder / _RECORD, _REMEDY) == record:
            shutil.rmtree(staged)


def prepared_corpus(folder: Path) -> Provenance | None:
    """Name the corpus in `folder`, if all its files are as they were prepared."""
    if not (folder / _RECORD).exists():
        return None
    record = read_json(folder / _RECORD, _REMEDY)
    files = record.get("files", {})
    if not files or not all(provenance_of(folder / name).split for name in files):
        return None
    return Provenance(record["name"], value_digest(files), "", record["stands_in_for"])


def split_path(folder: Path, split: str) -> Path:
    return folder / f"{split}.jsonlines"
