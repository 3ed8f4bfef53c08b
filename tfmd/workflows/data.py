"""Finds input files, and reads an experiment's corpus."""

from dataclasses import dataclass
from pathlib import Path

from tfmd.corpora.choices import DATA
from tfmd.corpora.provenance import Provenance, provenance_of
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import read_documents
from tfmd.settings import Settings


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


def read_splits(
    settings: Settings, *, encoding: str | None = None, strict: bool = False
) -> tuple[Corpus, Corpus | None]:
    """The training corpus, and the dev corpus if there is one."""
    corpus = read_corpus(settings.train_path, "train_path", encoding=encoding, strict=strict)
    if not settings.eval_path:
        return corpus, None
    return corpus, read_corpus(settings.eval_path, "eval_path", encoding=encoding, strict=strict)


def read_scored(
    settings: Settings, split: str, data: str | None, encoding: str | None, strict: bool
) -> tuple[Corpus, str]:
    """`data`, or else the `dev` or `test` split, with the feature cache that serves it."""
    setting = "eval_path" if split == "dev" else "test_path"
    corpus = read_corpus(
        data or getattr(settings, setting), setting, encoding=encoding, strict=strict
    )
    return corpus, settings.lm_path if split == "dev" else settings.test_lm_path or settings.lm_path


def read_corpus(
    location: str, setting: str, *, encoding: str | None = None, strict: bool = False
) -> Corpus:
    if not location:
        raise TfmdError(f"the experiment has no {setting}; give it with --set {setting}=FILE")
    path = Path(location).expanduser()
    if path.is_relative_to(DATA) and not path.exists():
        raise TfmdError(f"{path}: no such file; run ./setup_all.sh, or set {setting}")
    return Corpus(path, read_documents(path, encoding=encoding, strict=strict), provenance_of(path))
