"""The open corpora: from their publishers' layout to train, dev and test."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from tfmd.corpora.pronoun_corpora import split_gap, split_winobias
from tfmd.corpora.quotation_corpora import PDNC_NOVELS, split_litbank_quotations, split_pdnc
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import parse_files
from tfmd.formats.corpora.trees import with_tree_heads
from tfmd.io.textfile import decode, split_lines

SPLITS = ("train", "dev", "test")
Splits = dict[str, list[Document]]
Files = dict[str, bytes]
"""A corpus's files, by their path below its top folder."""

_LITBANK_FOLD = (
    "https://raw.githubusercontent.com/dbamman/lrec2020-coref/master/data/litbank_tenfold_splits/0"
)
_NARC_FOLDER = "output/aligned/no-narc_bokmaal"
_PDNC_NAMES = "|".join(" ".join(PDNC_NOVELS.values()).split())
_OPENBOEK_HELD_OUT = {"Hugo_DeEllendigen": "dev", "Couperus_ElineVere": "test"}  # our choice
_GENIA_DEV_START, _GENIA_TEST_START = 15023, 16692  # sentences, in file order


@dataclass(frozen=True)
class Release:
    """One archive, and the corpora that are made from it."""

    archive: str
    folder: str
    url: str
    wanted: re.Pattern[str]
    """Matches the paths that are needed, below the top folder."""
    split: Callable[[Files], dict[str, Splits]]
    corpora: dict[str, tuple[str, str]]
    """Each corpus's folder in `data/`, with its name and the digest of its content."""
    sha256: str | None = None
    """GitHub's archives have none: their bytes change while their content does not."""
    other_urls: tuple[tuple[str, str], ...] = ()


def _file(files: Files, path: str) -> bytes:
    if path not in files:
        raise TfmdError(f"{path} is missing")
    return files[path]


def _lines(files: Files, path: str) -> list[str]:
    return [line.strip() for line in split_lines(decode(_file(files, path), path)) if line.strip()]


def _read(files: Files, paths: list[str], title: str, format: str) -> list[Document]:
    documents = parse_files({path: _file(files, path) for path in paths}, title, format)
    for document in documents:  # trained models know the prepared files by their digests
        document.extra.pop("sent_ids", None)
        for mention in document.mentions:
            mention.extra.pop("head", None)
    return documents


def _split_gum(files: Files) -> dict[str, Splits]:
    names: dict[str, list[str]] = {}
    listed: list[str] = []
    for line in _lines(files, "splits.md"):
        if line.startswith("## "):
            listed = names.setdefault(line.removeprefix("## "), [])
        elif line.startswith("* ") and "_reddit_" not in line:  # Reddit's words are masked
            listed.append(line.removeprefix("* "))

    def read(corpus: str, folder: str, split: str) -> list[Document]:
        paths = [f"{folder}/{name}.conllu" for name in names.get(split, [])]
        return _read(files, paths, f"{corpus} {split}", "conllu")

    corpora = {
        corpus: {split: read(corpus, folder, split) for split in SPLITS}
        for corpus, folder in (("gum", "dep"), ("ontogum", "coref/ontogum/conllu"))
    }
    headed = {split: list(map(with_tree_heads, plain)) for split, plain in corpora["gum"].items()}
    return corpora | {"gum_heads": headed}


def _split_litbank(files: Files) -> dict[str, Splits]:
    def paths(split: str) -> list[str]:
        names = _lines(files, f"splits/{split}.ids")
        return [f"coref/conll/{name.removesuffix('.tsv')}.conll" for name in names]

    return {"litbank": {s: _read(files, paths(s), f"litbank {s}", "conll") for s in SPLITS}}


def _split_narc(files: Files) -> dict[str, Splits]:
    """Its files give each mention's first word as the head, so the heads come from the trees."""

    def read(split: str) -> list[Document]:
        paths = [path for path in sorted(files) if f"{split}.conllu" in path]
        return list(map(with_tree_heads, _read(files, paths, f"narc {split}", "conllu")))

    return {"narc": {split: read(split) for split in SPLITS}}


def _split_openboek(files: Files) -> dict[str, Splits]:
    splits: Splits = {split: [] for split in SPLITS}
    for document in sorted(_read(files, list(files), "openboek", "conll"), key=lambda d: d.doc_key):
        novel = document.doc_key.removesuffix("_0")
        splits[_OPENBOEK_HELD_OUT.get(novel, "train")].append(document)
    return {"openboek": splits}


def _split_genia(files: Files) -> dict[str, Splits]:
    abstracts = _read(files, ["GENIAcorpus3.02.xml"], "genia", "genia")
    rest, test = _cut(abstracts, _GENIA_TEST_START)
    train, dev = _cut(rest, _GENIA_DEV_START)
    return {
        "genia81": {"train": train, "dev": dev, "test": test},
        "genia90": {"train": train + dev, "test": test},
    }


def _cut(documents: list[Document], sentence: int) -> tuple[list[Document], list[Document]]:
    """Cut a corpus before its nth sentence, inside a document if that is where it falls."""
    for index, document in enumerate(documents):
        if sentence < len(document.sentences):
            before = [_part(document, 0, sentence)] if sentence else []
            after = _part(document, sentence, len(document.sentences))
            return documents[:index] + before, [after, *documents[index + 1 :]]
        sentence -= len(document.sentences)
    return documents, []


