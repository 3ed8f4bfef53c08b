import json
import logging
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import FILES, SAVED_AS, conll, conllu, parse, spans

from tfmd import Document, Mention, TfmdError
from tfmd.formats import read_documents, write_documents
from tfmd.io.textfile import decode


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("format", FILES)
def test_every_format_is_recognised_and_read_however_it_was_saved(format, saved):
    (document,) = parse(SAVED_AS[saved](FILES[format]))
    assert document.sentences == [["Zoë", "fed", "her", "fox"]]
    assert [(m.span, m.text) for m in document.mentions] == [((0, 0), "Zoë"), ((2, 3), "her fox")]


def test_an_ambiguous_encoding_is_asked_for():
    data = FILES["conll"].encode("cp1252")
    with pytest.raises(TfmdError, match="file:2: .*--encoding"):
        parse(data)
    assert parse(data, encoding="cp1252")[0].tokens[0] == "Zoë"


@pytest.mark.parametrize("data", [b"\x89PNG\r\n", bytes(range(256))])
def test_a_binary_file_is_refused(data):
    with pytest.raises(TfmdError, match="binary"):
        parse(data)


@given(st.sampled_from(sorted(FILES)), st.data())
def test_a_mutated_file_gives_sound_documents_or_our_error(format, data):
    text = FILES[format]
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(text)))
        inserted = data.draw(st.text('()[]{}|\t\n -019.=@#"B', max_size=3))
        text = text[:at] + inserted + text[at + data.draw(st.integers(0, 6)) :]
    try:
        documents = parse(text, format=format)
    except TfmdError as error:
        assert str(error).startswith("file:")
    else:
        assert all(0 <= a <= b < d.token_count for d in documents for a, b in spans(d))


@st.composite
def documents(draw):
    sentences = draw(st.lists(st.lists(st.text(), max_size=4), max_size=3))
    count = sum(map(len, sentences))
    span = st.tuples(*[st.integers(0, max(0, count - 1))] * 2).map(lambda s: tuple(sorted(s)))
    chosen = draw(st.lists(span, max_size=5 if count else 0))
    mentions = [
        Mention(*s, score=draw(st.floats(0, 1)), label=draw(st.none() | st.text())) for s in chosen
    ]
    extra = {"genre": draw(st.text())}
    document = Document(draw(st.text()), sentences, clusters=[chosen[:2]], extra=extra)
    return document.with_mentions(mentions)


@given(st.lists(documents(), max_size=3))
def test_any_document_survives_jsonlines(originals):
    write_documents(originals, "out.jsonlines")
    assert read_documents("out.jsonlines") == originals


def test_jsonlines_in_any_layout_and_with_keys_missing():
    records = [{"sentences": []}, {"sentences": [[], ["Go"]], "mentions": [[0, 0, "verb"]]}]
    layouts = (
        "\n\n".join(map(json.dumps, records)),
        json.dumps(records, indent=2),
        "\n".join(json.dumps(record, indent=1) for record in records),
    )
    for text in layouts:
        empty, short = parse(text, "a.jsonlines")
        assert (empty.doc_key, empty.mentions, short.doc_key) == ("a", [], "a_1")
        assert short.mentions == [Mention(0, 0, "Go", label="verb")]


def test_mentions_win_over_clusters_and_keep_their_own_keys():
    mention = {"start": 1, "end": 1, "start_char": 2, "end_char": 3, "note": "mine"}
    record = {"sentences": [["a", "b"]], "clusters": [[[0, 0]]], "mentions": [mention]}
    write_documents(parse(json.dumps(record)), "out")
    written = json.loads(Path("out").read_text())
    assert written["mentions"] == [mention | {"text": "b", "score": None, "label": None}]
    assert written["clusters"] == [[[0, 0]]]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ('{"sentences": [["a"]], "clusters": [[[0, 1]]]}', "outside"),
        ('{"sentences": [["a", "b"]], "clusters": [[[1, 0]]]}', "starts after"),
        ('{"sentences": ["a b"]}', "sentences of tokens"),
        ('{"sentences": [["a", "b', "broken JSON"),
        ('{"sentences": [["a"]]\n{"sentences": []}', "broken JSON"),
        ('{"sentences": [["\\ud800"]]}', "other half"),
    ],
)
def test_a_bad_record_is_named_and_the_output_stays_as_it_was(tfmd, record, cause):
    Path("in.jsonlines").write_text(f'{{"sentences": []}}\n\n{record}\n')
    Path("out").write_text("precious")
    error = tfmd("convert", "in.jsonlines", "--to", "jsonlines", "-o", "out").error
    assert "in.jsonlines:3: " in error
    assert cause in error
    assert Path("out").read_text() == "precious"
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonlines", "out"]


def test_conll_brackets_of_one_entity_nest():
    marks = {0: "(1", 4: "(1", 5: "1)", 9: "1)"}
    (document,) = parse(conll("a long wait ( two hours ) at the dock", marks))
    assert (document.doc_key, document.clusters) == ("bc/a_1", [[(0, 9), (4, 5)]])
    assert document.extra["speakers"] == [["Ada"] * 10]


@pytest.mark.parametrize(
    "row", ["{0} {1} -", "{0} {1} NN -", "doc {0} {1} -", "doc\t0\t{0}\t{1}\t", "7 0 {0} {1} -"]
)
def test_conll_words_are_found_in_every_usual_layout(row):
    text = "\n".join(row.format(*token) for token in enumerate(["In", "1990"]))
    assert parse(text, "a.conll")[0].tokens == ["In", "1990"]


