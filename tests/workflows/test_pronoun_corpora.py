"""GAP, WinoBias and PDNC's pronouns, against their publishers' files."""

import csv
import gzip
import tarfile

from tfmd.corpora import archives, quotation_corpora
from tfmd.corpora.open_corpora import RELEASES


def prepared(shared, key):
    release = next(release for release in RELEASES if key in release.corpora)
    return archives.from_copy(release, archives.find_copy(release, shared / "corpora"))[key]


def test_gap_keeps_each_pronoun_with_the_name_that_it_means(shared):
    name, splits = prepared(shared, "gap")
    assert (name, len(splits["train"]), len(splits["test"])) == ("GAP", 2000, 454)
    with gzip.open(shared / "corpora/gap/gap-validation.tsv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row, document in zip(rows, splits["test"], strict=True):

        def mention(column, row=row, document=document):
            start = int(row[f"{column}-offset"])
            return next(m for m in document.mentions if m.start_char <= start < m.end_char)

        chain = next(own for own in document.clusters if mention("Pronoun").span in own)
        for column in "AB":
            assert row[column] in mention(column).text
            assert (mention(column).span in chain) == (row[f"{column}-coref"] == "TRUE")


def test_winobias_gets_the_person_whom_the_pronoun_does_not_mean(shared):
    name, splits = prepared(shared, "winobias")
    assert name == "WinoBias" and all("/dev_" in d.doc_key for d in splits["train"])
    assert [m.text for m in splits["train"][0].mentions] == ["The developer", "the designer", "she"]
    assert sum(len(d.clusters) == 2 for d in splits["test"]) > 0.98 * len(splits["test"])


def test_pdncs_passages_mark_names_and_the_pronouns_of_speech(shared, monkeypatch):
    monkeypatch.setattr(quotation_corpora, "PDNC_NOVELS", {"train": "WinnieThePooh"})
    with tarfile.open(shared / "corpora" / "pdnc.tar.gz") as archive:
        members = (m for m in archive if m.isfile() and "WinnieThePooh" in m.name)
        files = {m.name.removeprefix("pdnc/"): archive.extractfile(m).read() for m in members}
    passages = quotation_corpora.split_pdnc(files)["pdnc_pronouns"]["train"]
    marked = [m for passage in passages for m in passage.mentions]
    pronouns = {m.text.lower() for m in marked if m.kind == "pronoun"}
    assert {"he", "him"} <= pronouns <= {"he", "him", "his", "himself", "she", "her", "herself"}
    assert "Pooh" in {m.text for m in marked} and len(passages) == 10
    assert all(p.text[s:].startswith(p.tokens[0]) for p in passages for s in p.token_starts[:1])
