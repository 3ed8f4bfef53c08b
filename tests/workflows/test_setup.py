import io
import socket
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import conll

from tfmd import TfmdError
from tfmd.corpora import archives, download, glove
from tfmd.corpora.choices import read_choices
from tfmd.corpora.licensed import read_ontonotes
from tfmd.corpora.open_corpora import RELEASES, SPLITS
from tfmd.features.word_vectors import WordVectors
from tfmd.formats import read_documents
from tfmd.io.storage import file_digest
from tfmd.workflows import setup

GUM, LITBANK, GENIA, NARC, OPENBOEK = RELEASES[:5]
SMALL = {"max_step": 2, "contextualization_size": 4, "contextualization_layers": 1, "ffnn_size": 4}


@pytest.fixture(autouse=True)
def only_local_hosts(monkeypatch, server, tiny_bert):
    """Every default source is our own server, which starts empty."""
    url = server[1]
    releases = [
        replace(
            release,
            url=f"{url}/{release.archive}",
            other_urls=tuple((name, f"{url}/{Path(name).name}") for name, _ in release.other_urls),
        )
        for release in RELEASES
    ]
    monkeypatch.setattr(setup, "RELEASES", releases)
    monkeypatch.setattr(setup, "ELMO_HANDLE", f"{url}/elmo")
    monkeypatch.setattr(setup, "STAND_IN_BERT", str(tiny_bert))
    monkeypatch.setattr(glove, "GLOVE_URL", f"{url}/glove.zip")
    monkeypatch.setenv("TFHUB_CACHE_DIR", str(server[0] / "hub-cache"))


def write_ontonotes(words="Ada met her friend /."):
    for split in ("train", "development", "test"):
        for language, version in (("english", 4), ("english", 9), ("arabic", 4)):
            path = Path(f"onto/v4/data/{split}/data/{language}/annotations/a.v{version}_gold_conll")
            path.parent.mkdir(parents=True, exist_ok=True)
            marks = {0: "(1)", 2: "(1)"}
            path.write_text(conll(words, marks, split, "000") + conll(words, marks, split, "001"))
    return "onto"


def counts(documents):
    return (
        len(documents),
        sum(len(d.sentences) for d in documents),
        sum(d.token_count for d in documents),
        sum(len({m.span for m in d.mentions}) for d in documents),
    )


def test_the_open_corpora_have_their_published_counts(shared, monkeypatch):
    """test_speakers.py reads those of quotations."""
    monkeypatch.setattr(setup, "RELEASES", setup.RELEASES[:5])
    chosen = setup.prepare_corpora(shared / "corpora")
    assert chosen["conll"] == "OntoGUM (stand-in for OntoNotes)"
    assert chosen["crac"] == "GUM (stand-in for ARRAU)"
    assert [chosen["litbank"], chosen["genia90"]] == ["LitBank", "GENIA90"]

    def read(corpus):
        return [read_documents(f"data/{corpus}/{split}.jsonlines") for split in SPLITS]

    sizes = [(177, 10224, 177410), (30, 1575, 28119), (30, 1464, 28397)]
    for corpus, spans in (("crac", (49649, 7897, 7927)), ("conll", (23314, 3817, 3581))):
        wanted = [(*size, count) for size, count in zip(sizes, spans, strict=True)]
        assert list(map(counts, read(corpus))) == wanted
    assert [chosen["narc"], chosen["openboek"]] == ["NARC", "OpenBoek"]
    assert [counts(split)[2] for split in read("narc")] == [201_841, 21_658, 20_637]
    assert [len(split) for split in read("openboek")] == [7, 1, 1]
    genia = read("genia81")
    assert [counts(split)[1::2] for split in genia] == [(15023, 46124), (1669, 4367), (1854, 5506)]
    assert [sum(len(d.mentions) for d in split) for split in genia] == [46164 - 18, 4371, 5511]
    assert read_documents("data/genia90/train.jsonlines") == genia[0] + genia[1]

    def entities(documents):
        return {(m.text, m.label) for d in documents for m in d.mentions}

    (theirs,) = read_documents(shared / "reference" / "genia81" / "genia.test.iob2.gz")
    assert len(theirs.mentions) == 5474
    assert entities([theirs]) <= entities(genia[2])


