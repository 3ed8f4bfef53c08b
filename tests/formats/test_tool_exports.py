"""The exports of annotation tools."""

import json
import zipfile
from pathlib import Path

import cassis
import pytest
from hypothesis import given, settings
from samples import RAW, labelled, parse, story, written, zipped

from tfmd import Mention, TfmdError
from tfmd.formats import documents_by_annotator, read_documents, write_documents
from tfmd.formats.texts.text import from_text

TEXT = "Marta sold the boat."
NAMED_ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"


def tsv(*layers, cells):
    header = "".join(f"#T_SP={layer}\n" for layer in layers)
    return f"#FORMAT=WebAnno TSV 3.3\n{header}\n\n#Text=Marta\n1-1\t0-5\tMarta\t{cells}\t\n"


def version(label):
    return tsv(f"{NAMED_ENTITY}|value", cells=label)


PROJECT = {
    "exportedproject.json": "{}",
    "source/a.txt": "Marta",
    "annotation/a.txt/INITIAL_CAS.tsv": version("imported"),
    "annotation/a.txt/ann.tsv": version("ann's"),
    "annotation/a.txt/bob.tsv": version("bob's"),
    "annotation_ser/a.txt/ann.ser": "\0",
    "curation/a.txt/CURATION_USER.tsv": version("curated"),
    "annotation/b.txt/INITIAL_CAS.tsv": version("imported"),
    "annotation/b.txt/bob.tsv": version("bob's"),
    "annotation/c.txt/INITIAL_CAS.tsv": version("imported"),
}


def unzip(files, folder):
    Path("project.zip").write_bytes(zipped(files))
    zipfile.ZipFile("project.zip").extractall(folder)


def labels(documents):
    return {document.doc_key: [m.label for m in document.mentions] for document in documents}


@pytest.mark.parametrize("path", ["project.zip", "all/project", "all", "wrapped.zip"])
def test_an_inception_export_gives_the_curated_version_or_an_annotators(path, caplog):
    unzip(PROJECT, "all/project")
    Path("wrapped.zip").write_bytes(zipped({f"top/{n}": text for n, text in PROJECT.items()}))
    assert labels(read_documents(path)) == {"a": ["curated"], "b": ["bob's"]}
    assert "documents that nobody has annotated: 1" in caplog.text
    assert labels(read_documents(path, annotator="ann")) == {"a": ["ann's"]}
    assert {name: labels(found) for name, found in documents_by_annotator(path).items()} == {
        "ann": {"a": ["ann's"]},
        "bob": {"a": ["bob's"], "b": ["bob's"]},
    }
    with pytest.raises(TfmdError, match="no work of 'bo'; did you mean 'bob'"):
        read_documents(path, annotator="bo")


def test_a_part_of_an_export_is_keyed_by_document_too(tfmd):
    unzip(PROJECT, "p")
    assert labels(read_documents("p/annotation", annotator="ann,bob")) == {
        "a": ["ann's"],
        "b": ["bob's"],
    }
    assert labels(read_documents("p/annotation/a.txt/bob.tsv")) == {"a": ["bob's"]}
    assert "input" in tfmd("convert", "p", "-o", "p/source/a.txt").error
    with pytest.raises(TfmdError, match="secondary format"):
        parse(zipped({"annotation_ser/a.txt/ann.ser": "\0"}))


def test_all_files_give_the_same_layer_which_can_be_named(tfmd):
    unzip(
        {
            "a.tsv": tsv(
                "webanno.custom.Mood|value", "webanno.custom.Entity|value", cells="sad\tP"
            ),
            "b.tsv": tsv("webanno.custom.Mood|value", cells="glad"),
        },
        "p",
    )
    assert labels(read_documents("p")) == {"a": ["P"], "b": []}
    assert labels(read_documents("p", layer="mood")) == {"a": ["sad"], "b": ["glad"]}
    outcome = tfmd("convert", "p/b.tsv", "p/a.tsv", "--to", "text")
    assert outcome.out == "Marta\n\n[Marta|P]\n" and "Mood (--layer" in outcome.err
    assert "did you mean 'Mood'" in tfmd("convert", "p", "--layer", "Moody").error


