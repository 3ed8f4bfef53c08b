"""Each annotated format out and in again, and as other people's readers see it."""

import csv
import json
import logging
import tarfile
from pathlib import Path

import pytest
from conftest import EXPORTED
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import RAW, annotated, conll, conllu, parse, spans, story, written

from tfmd import Document, Mention, TfmdError
from tfmd.formats import WRITERS, read_documents, write_documents
from tfmd.formats.texts.text import from_text
from tfmd.metrics.pairing import pair_documents

COLUMNS, STANDOFF = ["conll", "conllu", "crac", "iob"], ["brat", "webanno", "labelstudio"]
AWKWARD_TOKENS = [*"#_-*()[]|\\\"'=@OB1🦊", "a_b[1]|c", "->", "\\t", "TOKEN", "MARKABLE", "(1)"]
WORDS = st.sampled_from(AWKWARD_TOKENS) | st.text(
    st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=3
)


SENTENCES = st.lists(st.lists(WORDS, min_size=1, max_size=5), min_size=1, max_size=3)
TOKENISED = annotated(SENTENCES.map(lambda sentences: Document("a_0", sentences)))


def annotation(document, format):
    lacks = WRITERS[format].lacks.split()
    labels = [None if "labels" in lacks else m.label for m in document.mentions]
    return spans(document), labels, "chains" in lacks or sorted(map(sorted, document.clusters))


@pytest.mark.parametrize("format", COLUMNS + STANDOFF)
@given(document=TOKENISED)
@settings(max_examples=60)
def test_any_tokenised_document_survives(format, document):
    (back,) = read_documents(written([document], format), format, strict=True)
    if format in ("brat", "labelstudio"):  # these keep characters, not tokens
        ((document, back),) = pair_documents([document], [back], "before", "after")
    assert back.tokens == document.tokens
    assert format not in ("conll", "conllu", "iob") or back.sentences == document.sentences
    assert annotation(back, format) == annotation(document, format)


@pytest.mark.parametrize("format", STANDOFF)
@given(document=RAW)
@settings(max_examples=80)
def test_any_text_keeps_its_offsets(format, document):
    (back,) = read_documents(written([document], format))
    assert back.mentions == document.mentions
    assert back.clusters == document.clusters
    assert format == "webanno" or back.text == document.text


@pytest.mark.parametrize("format", [*COLUMNS, *STANDOFF, "genia"])
@given(data=st.data())
def test_a_mutated_file_gives_sound_documents_or_our_error(format, data):
    path = Path("out/a_0" + (WRITERS[format].ending if format in WRITERS else ".xml"))
    if format == "genia":
        text = '<set><article><sentence>A <cons sem="G#DNA">b c</cons></sentence></article></set>'
    else:
        text = written([story()], format).read_text()
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        inserted = data.draw(st.text('()[]{}<>|\\\t\n -019.;=@#"*_B²', max_size=3))
        text = text[:at] + inserted + text[at + data.draw(st.integers(0, 9)) :]
    try:
        documents = parse(text, str(path), format=format)
    except TfmdError as error:
        assert str(error).startswith(f"{path}:")
    else:
        assert all(0 <= a <= b < d.token_count for d in documents for a, b in spans(d))
        for other in WRITERS:
            again = f"again{WRITERS[other].ending}"
            write_documents(documents[:1] or [story()], again, other, force=True)
            Path("again.txt").unlink(missing_ok=True)


@given(document=TOKENISED)
@settings(max_examples=40)
def test_udapi_reads_our_conllu(document):
    from udapi.core.document import Document as Treebank

    treebank = Treebank(str(written([document], "conllu")))
    position = {node: index for index, node in enumerate(treebank.nodes)}
    entities = [
        sorted((position[m.words[0]], position[m.words[-1]]) for m in entity.mentions)
        for entity in treebank.coref_entities
    ]
    assert sorted(entities) == document.clusters


def test_pybrat_reads_our_brat():
    from pybrat.parser import BratParser

    lines = written([story()], "brat").read_text().splitlines()
    assert lines[1] == "T2\tplace 11 18;21 25\tthe old mill"
    (example,) = BratParser(error="raise").parse("out")
    assert sorted((e.spans[0].start, e.spans[-1].end, e.type) for e in example.entities) == sorted(
        (m.start_char, m.end_char, m.label) for m in story().mentions
    )
    assert {r.arg1.mention for r in example.relations} | {
        r.arg2.mention for r in example.relations
    } == {"Mira", "She", "her"}


def test_web_anno_tsv_reads_our_webanno():
    from web_anno_tsv import open_web_anno_tsv

    document = from_text("🦊 Mira ran. She fed her fox.").with_mentions(
        [
            Mention(1, 1, label="person"),
            Mention(6, 7, label="animal"),
            Mention(6, 6, label="person"),
        ]
    )
    path = written([document], "webanno")
    assert "\t3-7\tMira\t" in path.read_text()
    with open_web_anno_tsv(str(path)) as sentences:
        found = [(a.text, a.label) for sentence in sentences for a in sentence.annotations]
    assert sorted(found) == sorted((m.text, m.label) for m in document.mentions)


def test_label_studio_annotations_win_over_predictions(caplog):
    tasks = json.loads(written([story(), story()], "labelstudio").read_text())
    first = tasks[0]["predictions"][0]["result"][0]
    tasks[0]["annotations"] = [{"result": [first]}, {"result": [], "was_cancelled": True}]
    (document,) = parse(json.dumps(tasks))
    assert [(m.text, m.start_char, m.score) for m in document.mentions] == [("Mira", 2, None)]
    assert "not annotated: 1" in caplog.text
    first["value"] |= {"start": 3, "end": 7}  # as JavaScript counts
    assert parse(json.dumps(tasks))[0].mentions == document.mentions
    first["value"] |= {"start": 9, "end": 13}
    with pytest.raises(TfmdError, match="task 1: characters 9-13 are 'w th', not 'Mira'"):
        parse(json.dumps(tasks))