def test_with_nothing_but_bert_the_three_commands_work_and_name_their_stand_ins(tfmd, tiny_elmo):
    chosen = tfmd("setup")
    assert "smoke-test sample (stand-in for OntoNotes)" in chosen.out
    assert "as gum.tar.gz, and give it to --corpora" in chosen.err
    assert tfmd("train", "lee_conll", **SMALL).status == 0
    scored = tfmd("evaluate", "lee_conll", "--mode", "high_recall").out
    for real in ("OntoNotes", "ELMo", "GloVe"):
        assert f"(stand-in for {real})" in scored
    assert "run ./setup_all.sh" in tfmd("train", "biaffine_gum").error

    Path("real.txt").write_text("Ada 1 0\n")
    tfmd.must("setup", "--ontonotes", write_ontonotes(), "--elmo", tiny_elmo, "--glove", "real.txt")
    rerun = tfmd("setup").out.splitlines()
    assert (rerun[0].split(), rerun[-1].split()[-1]) == (["*_conll", "OntoNotes"], "real.txt")
    assert read_choices().embedder.kind == "elmo"
    old_model = tfmd("evaluate", "lee_conll", "--json").json
    assert old_model["corpus"] == "OntoNotes test"
    assert "(stand-in for ELMo)" in old_model["embeddings"]
    assert "starts anew" in tfmd("train", "lee_conll", **SMALL).err
    assert "stand-in" not in tfmd("evaluate", "lee_conll").out
    assert Path("logs/lee_conll.old-1/weights.safetensors").exists()


def test_with_no_embeddings_it_says_what_to_supply(tfmd, monkeypatch, tmp_path):
    monkeypatch.setattr(setup, "STAND_IN_BERT", str(tmp_path))
    error = tfmd("setup").error
    assert "--elmo FOLDER" in error
    assert "--bert FOLDER" in error


def test_elmo_and_glove_are_downloaded_where_they_can_be(tfmd, monkeypatch, server, tiny_elmo):
    with tarfile.open(server[0] / "elmo", "w:gz") as archive:
        archive.add(tiny_elmo, ".")
    with zipfile.ZipFile(server[0] / "glove.zip", "w") as archive:
        archive.writestr(glove.GLOVE_NAME, "cat 3 4\n")
    monkeypatch.setattr(glove, "GLOVE_SHA256", file_digest(server[0] / "glove.zip"))
    assert tfmd("setup").status == 0
    choices = read_choices()
    assert (choices.embedder.kind, choices.embedder.size) == ("elmo", 16)
    assert choices.word_vectors.name == "GloVe 840B"
    assert WordVectors(Path(choices.word_vectors.path)).get("cat").tolist() == [3, 4]


def test_the_stand_in_for_glove_keeps_berts_distances(tiny_bert):
    from safetensors.numpy import load_file
    from stand_ins import PIECES

    table = WordVectors(Path(setup.choose_embeddings(bert=str(tiny_bert)).word_vectors.path))
    inputs = load_file(tiny_bert / "model.safetensors")["embeddings.word_embeddings.weight"]
    distance = np.linalg.norm(inputs[PIECES.index("the")] - inputs[PIECES.index("her")])
    assert np.linalg.norm(table.get("the") - table.get("her")) == pytest.approx(distance, abs=1e-3)
    assert table.get("##s") is None


def test_ontonotes_is_read_as_for_dali_md():
    setup.prepare_corpora(ontonotes=Path(write_ontonotes()))
    documents = read_documents("data/conll/dev.jsonlines")
    assert [d.doc_key for d in documents] == ["development_0", "development_1"]
    assert (documents[0].tokens[-1], documents[0].clusters) == (".", [[(0, 0), (2, 2)]])
    with pytest.raises(TfmdError, match="masked"):
        setup.prepare_corpora(ontonotes=Path(write_ontonotes("[WORD] " * 4)))
    assert read_documents("data/conll/dev.jsonlines") == documents