def test_a_span_given_twice_is_one_mention():
    assert spans(parse(conll("a b", {0: "(1)|(2)|(1)"}))[0]) == [(0, 0)]


@pytest.mark.parametrize("mark", ["(2", "2)"])
def test_an_unbalanced_bracket_is_a_warning_or_a_strict_error(caplog, mark):
    text = conll("a b c", {0: "(1)", 1: mark})
    assert spans(parse(text)[0]) == [(0, 0)]
    assert "file:3: a mention of entity 2" in caplog.text
    with pytest.raises(TfmdError, match="file:3: "):
        parse(text, strict=True)


def test_a_conll_file_that_is_cut_off_is_refused():
    with pytest.raises(TfmdError, match="file:1: .*never ends"):
        parse(FILES["conll"].replace("#end document", ""))


def test_conllu_counts_what_it_leaves_out(caplog):
    (document,) = parse(
        "# global.Entity = eid-etype\n"
        + conllu(
            ("1-2", "del", "_"),
            (1, "de", "Entity=(e3[1/2]-x)"),
            (2, "el", "Entity=(e1-place"),
            (3, "mar", "_"),
            ("3.1", "_", "Entity=(e2-person)e1)"),
            (4, "azul", "Entity=(e3[2/2]-x)(e4)"),
        )
    )
    assert document.mentions == [Mention(1, 2, "el mar", label="place"), Mention(3, 3, "azul")]
    for kind in ("empty nodes: 1", "discontinuous mentions: 1", "empty nodes alone: 1"):
        assert kind in caplog.text


def test_iob_schemes_and_documents():
    start = "-DOCSTART- -X- O\n\n"
    first, second = parse(f"{start}a DT I-x\nb NN I-x\nc NN B-x\nd NN I-y\n\n{start}e NN S-x\n")
    assert [(m.span, m.label) for m in first.mentions] == [
        ((0, 1), "x"),
        ((2, 2), "x"),
        ((3, 3), "y"),
    ]
    assert spans(second) == [(0, 0)]


def test_genia_terms_nest_and_the_rest_is_counted(caplog):
    (document,) = parse(
        '<set><article><sentence>The <cons sem="G#DNA_domain"><cons sem="G#protein_molecule">IL-2'
        '</cons> gene</cons> of <cons sem="G#cell_type">T cell</cons>s.</sentence></article></set>'
    )
    assert [(m.text, m.label) for m in document.mentions] == [
        ("IL - 2", "protein"),
        ("IL - 2 gene", "DNA"),
    ]
    assert "inside a token: 1" in caplog.text


def test_xml_entities_are_not_expanded():
    with pytest.raises(TfmdError, match="entities"):
        parse('<!DOCTYPE set [<!ENTITY a "b">]><set><article>&a;</article></set>')


def test_the_crac_sample(shared):
    (document,) = read_documents(shared / "samples" / "crac.CONLL")
    assert document.clusters == [[(0, 4), (10, 10)], [(3, 4), (13, 14)], [(7, 7)]]


def test_the_three_column_sample(shared):
    path = shared / "samples" / "three-column.conll"
    (document,) = read_documents(path, strict=True)
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines() if "\t" in line]
    assert document.tokens == [row[1] for row in rows]
    assert len(document.mentions) == sum(row[2].count("(") for row in rows)


def test_corefud_mentions_equal_udapis(shared, caplog):
    from udapi.core.document import Document as Treebank

    caplog.set_level(logging.ERROR)
    path = shared / "samples" / "czech-corefud.conllu"
    treebank = Treebank(str(path))
    position = {node: index for index, node in enumerate(treebank.nodes)}
    continuous = [m for m in treebank.coref_mentions if "," not in m.span]
    words = [[position[w] for w in m.words if not w.is_empty()] for m in continuous]
    (document,) = read_documents(path, strict=True)
    assert set(spans(document)) == {(w[0], w[-1]) for w in words if w}
    assert len(document.mentions) == 42


def test_marked_text_shows_chains_or_says_that_it_cannot(tfmd):
    Path("a").write_text('{"sentences": [["Ada", "fed", "her"]], "clusters": [[[0, 0], [2, 2]]]}')
    assert tfmd("convert", "a", "--to", "text").out == "[Ada|#1] fed [her|#1]\n"
    write_documents(read_documents("a"), "b", "text")
    assert Path("b").read_text() == "[Ada|#1] fed [her|#1]\n"
    tfmd.must("predict", "a", "-o", "found")
    assert "#1" not in tfmd("predict", "found", "--to", "text").out
    for format in ("text", "html"):
        outcome = tfmd("predict", "a", "--to", format)
        assert "could not carry chains of the input's mentions: 1" in outcome.err


@pytest.mark.parametrize(
    "text", ["Ada ran.", "“Go,” said Zoë. It’s hers.", "🦊 fed the café's cat"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-16", "utf-32"])
def test_every_form_of_unicode_is_read(text, encoding):
    assert decode(text.encode(encoding), "file") == text


@pytest.mark.parametrize("text", ["café", "Zoë ran.", "“Go,” said Zoë. It’s hers."])
def test_windows_1252_is_never_taken_for_utf_16(text):
    with pytest.raises(TfmdError, match="file:1: not valid utf-8.*--encoding"):
        decode(text.encode("cp1252"), "file")