def test_brat_marks_cut_tokens_and_survive_windows_line_endings():
    Path("a.txt").write_bytes(b"Ola ran.\r\nAn antiviral helped.")
    Path("a.ann").write_text("T1\tvirus 16 21\tviral\n")
    (mention,) = read_documents("a.ann")[0].mentions
    assert (mention.text, mention.start_char) == ("viral", 17)


def test_brat_survives_decomposed_accents_and_capital_endings():
    Path("A.TXT").write_text("Zoe\u0308 met Chloe\u0308.", "utf-8")
    Path("A.ANN").write_text("T1\tperson 0 3\tZoë\nT2\tperson 8 13\tChloë\n", "utf-8")
    (document,) = read_documents(".")
    assert [(m.start_char, m.end_char) for m in document.mentions] == [(0, 4), (9, 15)]


def test_annotating_conll_changes_only_its_last_column(tfmd):
    before = "# mine\n" + conll("a long wait ( two hours ) at the dock", {0: "(7", 2: "7)"})
    Path("in.conll").write_text(before)
    assert tfmd("convert", "in.conll", "--to", "conll").out == before
    after = tfmd("predict", "in.conll", "--to", "conll", "--model", EXPORTED, "--ratio", 1).out
    assert len(parse(after, strict=True)[0].mentions) == 10
    assert [line.rpartition(" ")[0] for line in after.splitlines()] == [
        line.rpartition(" ")[0] for line in before.splitlines()
    ]


def test_annotating_conllu_changes_only_its_entities(tfmd, shared):
    from udapi.core.document import Document as Treebank

    def rest(line):
        head, _, misc = line.rpartition("\t")
        names = ("Entity=", "Bridge=", "SplitAnte=", "_", "# global.Entity")
        return head, [item for item in misc.split("|") if not item.startswith(names)]

    path = shared / "samples" / "czech-corefud.conllu"
    assert tfmd("convert", path, "--to", "conllu").out == path.read_text("utf-8")
    tfmd.must("predict", path, "-o", "out.conllu", "--model", EXPORTED, "--ratio", 0.4)
    before, after = (p.read_text("utf-8").split("\n") for p in (path, Path("out.conllu")))
    assert list(map(rest, after)) == list(map(rest, before))
    (found,) = read_documents("out.conllu", strict=True)
    assert len(Treebank("out.conllu").coref_mentions) == len(found.mentions)
    assert len(found.mentions) == found.token_count * 4 // 10


def test_a_span_with_two_labels_is_written_once_where_scorers_need_that(caplog):
    document = Document("a", [["b"]]).with_mentions(Mention(0, 0, label=x) for x in "xy")
    for format in ("conll", "conllu"):
        assert written([document], format).read_text().split("\t")[-1].count("(") == 1
    assert "conll could not carry labels: 2" in caplog.text
    assert "conllu could not carry second labels of one span: 1" in caplog.text


def test_a_conversion_says_what_it_could_not_carry(tfmd):
    Path("in.conllu").write_text(conllu((1, "a", "Entity=(e1-x)"), (2, "b", "Entity=(e1-x)")))
    assert "iob could not carry chains: 1" in tfmd("convert", "in.conllu", "--to", "iob").err
    assert tfmd("convert", "in.conllu", "--to", "jsonlines").err == ""


def test_users_text_stays_text_in_csv_and_in_file_names(tfmd):
    documents = [
        Document(key, [["=1+1", 'a,"b"']]).with_mentions([Mention(0, 0), Mention(1, 1)])
        for key in ("../x", "../X", "/", "CON")
    ]
    write_documents(documents, "in.jsonlines")
    assert tfmd("convert", "in.jsonlines", "-o", "out.csv").status == 0
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'=1+1", 'a,"b"'] * 4
    assert "-o FOLDER/" in tfmd("convert", "in.jsonlines", "-o", "one.ann").error
    assert tfmd("convert", "in.jsonlines", "--to", "brat", "-o", "deep/out/").status == 0
    assert [path.name for path in Path("deep").iterdir()] == ["out"]
    assert len(read_documents("deep/out")) == 4


def test_brat_never_replaces_another_text(tfmd):
    Path("story.txt").write_text("precious")
    with pytest.raises(TfmdError, match="holds another text"):
        write_documents([story()], "story.ann", "brat")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [
        ("story.txt", "precious")
    ]


def test_every_sample_is_read_and_scores_1_in_every_format(tfmd, shared, caplog):
    caplog.set_level(logging.ERROR)
    endings = (".txt", ".conll", ".conllu", ".tsv", ".xml")
    paths = [path for path in (shared / "samples").iterdir() if path.suffix.lower() in endings]
    assert len(paths) >= 7
    for path in paths:
        documents = read_documents(path, strict=True)
        assert documents[0].token_count
        if path.suffix == ".txt":
            continue
        for format in COLUMNS + STANDOFF:
            assert tfmd("convert", path, "--to", format, "-o", f"{path.stem}.{format}/").status == 0
            assert tfmd("score", path, f"{path.stem}.{format}", "--json").json["f1"] == 1


def test_litbanks_brat_files_are_read_whole(shared):
    with tarfile.open(shared / "corpora" / "litbank.tar.gz") as archive:
        for member in filter(lambda m: m.isfile() and "/brat/" in m.name, archive):
            Path(Path(member.name).name).write_bytes(archive.extractfile(member).read())
    lines = [line for path in Path().glob("*.ann") for line in path.read_bytes().splitlines()]
    assert sum(len(document.mentions) for document in read_documents(".")) == len(lines) > 0