def test_ontonotes_in_the_v12_layout_gives_the_shared_tasks_sets(caplog):
    def write(folder, name, *marks):
        path = Path(f"v12/data/{folder}/data/english/annotations/{name}.gold_conll")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(conll("Ada", {0: m}, name, f"{n:03}") for n, m in enumerate(marks)))

    write("train", "linked", "(1)")
    write("development", "linked", "-", *["(1)"] * 342)
    write("development", "unlinked", "-", "-")
    write("test", "other", "(1)")
    write("conll-2012-test", "official", "(1)", "-")
    splits = read_ontonotes(Path("v12"))
    assert [d.doc_key for d in splits["test"]] == ["official_0", "official_1"]
    assert [d.doc_key for d in splits["dev"]] == [f"linked_{n}" for n in range(343)]
    assert "left out 1 dev files that have no coreference" in caplog.text
    assert "test set has 2 parts instead of 348, 2 tokens instead of 169,579" in caplog.text
    assert "dev set has" not in caplog.text


def test_arrau_is_its_news_in_sentences():
    text = (
        "TOKEN\tMARKABLE\nOh\tB-markable_1=set_1\n!\tI-markable_1=set_1\nInc\tI-markable_1=set_1\n"
    )
    for domain in ("RST_DTreeBank", "Pear_Stories"):
        for split in SPLITS:
            path = Path(f"arrau/{domain}/{split}/CONLL/{domain}.CONLL")
            path.parent.mkdir(parents=True)
            path.write_text(text + "won\n.\n''\nIt\tB-markable_2=set_1\n.\n")
    assert setup.prepare_corpora(arrau=Path("arrau"))["crac"] == "ARRAU"
    (document,) = read_documents("data/crac/test.jsonlines")
    assert document.sentences == [["Oh", "!", "Inc", "won", ".", "''"], ["It", "."]]
    assert document.clusters == [[(0, 2), (6, 6)]]


def test_edited_data_loses_its_name_and_is_never_overwritten():
    setup.prepare_corpora()
    Path("data/conll/dev.jsonlines").write_text("mine")
    assert setup.prepare_corpora()["conll"] is None
    setup.prepare_corpora(ontonotes=Path(write_ontonotes()))
    assert Path("data/conll.old-1/dev.jsonlines").read_text() == "mine"


def test_a_download_is_kept_only_if_its_content_is_the_pinned_one(server, caplog):
    folder, release = server[0], setup.RELEASES[1]
    with tarfile.open(folder / release.archive, "w:gz") as archive:
        for split in SPLITS:
            (folder / f"{split}.ids").write_text(f"{split}.tsv\n")
            text = conll("Ada ran", {0: "(1)"}, split).encode()
            member = tarfile.TarInfo(f"litbank-3e50db0/coref/conll/{split}.conll")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    (folder / GENIA.archive).write_text("<html>Not here</html>")
    (folder / GUM.archive).write_bytes((folder / release.archive).read_bytes()[:99])
    chosen = setup.prepare_corpora()
    assert chosen["litbank"] is chosen["genia81"] is chosen["gum"] is None
    assert caplog.text.count("does not have the expected checksum") == 2
    assert sorted(path.name for path in Path("data").iterdir()) == ["conll", "crac"]

    splits = {s: read_documents_of(conll("Ada ran", {0: "(1)"}, s)) for s in SPLITS}
    pinned = {"litbank": ("LitBank", archives.content_digest(splits))}
    setup.RELEASES[1] = replace(release, corpora=pinned)
    assert setup.prepare_corpora()["litbank"] == "LitBank"


def read_documents_of(text):
    Path("one.conll").write_text(text)
    return read_documents("one.conll")


def test_a_host_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(download, "CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/file"
        with pytest.raises(TfmdError, match="cannot be reached"):
            download.download(url, Path("file"))
    assert not Path("file").exists()
