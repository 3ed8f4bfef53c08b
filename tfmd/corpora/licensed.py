"""OntoNotes and ARRAU, from a licence holder's folder."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tfmd.corpora.open_corpora import SPLITS, Splits
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import parse_files
from tfmd.io.textfile import read_bytes

log = logging.getLogger(__name__)

_SHARED_TASK_TEST = "conll-2012-test"  # in the v12 layout, whose `test` is another, larger set
_SPLIT_FOLDERS = {
    "train": "train",
    "dev": "dev",
    "development": "dev",
    "test": "test",
    _SHARED_TASK_TEST: "test",
}
_SHARED_TASK_COUNTS = {
    "train": {"parts": 2802},
    "dev": {"parts": 343},
    "test": {"parts": 348, "tokens": 169_579, "mentions": 19_764, "chains": 4532},
}
_SENTENCE_ENDS = (".", "!", "?")
_CLOSERS = ("''", '"', "'", ")", "-RRB-")


def read_ontonotes(folder: Path) -> Splits:
    """Read the English CoNLL-2012 files, as dali-md's users prepare them."""
    splits = {}
    for split, paths in _find(folder, "gold_conll").items():
        paths = _prefer(folder, paths, "English", lambda path: "english" in path.parts)
        paths = _prefer(folder, paths, "of version 4", lambda path: ".v4_" in path.name)
        paths = _prefer(
            folder, paths, f"in {_SHARED_TASK_TEST}", lambda path: _SHARED_TASK_TEST in path.parts
        )
        documents = _read(paths, f"OntoNotes {split}", "conll")
        if any("[WORD]" in document.tokens for document in documents):
            raise TfmdError(f"{folder}: its words are masked; run skeleton2conll.sh on it first")
        if len(documents) > _SHARED_TASK_COUNTS[split]["parts"]:
            documents = _with_coreference(folder, split, documents)
        _compare_with_shared_task(folder, split, documents)
        splits[split] = [_unescape(document) for document in documents]
    return splits


def _with_coreference(folder: Path, split: str, parts: list[Document]) -> list[Document]:
    """Much of OntoNotes was never annotated for it. In a file that was, a part may have none."""
    names = [part.doc_key.rpartition("_")[0] for part in parts]
    annotated = {name for name, part in zip(names, parts, strict=True) if part.mentions}
    if left_out := len(set(names) - annotated):
        log.warning("%s: left out %d %s files that have no coreference", folder, left_out, split)
    return [part for name, part in zip(names, parts, strict=True) if name in annotated]


def _compare_with_shared_task(folder: Path, split: str, parts: list[Document]) -> None:
    found = {
        "parts": len(parts),
        "tokens": sum(part.token_count for part in parts),
        "mentions": sum(len(cluster) for part in parts for cluster in part.clusters),
        "chains": sum(len(part.clusters) for part in parts),
    }
    differences = [
        f"{found[name]:,} {name} instead of {wanted:,}"
        for name, wanted in _SHARED_TASK_COUNTS[split].items()
        if found[name] != wanted
    ]
    if differences:
        log.warning(
            "%s: its %s set has %s, so scores will not be comparable with the papers'; "
            "use the files of the CoNLL-2012 shared task",
            folder,
            split,
            ", ".join(differences),
        )


def read_arrau(folder: Path) -> Splits:
    """Read the RST news of the CRAC 2018 release, which is what the paper uses."""
    splits = {}
    for split, paths in _find(folder, ".conll").items():
        paths = _prefer(folder, paths, "RST news", lambda path: "RST" in str(path).upper())
        splits[split] = [_into_sentences(d) for d in _read(paths, f"ARRAU {split}", "crac")]
    return splits


def _find(folder: Path, ending: str) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {split: [] for split in SPLITS}
    for path in sorted(folder.rglob("*")):
        if path.name.lower().endswith(ending) and not path.name.startswith(".") and path.is_file():
            parts = (part.lower() for part in path.relative_to(folder).parts)
            if split := next((_SPLIT_FOLDERS[p] for p in parts if p in _SPLIT_FOLDERS), None):
                found[split].append(path)
            else:
                log.warning("%s: is in no train, dev or test folder, so it is left out", path)
    for split, paths in found.items():
        if not paths:
            raise TfmdError(
                f"{folder}: has no *{ending} file below a '{split}' folder; "
                "name the folder that holds train, dev (or development) and test"
            )
    return found


def _prefer(folder: Path, paths: list[Path], kind: str, test: Callable[[Path], bool]) -> list[Path]:
    chosen = [path for path in paths if test(path.relative_to(folder))] or paths
    if len(chosen) < len(paths):
        log.warning("%s: left out %d files that are not %s", folder, len(paths) - len(chosen), kind)
    return chosen


def _read(paths: list[Path], title: str, format: str) -> list[Document]:
    log.info("Reading %d files of %s", len(paths), title)
    return parse_files({str(path): read_bytes(path) for path in paths}, title, format)


def _unescape(document: Document) -> Document:
    """OntoNotes writes the final punctuation of transcribed speech as `/.` and `/?`."""
    sentences = [[t[1:] if t in ("/.", "/?") else t for t in s] for s in document.sentences]
    mentions = [replace(mention, text="") for mention in document.mentions]
    return replace(document, sentences=sentences).with_mentions(mentions)


def _into_sentences(document: Document) -> Document:
    """CRAC files mark no sentences: break after final punctuation that no mention spans."""
    if len(document.sentences) != 1:
        return document
    joined_to_previous = {t for m in document.mentions for t in range(m.start + 1, m.end + 1)}
    sentences: list[list[str]] = [[]]
    ended = False
    for index, token in enumerate(document.tokens):
        goes_on = token in _CLOSERS or token in _SENTENCE_ENDS
        if ended and not goes_on and index not in joined_to_previous:
            sentences.append([])
        sentences[-1].append(token)
        ended = token in _SENTENCE_ENDS or (ended and goes_on)
    return replace(document, sentences=sentences)
