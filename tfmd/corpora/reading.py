"""Reads an experiment's corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tfmd.corpora.choices import DATA
from tfmd.corpora.provenance import provenance_of
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import read_documents
from tfmd.models.identities import Provenance
from tfmd.settings.typed import CommonSettings


@dataclass(frozen=True)
class Corpus:
    path: Path
    documents: list[Document]
    provenance: Provenance

    def require_labels(self) -> None:
        for document in self.documents:
            for mention in document.mentions:
                if not mention.label:
                    raise TfmdError(
                        f"{self.path}: '{mention.text[:40]}' in '{document.doc_key}' has no label; "
                        "label every mention, or set use_labels = false"
                    )

    def require_chains(self) -> None:
        if not any(document.chains for document in self.documents):
            raise TfmdError(f"{self.path}: has no coreference chains; give a corpus with some")

    def require_speakers(self) -> None:
        if not any(s.speaker for d in self.documents if d.voices for s in d.voices.speeches):
            raise TfmdError(
                f"{self.path}: has no quotations with speakers; give a corpus with some"
            )


def leaving_out(corpora: Sequence[Corpus], patterns: Sequence[str]) -> list[Corpus]:
    """Each pattern is a document's key, in which `*` stands for any text."""
    keys = {document.doc_key for corpus in corpora for document in corpus.documents}
    left_out: set[str] = set()
    for pattern in patterns:
        found = {key for key in keys if key == pattern or fnmatchcase(key, pattern)}
        if not found:
            raise TfmdError(
                f"left_out_documents: no training document is '{pattern}'; remove it, or write it "
                f"like the key '{min(keys, default='')}'"
            )
        left_out |= found
    return [
        replace(corpus, documents=[d for d in corpus.documents if d.doc_key not in left_out])
        for corpus in corpora
    ]


def read_dev(settings: CommonSettings, **reading: Any) -> Corpus | None:
    return read_corpus(settings.eval_path, "eval_path", **reading) if settings.eval_path else None


def read_corpus(location: str, setting: str, **reading: Any) -> Corpus:
    """`reading` is for `read_documents`."""
    path = corpus_path(location, setting)
    return Corpus(path, read_documents(path, **reading), provenance_of(path))


def corpus_path(location: str, setting: str) -> Path:
    if not location:
        raise TfmdError(f"the experiment has no {setting}; give it with --set {setting}=FILE")
    path = Path(location).expanduser()
    if path.is_relative_to(DATA) and not path.exists():
        raise TfmdError(f"{path}: no such file; run ./setup_all.sh, set {setting} or use --data")
    return path