def test_link_features_with_one_target_type_keep_their_columns():
    links = "|".join(f"ROLE_x.Event:{role}_x.Link|x.Entity" for role in ("agent", "patient"))
    text = tsv(f"x.Event|{links}|kind", "x.Entity|value", cells="a\t1-1\tb\t1-1\tsale\tperson")
    assert labelled(parse(text)[0]) == [("Marta", "person")]
    assert labelled(parse(text, layer="Event")[0]) == [("Marta", "sale")]


def test_our_webanno_declares_its_layer_without_mentions():
    assert f"#T_SP={NAMED_ENTITY}|" in written([from_text(TEXT)], "webanno").read_text()


@pytest.mark.parametrize("format", ["xmi", "casjson"])
def test_cassis_reads_our_cas_and_so_do_we(format):
    path = written([story()], format)
    if format == "xmi":
        cas = cassis.load_cas_from_xmi(path, cassis.load_typesystem(Path("out/TypeSystem.xml")))
        assert 'begin="3" end="7" value="person"' in path.read_text()  # in UTF-16 units
    else:
        cas = cassis.load_cas_from_json(path.read_text())
    assert sorted((e.get_covered_text(), e.value) for e in cas.select(NAMED_ENTITY)) == sorted(
        labelled(story())
    )
    (back,) = read_documents("out")
    assert (back.mentions, back.clusters) == (story().mentions, story().clusters)
    assert back.sentences == story().sentences


def test_a_cas_with_layers_of_its_own_zipped_inside_an_export():
    types = cassis.TypeSystem()
    span, relation = map(types.create_type, ("webanno.custom.Span", "webanno.custom.Relation"))
    types.create_feature(span, "label", "uima.cas.String")
    for end in ("Governor", "Dependent"):
        types.create_feature(relation, end, span)
    cas = cassis.Cas(types, sofa_string="🦊 Mira fed her fox.")
    mira, her = span(begin=2, end=6, label="person"), span(begin=11, end=14)
    cas.add_all([mira, her, relation(begin=11, end=14, Governor=mira, Dependent=her)])
    inner = zipped({"ann.xmi": cas.to_xmi(), "TypeSystem.xml": types.to_xml()})
    (document,) = parse(zipped({"annotation/fox.txt/ann.zip": inner}))
    assert (document.doc_key, labelled(document)) == ("fox", [("Mira", "person"), ("her", None)])
    assert document.chains == [[(1, 1), (3, 3)]]
    with pytest.raises(TfmdError, match="put its TypeSystem.xml beside it"):
        parse(cas.to_xmi())
    with pytest.raises(TfmdError, match="cannot be read as a UIMA CAS"):
        parse(cas.to_json().replace('"end": 15', '"end": 99'))


@pytest.mark.parametrize("format", ["doccano", "prodigy", "casjson"])
@given(document=RAW)
@settings(max_examples=25)
def test_any_text_keeps_its_mentions(format, document):
    (back,) = read_documents(written([document], format))
    assert (back.doc_key, back.text, back.mentions) == ("a_0", document.text, document.mentions)
    assert format == "doccano" or back.clusters == document.clusters


@pytest.mark.parametrize(
    "record",
    [
        {"labels": [[0, 5, "PER"]]},
        {"label": [[0, 5, "PER"]], "Comments": []},
        {"entities": [{"id": 1, "label": "PER", "start_offset": 0, "end_offset": 5}]},
        {"spans": [{"start": 0, "end": 5, "label": "PER", "token_start": 0}], "answer": "accept"},
        {"ents": [{"start": 0, "end": 5, "label": "PER"}]},
        {"mentions": [{"start_char": 0, "end_char": 5, "label": "PER"}]},
    ],
)
def test_spans_by_character_are_read_also_after_a_record_with_none(record):
    lines = (
        json.dumps({"text": "Hi.", "label": ["a class"]})
        + "\n"
        + json.dumps({"text": TEXT} | record)
    )
    first, second = parse(lines)
    assert (first.extra, labelled(second)) == ({"label": ["a class"]}, [("Marta", "PER")])
    with pytest.raises(TfmdError, match="file:2: document 2: characters 0-99 are outside"):
        parse(lines.replace(" 5", " 99"))


