import gzip
import io
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import FIXTURES
from samples import conll, parse

import tfmd as package
from tfmd import TfmdError
from tfmd.corpora.archives import from_copy
from tfmd.corpora.open_corpora import RELEASES
from tfmd.formats import read_documents
from tfmd.limits import MAX_FILE_BYTES, MAX_NESTING
from tfmd.models.folder import read_description, write_description
from tfmd.models.identities import Embedder


def test_a_huge_file_is_refused_unread():
    with Path("huge.txt").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(TfmdError, match="huge.txt: is over the limit"):
        read_documents("huge.txt")


def test_the_size_after_unpacking_counts_and_so_does_a_documents(monkeypatch):
    monkeypatch.setattr("tfmd.formats.source.MAX_RECORD_CHARACTERS", 1000)
    monkeypatch.setattr("tfmd.formats.texts.text.MAX_TEXT_CHARACTERS", 100)
    with pytest.raises(TfmdError, match="a.txt.gz: a document in it is over the limit"):
        parse(gzip.compress(b"a" * 1001), "a.txt.gz")
    with pytest.raises(TfmdError, match="a.txt: .* characters for one document"):
        parse("a" * 101, "a.txt")


def test_mentions_nest_up_to_the_limit():
    def nested(depth):
        marks = {0: "|".join(["(1"] * depth)} | dict.fromkeys(range(1, depth + 1), "1)")
        return parse(conll("w " * (depth + 1), marks))

    assert len(nested(MAX_NESTING)[0].mentions) == MAX_NESTING
    with pytest.raises(TfmdError, match="file: token 0 .* limit of 500"):
        nested(MAX_NESTING + 1)


@pytest.mark.parametrize(
    "text", ["<set>" + "<cons>" * 9999 + "</cons>" * 9999 + "</set>", '{"a": ' + "[" * 99999]
)
def test_deep_xml_and_json_are_refused(text):
    with pytest.raises(TfmdError, match="file.*deep"):
        parse(text)


def test_an_archive_writes_nothing(tmp_path):
    with tarfile.open("corpus.tar.gz", "w:gz") as archive:
        for name in ("../outside.xml", str(tmp_path / "absolute.xml"), "GENIAcorpus3.02.xml"):
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    for release in RELEASES:
        with pytest.raises(TfmdError, match="corpus.tar.gz: "):
            from_copy(release, Path("corpus.tar.gz"))
    assert [path.name for path in tmp_path.iterdir()] == ["corpus.tar.gz"]
    assert not Path("../outside.xml").exists()


@pytest.mark.parametrize("kind", ["elmo", "bert"])
def test_a_model_folder_cannot_have_its_own_program_run(monkeypatch, tiny_elmo, kind):
    loaded = []
    monkeypatch.setattr("tfmd.nn.elmo.Elmo.__init__", lambda *given: loaded.append(given))
    folder = shutil.copytree(FIXTURES / "version_1/logs/words", Path("model"))
    shutil.copytree(tiny_elmo, "model/module")
    embedder = Embedder(kind, "model/module", "", 8, 3)
    write_description(folder, replace(read_description(folder), embedder=embedder))
    with pytest.raises(TfmdError, match="is a program.*--embedder"):
        package.load(folder)
    assert not loaded