def _part(document: Document, first: int, stop: int) -> Document:
    part = Document(document.doc_key, document.sentences[first:stop])
    offset = document.sentence_starts[first]
    mentions = [
        replace(mention, start=mention.start - offset, end=mention.end - offset)
        for mention in document.mentions
        if 0 <= mention.start - offset < part.token_count
    ]
    part.clusters = [[span] for span in sorted({mention.span for mention in mentions})]
    return part.with_mentions(mentions)


RELEASES = (
    Release(
        archive="gum.tar.gz",
        folder="gum",
        url="https://github.com/amir-zeldes/gum/archive/72ce5ac14.tar.gz",
        wanted=re.compile(r"splits\.md|(dep|coref/ontogum/conllu)/GUM_[^/]+\.conllu"),
        split=_split_gum,
        corpora={
            "gum": ("GUM", "4aded442f96bdcf3296982917c7e0abb"),
            "gum_heads": ("GUM", "4aded442f96bdcf3296982917c7e0abb"),
            "ontogum": ("OntoGUM", "8b5b6e6c585fa2c7b32bf8670c0f7846"),
        },
    ),
    Release(
        archive="litbank.tar.gz",
        folder="litbank",
        url="https://github.com/dbamman/litbank/archive/3e50db0.tar.gz",
        wanted=re.compile(r"splits/\w+\.ids|coref/conll/[^/]+\.conll"),
        split=_split_litbank,
        corpora={"litbank": ("LitBank", "34e26071f819f3e8e520ea000e642944")},
        other_urls=tuple((f"splits/{s}.ids", f"{_LITBANK_FOLD}/{s}.ids") for s in SPLITS),
    ),
    Release(
        archive="GENIAcorpus3.02.tgz",
        folder="GENIA_term_3.02",
        url="https://www.nactem.ac.uk/GENIA/current/GENIA-corpus/Term/GENIAcorpus3.02.tgz",
        wanted=re.compile(r"GENIAcorpus3\.02\.xml"),
        split=_split_genia,
        corpora={
            "genia81": ("GENIA81", "45d5f5a1f95e0abe1967b232535d3ed6"),
            "genia90": ("GENIA90", "86b255a9011654a90bac5688b110ccb5"),
        },
        sha256="85b2aede313308c33783ba508d054d0af0ff9c7e48490f0db5168a9f88d74d1c",
    ),
    Release(
        archive="narc.tar.gz",
        folder="narc",
        url="https://github.com/tollefj/UD-NARC/archive/d2779f9.tar.gz",
        wanted=re.compile(rf"({_NARC_FOLDER}/narc_)?bokmaal[-_](train|dev|test)\.conllu(\.gz)?"),
        split=_split_narc,
        corpora={"narc": ("NARC", "c97a603dd53ab32df7f88f171ab520b5")},
    ),
    Release(
        archive="openboek.tar.gz",
        folder="openboek",
        url="https://github.com/andreasvc/openboek/archive/23f7969.tar.gz",
        wanted=re.compile(r"coref/\w+\.conll|(train|dev|test)\.conll(\.gz)?"),
        split=_split_openboek,
        corpora={"openboek": ("OpenBoek", "9efdf67709e0a67bd3910f46b34fb8ea")},
    ),
    Release(
        archive="pdnc.tar.gz",
        folder="pdnc",
        url="https://github.com/Priya22/project-dialogism-novel-corpus/archive/6fda0a7.tar.gz",
        wanted=re.compile(
            rf"\w+/({_PDNC_NAMES})/(novel_text\.txt|(quotation|character)_info\.csv)"
        ),
        split=split_pdnc,
        corpora={
            "pdnc": ("PDNC", "f8e95bf42ed7a6f3179e8392d157bd95"),
            "pdnc_pronouns": ("PDNC's pronouns", "dd1f8a7f700f71b236747b94c51f52ef"),
        },
    ),
    Release(
        archive="litbank-quotations.tar.gz",
        folder="litbank",
        url="https://github.com/dbamman/litbank/archive/3e50db0.tar.gz",
        wanted=re.compile(r"(coref|quotations)/tsv/[^/]+\.(ann|txt)"),
        split=split_litbank_quotations,
        corpora={
            "litbank_quotations": ("LitBank's quotations", "4bed547114818792d64ba4e4c1a9e4ed")
        },
    ),
    Release(
        archive="gap.tar.gz",
        folder="gap",
        url="https://github.com/google-research-datasets/gap-coreference/archive/83135f2.tar.gz",
        wanted=re.compile(r"gap-(development|validation)\.tsv(\.gz)?"),
        split=split_gap,
        corpora={"gap": ("GAP", "e89250380d54ec35006bdfd7387956e6")},
    ),
    Release(
        archive="winobias/winobias.tar.gz",
        folder="corefBias",
        url="https://github.com/uclanlp/corefBias/archive/0bce984.tar.gz",
        wanted=re.compile(r"(WinoBias/wino/data/conll_format/)?(dev|test)_type\w+\.v4_auto_conll"),
        split=split_winobias,
        corpora={"winobias": ("WinoBias", "0f8a6efbfcb7108c9abf972bd3586ca8")},
    ),
)