def test_doccanos_relations_and_its_zip():
    entities = [{"id": n, "label": "P", "start_offset": n, "end_offset": n + 3} for n in (0, 8)]
    relations = [{"id": 1, "from_id": 8, "to_id": 0, "type": "coref"}]
    record = {"id": 5, "text": "Ada fed her", "entities": entities, "relations": relations}
    files = {"ann.jsonl": json.dumps(record), "bob.jsonl": json.dumps(record | {"entities": []})}
    Path("a.zip").write_bytes(zipped(files))
    assert read_documents("a.zip")[0].chains == [[(0, 0), (2, 2)]]
    found = documents_by_annotator("a.zip")
    assert [labels(found[name]) for name in ("ann", "bob")] == [{"5": ["P", "P"]}, {"5": []}]


def test_prodigys_answers_and_annotators(caplog):
    def task(who, answer, label):
        spans = [{"start": 0, "end": 5, "label": label}]
        return json.dumps({"text": TEXT, "spans": spans, "answer": answer, "_annotator_id": who})

    tasks = (
        task("set-ann", "accept", "A"),
        task("set-bob", "accept", "B"),
        task("set-bob", "reject", "C"),
    )
    Path("a.jsonl").write_text("\n".join(tasks))
    assert [labelled(d) for d in read_documents("a.jsonl", annotator="bob")] == [[("Marta", "B")]]
    assert "rejected or ignored: 1" in caplog.text
    assert list(documents_by_annotator("a.jsonl")) == ["set-ann", "set-bob"]


def test_prodigys_spans_agree_with_their_tokens():
    record = json.loads(written([story()], "prodigy").read_text())
    for span in record["spans"]:
        first, last = (record["tokens"][span[key]] for key in ("token_start", "token_end"))
        assert (first["start"], last["end"]) == (span["start"], span["end"])
    assert len(record["spans"]) == 5 and len(record["relations"]) == 2


def annotation(label, **more):
    value = {"start": 0, "end": 5, "text": "Marta", "labels": [label]}
    return {"result": [{"type": "labels", "to_name": "body", "value": value}], **more}


def test_label_studios_text_field_is_found_whatever_its_name():
    data = {"sender": "The Harbour Office of the City", "Letter_Body": TEXT}
    tasks = [{"data": data, "annotations": [found]} for found in (annotation("P"), {"result": []})]
    assert [document.text for document in parse(json.dumps(tasks))] == [TEXT, TEXT]
    task = {"data": data | {"sender": "ann"}, "annotations": [], "predictions": [1]}
    assert [(d.text, d.mentions) for d in parse(json.dumps([task]))] == [(TEXT, [])]


@pytest.mark.parametrize("address", ["/data/upload/3/letter.txt", "s3://bucket/letter.txt"])
def test_an_address_is_no_text(address):
    with pytest.raises(TfmdError, match="task 1: its text is the address"):
        parse(json.dumps([{"data": {"text": address}}]))


def test_label_studios_annotators():
    both = [
        annotation("A", completed_by={"id": 1, "email": "a@x.org"}),
        annotation("B", completed_by=2),
    ]
    waiting = {"data": {"text": TEXT}, "predictions": [annotation("guess")]}
    Path("a.json").write_text(json.dumps([waiting, {"data": {"text": TEXT}, "annotations": both}]))
    found = {name: labels(of_one) for name, of_one in documents_by_annotator("a.json").items()}
    assert found == {"2": {"a_1": ["B"]}, "a@x.org": {"a_1": ["A"]}}


def test_a_task_has_a_score_and_its_rows_columns():
    (row,) = parse(f"id,year,text\n7,1990,{TEXT}\n", "a.csv")
    found = row.with_mentions([Mention(0, 0, score=0.5), Mention(2, 3, score=1.0)])
    write_documents([found, row], "tasks.json", "labelstudio")
    tasks = json.loads(Path("tasks.json").read_text())
    assert [task["predictions"][0]["score"] for task in tasks] == [0.75, 0]
    assert tasks[0]["data"] == {"id": "7", "year": "1990", "doc_key": "7", "text": TEXT}
