"""Finds input files, and reads an experiment's corpus."""

from dataclasses import dataclass
from pathlib import Path

from tfmd.corpora.choices import DATA
from tfmd.corpora.provenance import Provenance, provenance_of
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import read_documents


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


def read_corpus(
    location: str, setting: str, *, encoding: str | None = None, strict: bool = False
) -> Corpus:
    if not location:
        raise TfmdError(f"the experiment has no {setting}; give it with --set {setting}=FILE")
    path = Path(location).expanduser()
    if path.is_relative_to(DATA) and not path.exists():
        raise TfmdError(f"{path}: no such file; run ./setup_all.sh, or set {setting}")
    return Corpus(path, read_documents(path, encoding=encoding, strict=strict), provenance_of(path))
