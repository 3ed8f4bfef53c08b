"""Prepares `data/`: the best corpora and embeddings that can be had. A rerun never does worse."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

from tfmd.corpora import archives, glove
from tfmd.corpora.bert_files import find_bert
from tfmd.corpora.choices import DATA, EmbeddingChoices, read_choices, write_choices
from tfmd.corpora.licensed import read_arrau, read_ontonotes
from tfmd.corpora.open_corpora import RELEASES, SPLITS, Release
from tfmd.corpora.provenance import prepared_corpus, split_path, write_corpus
from tfmd.corpora.sample import SAMPLE_NAME, read_sample
from tfmd.errors import TfmdError
from tfmd.formats import read_documents
from tfmd.io.storage import atomic_write
from tfmd.models.identities import (
    ELMO_HANDLE,
    STAND_IN_BERT,
    STAND_IN_FOR_GLOVE,
    Embedder,
    WordVectorFile,
)
from tfmd.runtime.embedders import best_available, identify
from tfmd.runtime.word_vectors import describe_vectors

log = logging.getLogger(__name__)

# The paper's corpora, each with the open one that stands in for it.
_ROLES = {"conll": ("OntoNotes", "ontogum"), "crac": ("ARRAU", "gum")}
TEXT = DATA / "text"
"""Unlabelled text, for a teacher to label."""
_UNLABELLED = {TEXT: "*.jsonl.gz", DATA / "novels": "*.txt.gz"}


def prepare_corpora(
    corpora: Path | None = None, ontonotes: Path | None = None, arrau: Path | None = None
) -> dict[str, str | None]:
    """Return what each folder of `data/` now holds."""
    for folder in (corpora, ontonotes, arrau):
        if folder and not folder.is_dir():
            raise TfmdError(f"{folder}: no such folder; check the path")
    DATA.mkdir(exist_ok=True)
    if ontonotes:
        write_corpus(DATA / "conll", read_ontonotes(ontonotes), "OntoNotes")
    if arrau:
        write_corpus(DATA / "crac", read_arrau(arrau), "ARRAU")
    for release in RELEASES:
        _prepare_release(release, corpora)
    for role, (real, stand_in) in _ROLES.items():
        _fill_role(DATA / role, real, DATA / stand_in)
    for folder, pattern in _UNLABELLED.items():
        _copy_text(sorted((corpora / folder.name).glob(pattern)) if corpora else [], folder)
    keys = [*_ROLES, *(key for release in RELEASES for key in release.corpora)]
    found = {key: prepared_corpus(DATA / key) for key in keys}
    return {key: str(corpus) if corpus else None for key, corpus in found.items()}


def _copy_text(files: list[Path], folder: Path) -> None:
    """Other text that a user has put there stays."""
    for file in files:
        if not (folder / file.name).exists():
            with atomic_write(folder / file.name) as copy, file.open("rb") as original:
                shutil.copyfileobj(original, copy)


def _prepare_release(release: Release, corpora: Path | None) -> None:
    copy = archives.find_copy(release, corpora) if corpora else None
    held = {key: prepared_corpus(DATA / key) for key in release.corpora}
    is_pinned = [c is not None and c.name == release.corpora[key][0] for key, c in held.items()]
    if all(is_pinned) or (all(held.values()) and not copy):
        return
    remedy = (
        f"put a copy of {release.url} in a folder as {release.archive}, and give it to --corpora"
    )
    if copy:
        log.info("Reading %s", copy)
        found = archives.from_copy(release, copy)
    elif corpora:
        log.warning("%s: has no %s; %s", corpora, release.archive, remedy)
        return
    else:
        try:
            found = archives.from_publisher(release, DATA)
        except TfmdError as error:
            log.warning("%s; %s", error, remedy)
            return
    for key, (name, splits) in found.items():
        write_corpus(DATA / key, splits, name)


def _fill_role(folder: Path, real: str, open_folder: Path) -> None:
    held, stand_in = prepared_corpus(folder), prepared_corpus(open_folder)
    if held and (not held.stands_in_for or not stand_in or held.digest == stand_in.digest):
        return
    if not held and any(split_path(folder, split).exists() for split in SPLITS):
        log.warning("%s: holds files of your own, which stay; move it away for a stand-in", folder)
    elif stand_in:
        splits = {split: read_documents(split_path(open_folder, split)) for split in SPLITS}
        write_corpus(folder, splits, stand_in.name, real)
    else:
        write_corpus(folder, read_sample(), SAMPLE_NAME, real)


def choose_embeddings(
    elmo: str | None = None, bert: str | None = None, word_vectors: str | None = None
) -> EmbeddingChoices:
    """What is named must work. Otherwise the real thing is tried, then its stand-in."""
    choices = read_choices()
    choices = replace(choices, embedder=_choose_embedder(choices.embedder, elmo, bert))
    write_choices(choices)
    if word_vectors == "none":
        return choices
    if word_vectors:
        vectors: WordVectorFile | None = describe_vectors(
            Path(word_vectors), Path(word_vectors).name
        )
    else:
        assert choices.embedder is not None
        frozen_bert = choices.embedder.source if choices.embedder.kind == "bert" else bert
        vectors = _choose_word_vectors(choices.word_vectors, frozen_bert or STAND_IN_BERT)
    choices = replace(choices, word_vectors=vectors)
    write_choices(choices)
    return choices


def _choose_embedder(held: Embedder | None, elmo: str | None, bert: str | None) -> Embedder:
    if named := elmo or bert:
        embedder = identify(named)
        if elmo and embedder.kind != "elmo":
            raise TfmdError(f"{elmo}: is a BERT, not ELMo; give it to --bert")
        return embedder
    if held and held.kind == "elmo":
        return held
    log.info("Looking for ELMo")
    return best_available(ELMO_HANDLE, held.source if held else STAND_IN_BERT)


def _choose_word_vectors(held: WordVectorFile | None, bert: str) -> WordVectorFile | None:
    if held and not Path(held.path).exists():
        held = None
    if held and not held.name.endswith(STAND_IN_FOR_GLOVE):
        return held
    path = DATA / "glove" / glove.GLOVE_NAME
    try:
        if not path.exists():
            glove.fetch_glove(path, glove.GLOVE_URL, glove.GLOVE_SHA256)
        return describe_vectors(path, "GloVe 840B")
    except TfmdError as error:
        log.warning("%s; if you have %s, give it to --glove", error, glove.GLOVE_NAME)
    if held:
        return held
    try:
        files = find_bert(bert)
        path = path.with_name(f"stand-in.{files.fingerprint()[:8]}.txt")
        if not path.exists():
            glove.write_stand_in(files, path)
    except TfmdError as error:
        log.warning("%s; without word vectors, the lee_* experiments cannot run", error)
        return None
    return describe_vectors(path, f"input embeddings of {bert} {STAND_IN_FOR_GLOVE}")
