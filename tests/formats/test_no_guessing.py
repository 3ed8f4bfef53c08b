"""Folders, JSON and tables are read as they are laid out, or refused with the flag that decides."""

import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from samples import conllu, labelled, parse, zipped

from tfmd import Document, Mention, TfmdError
from tfmd.formats import read_documents, write_documents


def put(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def texts(documents):
    return [document.text for document in documents]


def keys(documents):
    return [document.doc_key for document in documents]


@pytest.mark.parametrize("inner", ["annotation/j.smith/notes.txt", "curation/v.one/notes.csv"])
def test_a_dot_in_a_folders_name_makes_no_export(inner):
    put({"c/a.txt": "Ada ran.", f"c/{inner}": "text\nBo sat."})
    assert keys(read_documents("c")) == ["a", "notes"]


def test_links_are_followed_and_each_folder_is_read_once(caplog):
    put({"s/a.txt": "Ada ran.", "s/real/c.txt": "Cy hid.", "far/b.txt": "Bo sat."})
    for link, target in {"more": "../far", "again": "real", "loop": ".", "up": ".."}.items():
        Path("s", link).symlink_to(target)
    assert texts(read_documents("s")) == ["Ada ran.", "Bo sat.", "Cy hid."]
    assert sorted(m.partition(":")[0] for m in caplog.messages) == ["s/again", "s/loop", "s/up"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("2019/report.txt 2020/report.txt x.txt", "2019/report 2020/report x"),
        ("a/b.TXT b.txt.gz", "a/b b"),
        ("a.html a.txt", "a.html a.txt"),
        ("a.csv a_1.txt", "a a_1_ a_1"),
        ("x/a.csv y/a.csv", "x/a x/a_1 y/a y/a_1"),
    ],
)
def test_the_keys_that_tfmd_makes_are_unique_in_a_run(tfmd, names, expected):
    put({f"r/{name}": "text\nAda ran.\nBo sat." for name in names.split()})
    for given in (["r"], [f"r/{name}" for name in names.split()]):
        found = tfmd.must("convert", *given).out.splitlines()
        assert [json.loads(line)["doc_key"] for line in found] == expected.split()


def test_a_longer_key_does_not_change_its_files_name(tfmd):
    put({"r/2019/report.txt": "Ada ran.", "r/2020/report.txt": "Bo sat."})
    assert not tfmd.must("convert", "r", "--to", "brat", "-o", "out/").err
    assert Path("out/2020/report.txt").read_text() == "Bo sat."


@pytest.mark.parametrize("place", [0, 1, 250])
@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_second_column_of_text_is_asked_about_wherever_it_shows(format, place):
    rows = [["A sale", ""]] * 250
    rows.insert(place, ["News", "Ada sold her bicycle."])
    content = lines(*({"title": title, "body": body} for title, body in rows))
    if format == "csv":
        content = "".join(f"{title},{body}\n" for title, body in [("title", "body"), *rows])
    with pytest.raises(TfmdError, match="'title'.* 'body'.*--text-column"):
        parse(content, f"a.{format}")
    assert parse(content, f"a.{format}", text_column="body")[place].text == rows[place][1]


def test_a_first_record_without_text_does_not_decide():
    records = {"kind": "sale", "body": ""}, {"kind": "news", "body": "Ada ran."}
    assert texts(parse(lines(*records))) == ["", "Ada ran."]


TWO = [{"text": "Ada ran."}, {"text": "Bo sat."}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"source": "My survey", "data": TWO}),
        json.dumps({"answers": TWO, "tags": ["a b"]}, indent=1),
        json.dumps({"result": {"items": [{"body": r["text"]} for r in TWO]}}),
        json.dumps({"data": {"total": 2, "items": TWO}}),
        json.dumps({"source": "My survey", "answers": [r["text"] for r in TWO]}),
        lines({"page": 1, "data": TWO[:1]}, {"page": 2, "data": TWO[1:]}),
        json.dumps({"data": {"title": "My survey", "next": None, "items": TWO}}),
        json.dumps({"source": "My survey", "data": TWO, "errors": [], "by": {"who": "Cy Dunn"}}),
    ],
)
def test_records_inside_an_object_are_read(content):
    assert texts(parse(content, "w.json")) == ["Ada ran.", "Bo sat."]


KEYED = dict(zip("ab", TWO, strict=True))


@pytest.mark.parametrize(
    "outer",
    [
        KEYED,
        {"source": "My survey", "docs": KEYED},
        {"data": KEYED, "source": "My survey"},
        {"result": {"total": 2, "docs": {k: {"body": r["text"]} for k, r in KEYED.items()}}},
    ],
)
def test_records_that_are_keyed_by_id_keep_their_keys(outer):
    found = parse(json.dumps(outer), "w.json")
    assert (keys(found), texts(found)) == (["a", "b"], ["Ada ran.", "Bo sat."])


@pytest.mark.parametrize("title", ["My survey", "Answers to our survey of the town."])
@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        ([], []),
        ({}, []),
        ({"a": "Ada ran.", "b": "Bo sat."}, ["Ada ran.", "Bo sat."]),
        ({"id": 1, "text": "Ada ran."}, ["Ada ran."]),
        ([[1, "Ada ran."]], None),
        ([{"row": record} for record in TWO], None),
    ],
)
def test_a_title_is_never_the_document_unasked(title, inner, expected):
    content = lines({"source": title, "docs": inner})
    with pytest.raises(TfmdError, match="--records docs.*--text-column"):
        parse(content)
    assert texts(parse(content, text_column="source")) == [title]
    assert expected is None or texts(parse(content, records="docs")) == expected


def test_pages_of_records_with_a_title_are_asked_about():
    with pytest.raises(TfmdError, match="--records data"):
        parse(lines({"source": "My survey", "data": TWO}) * 2)


def test_an_empty_list_in_a_record_raises_no_question():
    record = {"body": "Ada ran.", "tags": []}
    assert texts(parse(lines(record, record))) == ["Ada ran."] * 2
    assert texts(parse(lines({"text": "Ada ran.", "tags": []}))) == ["Ada ran."]
    assert texts(parse(lines({"data": "Ada ran.", "label": []}))) == ["Ada ran."]


def test_a_text_that_begins_like_json_is_told_its_flag():
    with pytest.raises(TfmdError, match="--from text"):
        parse('{"a"} is a set.', "a.txt")


@pytest.mark.parametrize("part", [{"text": "Ada ran."}, {"comment": "I am not sure of this."}])
def test_parts_of_a_record_are_no_records(part):
    assert texts(parse(lines({"text": "Ada ran. Bo sat.", "parts": [part]}))) == [
        "Ada ran. Bo sat."
    ]


@pytest.mark.parametrize("name", ["text", "body"])
def test_an_outer_object_that_could_be_the_document_is_asked_about(name):
    post = {name: "Cy wrote this.", "replies": TWO}
    with pytest.raises(TfmdError, match="'replies'.*--records replies.*--text-column"):
        parse(lines(post))
    assert texts(parse(lines(post), records="replies")) == ["Ada ran.", "Bo sat."]
    assert texts(parse(lines(post), text_column=name)) == ["Cy wrote this."]
    assert texts(parse(lines(post, post))) == ["Cy wrote this."] * 2
    with pytest.raises(TfmdError, match="did you mean 'replies'"):
        parse(lines(post), records="reply")
    with pytest.raises(TfmdError, match="--records train or test"):
        parse(lines({"train": TWO, "test": TWO}))


@pytest.mark.parametrize("name", ["a.txt", "A.TXT.gz", "a.text"])
@pytest.mark.parametrize(
    ("start", "format"), [("<html>", "html"), ("<!DOCTYPE html>", "html"), ("<?xml?>", "xml")]
)
def test_a_text_that_begins_like_markup_is_asked_about(name, start, format):
    text = f"{start} is the first tag, and <b> makes text bold."
    with pytest.raises(TfmdError, match=f"--from text.*--from {format}"):
        parse(text, name)
    assert texts(parse(text, name, format="text")) == [text]


def table(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_gold_singletons_are_listed_and_a_detectors_mentions_are_asked_about(tfmd):
    words = {"sentences": [["Ada", "sold", "her", "bicycle", "."]]}
    put({"g.jsonlines": lines(words | {"clusters": [[[0, 0]]]})})
    rows = table(tfmd.must("entities", "g.jsonlines").out)
    assert [(row["name"], row["mentions"]) for row in rows] == [("Ada", "1")]
    for mention in ([0, 0], {"start": 0, "end": 0, "score": 0.9}):
        put({"g.jsonlines": lines(words | {"mentions": [mention]})})
        assert "--model" in tfmd("entities", "g.jsonlines").error
    assert len(table(tfmd.must("entities", "g.jsonlines", "--model", "english-2").out)) == 2


def test_entities_that_a_type_narrowly_misses_are_counted(tfmd):
    labels = ["person", "animal", "animal", "person", "place"]
    mentions = [{"start": n, "end": n, "label": x, "kind": "name"} for n, x in enumerate(labels)]
    record = {"sentences": [["I", "Fox", "Fox", "Ada", "Rome"]], "mentions": mentions}
    put({"a.jsonl": lines(record | {"clusters": [[[0, 0], [1, 1], [2, 2]]]})})
    outcome = tfmd.must("entities", "a.jsonl", "--types", "person")
    assert [row["name"] for row in table(outcome.out)] == ["Ada"]
    assert ": 1; --types person,animal lists" in outcome.err
    assert not tfmd.must("entities", "a.jsonl", "--types", "person,animal").err


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "rows",
    [
        "a1,Ada ran home/a2,Bo sat down",
        "a1,Hi/a2,Bo sat down",
        "Ada,I ran home./Bo,I sat down.",
        "Ada ran home,good/Bo sat down,bad",
        "Ada: are you there?/Bo: yes I am",
        "Ada ran.",
        "小明和小红去公园玩了一天/小明和小红去公园玩了两天。",
    ],
)
def test_a_first_row_like_the_others_is_asked_about(rows, separator):
    content = gzip.compress(rows.replace(",", separator).replace("/", "\r\n").encode())
    name, count = "A.TSV.GZ" if separator == "\t" else "a.csv.gz", rows.count("/") + 1
    with pytest.raises(TfmdError, match="--header.*--no-header.*--from text"):
        parse(content, name)
    column = 1 + (rows[2] == "," or rows[3] == ",")
    expected = [row.split(",")[column - 1] for row in rows.split("/")]
    assert texts(parse(content, name, header=False)) == expected
    assert texts(parse(content, name, text_column=column)) == expected
    assert texts(parse(content, name, header=True)) == expected[1:count]


def test_a_header_that_only_its_shape_shows_is_noted(caplog):
    assert texts(parse("Kommentar\nAda lief heim.\n", "a.csv")) == ["Ada lief heim."]
    assert "--no-header" in caplog.text
    for first in ("Respondent number,What did you do?", ",Bo sat down"):
        caplog.clear()
        assert texts(parse(f"{first}\n1,Ada ran.\n", "a.csv")) == ["Ada ran."]
        assert "--no-header" in caplog.text
    assert texts(parse("Ada,I ran\nBo,I sat\n", "stdin", header=False)) == ["I ran", "I sat"]


def test_the_header_flags_reach_the_reader(tfmd):
    put({"a.csv": "Ada ran, then fell.\nBo sat, too.\n"})
    assert "--no-header" in tfmd("convert", "a.csv").error
    assert tfmd("convert", "a.csv", "--header").json["text"] == "Bo sat, too."
    assert tfmd.must("convert", "a.csv", "--no-header").out.count("\n") == 2


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ("id,Please describe your visit.\n1,Ada ran home.\n", "1"),
        ("Please describe your visit.;ID\nAda ran home.;1\n", "1"),
        ("Name,Answer\nAda,Ada ran home.\n", "s"),
        ("Q1,Q2\n5,Ada ran home.\n", "s"),
    ],
)
def test_a_header_may_hold_a_question(content, key, caplog):
    assert [(d.doc_key, d.text) for d in parse(content, "s.csv")] == [(key, "Ada ran home.")]
    assert not caplog.text


@pytest.mark.parametrize("before", [0, 300])
@pytest.mark.parametrize(
    "content",
    [
        'id,text,who\n1,"Ada said "no", then left."\n',
        'n;body;who\n1;"Ada said "no",\nthen left.";Bo\n',
        'id,text,who\n1,"Go," she said,Bo\n',
        'id\ttext\twho\n1\t"Ada said "no",\nthen left."\tBo\n',
    ],
)
def test_a_quote_inside_a_quoted_cell_must_be_doubled(content, before):
    header, rest = content.split("\n", 1)
    filler = header[-4].join(["0", "Cy sat.", "Cy\n"]) * before
    with pytest.raises(TfmdError, match=f"a.csv:{before + 2}: .*must be doubled"):
        parse(f"{header}\n{filler}{rest}", "a.csv")


def test_a_single_column_may_quote_nothing_but_may_not_break_a_cell():
    assert texts(parse('text\n"Go," she said.\n', "a.csv")) == ['"Go," she said.']
    with pytest.raises(TfmdError, match="a.csv:2: .*must be doubled"):
        parse('text\n"Ada said "no", then\nleft."\n', "a.csv")


def test_a_space_before_a_quoted_cell_does_not_cut_it():
    with pytest.raises(TfmdError, match="a.csv:2: a space stands before a quoted cell"):
        parse('id,text,who\n1, "Ada ran, then left."\n', "a.csv")


@pytest.mark.parametrize(
    "content",
    [
        "```csv\nid,text\n1,Ada ran.\n```\n",
        "```\r\ntext;id\r\nAda ran.;1\r\n```",
        "```\ntext\nAda ran.\n```\n",
        "|id|text|\n|---|:---|\n|1|Ada ran.|\n",
    ],
)
def test_markdowns_fences_and_rules_are_no_rows(content, caplog):
    assert texts(parse(content, "a.csv")) == ["Ada ran."]
    assert "left out Markdown's fences and rules" in caplog.text


def test_a_fence_inside_a_quoted_cell_is_text():
    assert texts(parse('id,text\n1,"Run\n```\nls\n```\n"\n', "a.csv")) == ["Run\n```\nls\n```\n"]


def test_rows_of_units_or_totals_stay_documents_but_are_counted(caplog):
    content = "id,text,weight\n,,kg\n1,Ada ran.,3\nTotal,,3\n"
    assert texts(parse(content, "a.csv")) == ["", "Ada ran.", ""]
    assert "empty documents: 2, the first in line 2" in caplog.text


@pytest.mark.parametrize("words", ["Ada ran.", "Ada ran,fast.", "Ada ran, fast."])
@pytest.mark.parametrize("separator", [",", ";", ", "])
def test_a_cell_that_seems_to_hold_rows_is_noted(separator, words, caplog):
    content = f'id,text\n1,"{words}\n2,Bo is 6 feet 2"\n3,Cy sat.\n'.replace(",", separator)
    assert keys(parse(content, "a.csv")) == ["1", "3"]
    assert "line 2 seems to hold whole rows" in caplog.text
    caplog.clear()
    assert len(parse('id,text\n1,"Dear Ada,\nI ran, and fell.\n\nBo"\n', "a.csv")) == 1
    assert not caplog.text


@pytest.mark.parametrize("name", ["m.csv", "m.csv.gz", "m.tab"])
def test_a_table_has_every_column_and_a_pipe_names_those_that_it_lacks(name, monkeypatch, caplog):
    record = {"text": "Ada ran.", "label": [[0, 3, "person"]]}
    documents = parse(lines(record, record | {"year": 2020}))
    write_documents(documents, name)
    data = Path(name).read_bytes()
    text = (gzip.decompress(data) if name.endswith("gz") else data).decode().replace("\t", ",")
    assert [row["year"] for row in table(text)] == ["", "2020"] and not caplog.text
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO()))
    write_documents(documents, "-", "csv")
    assert "'year'" in caplog.text


def relation(head, child, label="COREF"):
    ends = ({"start": start, "end": start + 3} for start in (head, child))
    return dict(zip(("head_span", "child_span"), ends, strict=True), label=label)


@pytest.mark.parametrize("listed", [None, [], [0], [0, 9]])
def test_a_relations_ends_are_mentions(listed, caplog):
    record = {"text": "Ada said she ran.", "relations": [relation(0, 9), relation(0, 13, "agent")]}
    if listed is not None:
        record["spans"] = [{"start": start, "end": start + 3, "label": "P"} for start in listed]
    (document,) = parse(lines(record))
    assert [m.text for m in document.mentions] == ["Ada", "she"]
    assert document.chains == [[(0, 0), (2, 2)]] and "relations" not in document.extra
    assert caplog.messages == ["file: left out relations other than coreference: 1"]


@pytest.mark.parametrize("format", [None, "doccano"])
@pytest.mark.parametrize(
    ("text", "start", "is_noted"),
    [
        ("😀 Ada ran.", 3, True),
        ("😀 Ada ran.", 2, False),
        ("😀😀 Ada", 5, True),
        ("Ada 😀", 0, False),
    ],
)
def test_spans_are_counted_in_the_only_way_that_fits(text, start, is_noted, format, caplog):
    entities = [{"start_offset": start, "end_offset": start + 3, "label": "P"}]
    for spans in ({"label": [[start, start + 3, "P"]]}, {"entities": entities}):
        assert labelled(parse(lines({"text": text} | spans), format=format)[0]) == [("Ada", "P")]
    assert ("UTF-16" in caplog.text) == is_noted


@pytest.mark.parametrize(
    ("text", "span", "words"),
    [
        ("👩‍🌾 Ada", [2, 5], ["🌾 A", "\u200d🌾"]),
        ("😀😀😀😀 Ada and Bob", [9, 12], ["and", "Ada"]),
        ("😀小明和小红", [2, 4], ["明和", "小明"]),
    ],
)
def test_spans_that_fit_both_countings_or_neither_are_asked_about(text, span, words):
    content = lines({"text": text, "label": [[*span, "P"]]})
    with pytest.raises(TfmdError, match="--offsets characters.*--offsets utf-16"):
        parse(content)
    found = [parse(content, offsets=unit)[0].mentions[0].text for unit in ("characters", "utf-16")]
    assert found == words


@pytest.mark.parametrize("text", ["😀 Ada ran.", "😀😀😀😀 Bob and Ada", "😀 Ada 😀"])
def test_doccano_gets_the_offsets_of_a_browser_and_they_come_back(text, caplog):
    start = text.index("Ada")
    documents = parse(
        doccano("", text).replace("[]", f'[[{start}, {start + 3}, "P"]]'), offsets="characters"
    )
    write_documents(documents, "a.jsonl", "doccano")
    record = json.loads(Path("a.jsonl").read_text())
    ((first, last, _),) = record["label"]
    assert text.encode("utf-16-le")[2 * first : 2 * last].decode("utf-16-le") == "Ada"
    caplog.clear()
    for content in (lines(record), lines({"id": 1, "text": text} | record)):  # as doccano exports
        (back,) = parse(content)
        assert labelled(back) == [("Ada", "P")] and "offsets" not in back.extra
    assert not caplog.text


@pytest.mark.parametrize("start", [2, 3])
def test_a_doc_key_says_nothing_of_the_counting(start):
    record = {"doc_key": "a", "text": "😀 Ada ran.", "label": [[start, start + 3, "P"]]}
    assert labelled(parse(lines(record))[0]) == [("Ada", "P")]


def signed(name):
    return lines({"text": f"By {name}.", "spans": [], "_annotator_id": name})


@pytest.mark.parametrize("order", [1, -1])
def test_an_annotators_exact_name_wins_and_an_ending_must_be_one_persons(order):
    def read(names, wanted):
        return texts(parse("".join(map(signed, names[::order])), annotator=wanted))

    assert read(["ann", "mary-ann"], "ann") == ["By ann."]
    assert read(["set-ann", "set-bo"], "ann") == ["By set-ann."]
    assert read(["set-ann", "set-mary-ann"], "mary-ann") == ["By set-mary-ann."]
    with pytest.raises(TfmdError, match="set-ann or set-mary-ann.*--annotator"):
        read(["set-ann", "set-mary-ann"], "ann")


def webanno(label):
    header = "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Entity|value\n\n\n"
    return f"{header}#Text=Ada\n1-1\t0-3\tAda\t{label or '_'}\t\n"


def doccano(label, text="Ada", **more):
    return lines({**more, "text": text, "label": [[0, 3, label]] if label else []})


def task(labels, text="Ada", **more):
    def result(label):
        return [{"type": "labels", "value": {"start": 0, "end": 3, "labels": [label]}}]

    annotations = [
        {"result": result(label) if label else [], "completed_by": {"email": who}}
        | more.get(who, {})
        for who, label in labels.items()
    ]
    return {"data": {"text": text}, "annotations": annotations}


EXPORTS = {
    "inception": lambda work: zipped(
        {f"annotation/a.txt/{n}.tsv": webanno(x) for n, x in work.items()}
    ),
    "doccano": lambda work: zipped({f"{n}.jsonl": doccano(x) for n, x in work.items()}),
    "labelstudio": lambda work: json.dumps([task(work)]),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_empty_version_never_wins_unasked_and_rivals_are_asked_about(tool, caplog):
    def read(work, **choices):
        (document,) = parse(EXPORTS[tool](work), **choices)
        return document.labels

    assert read({"admin": "", "bo": "B"}) == read({"bo": "B", "zed": ""}) == {"B"}
    assert caplog.text.count("empty versions beside that of bo: 1") == 2
    assert read({"admin": "", "bo": "B"}, annotator="admin") == read({"a": "", "b": ""}) == set()
    assert read({"ann": "B", "bo": "B"}) == read({"ann": "A", "bo": "B"}, annotator="cy,bo,ann")
    with pytest.raises(TfmdError, match="differently by ann and bo.*--annotator"):
        read({"admin": "", "ann": "A", "bo": "B"})
    assert read({"ann": "A", "bo": "B"}, unannotated=True) == {"A"}


def test_a_curated_version_wins_unless_it_is_empty():
    for curated, expected in (("C", {"C"}), ("", {"B"})):
        files = {"annotation/a.txt/bo.tsv": "B", "curation/a.txt/CURATION_USER.tsv": curated}
        assert parse(zipped({n: webanno(x) for n, x in files.items()}))[0].labels == expected
        marked = task({"bo": "B", "cy": curated}, cy={"ground_truth": True})
        assert parse(json.dumps([marked]))[0].labels == expected


def test_a_zips_parts_are_all_read_unless_they_may_be_annotators():
    ada, bob, cyd = (doccano("", text) for text in ("Ada", "Bob", "Cyd"))
    found = parse(zipped({"part-1.jsonl": ada, "part-2.JSONL.gz": bob}), "s.zip")
    assert (texts(found), keys(found)) == (["Ada", "Bob"], ["s/part-1", "s/part-2"])
    with pytest.raises(TfmdError, match="parts or annotators.*--annotator"):
        parse(zipped({"a.jsonl": ada + bob, "b.jsonl": bob + cyd}))
    shared = {"a.jsonl": doccano("A", id=1) + doccano("", id=2), "b.jsonl": doccano("B", id=2)}
    assert [document.labels for document in parse(zipped(shared))] == [{"A"}, {"B"}]


@pytest.mark.parametrize("names", [("part.1", "part.2"), ("2019/a", "2020/a")])
def test_a_zips_files_stay_apart_whatever_their_names(names, caplog):
    def read(*contents):
        return parse(zipped({f"{n}.jsonl": c for n, c in zip(names, contents, strict=True)}), "s")

    assert keys(read(doccano(""), doccano("", "Bob"))) == [f"s/{name}" for name in names]
    with pytest.raises(TfmdError, match="differently by"):
        read(doccano("A"), doccano("B"))
    for label in ("", "A"):
        caplog.clear()
        assert len(read(doccano(label), doccano(label))) == 1 and caplog.text.endswith(": 1\n")


@pytest.mark.parametrize("order", [1, -1])
def test_predict_reads_what_nobody_annotated_and_convert_counts_it(tfmd, order):
    tasks = [task({"bo": "B"}), task({}, "Bo sat.")][::order]
    answers = [{"text": "Ada", "spans": []}, {"text": "Bo sat.", "spans": [], "answer": "ignore"}]
    put({"ls.json": json.dumps(tasks), "p.jsonl": lines(*answers[::order])})
    names = ["a.txt", "b.txt"][::order]
    put({f"e/annotation/{names[0]}/bo.tsv": webanno("B"), f"e/source/{names[0]}": "Ada"})
    put({f"e/source/{names[1]}": "Bo sat."})
    for path in ("ls.json", "p.jsonl", "e"):
        found = tfmd.must("predict", path).out.splitlines()
        assert [json.loads(line)["text"] for line in found] == ["Ada", "Bo sat."][::order]
        outcome = tfmd("convert", path)
        assert outcome.json["text"] == "Ada" and outcome.err.endswith(": 1\n")


def test_two_exports_keep_their_documents_apart_and_a_stray_file_is_counted(caplog):
    put({f"all/{name}/annotation/a.txt/bo.tsv": webanno("B") for name in "xy"})
    put({"all/x/notes.txt": "Ada ran."})
    assert keys(read_documents("all")) == ["a", "y/a"]
    assert "no part of the export: 1" in caplog.text


def test_a_text_or_a_layer_that_the_export_leaves_open_is_asked_about():
    unclear = {"data": {"title": "A sale", "body": "Ada sold it."}, "annotations": [{"result": []}]}
    with pytest.raises(TfmdError, match="'title', 'body' with --text-column"):
        parse(json.dumps([unclear]))
    clear = task({"bo": "B"}) | {"data": {"title": "", "body": "Ada ran."}}
    assert texts(parse(json.dumps([unclear, clear]))) == ["Ada sold it.", "Ada ran."]
    layers = webanno("A\tB").replace("value\n", "value\n#T_SP=webanno.custom.Mention|value\n")
    with pytest.raises(TfmdError, match="Entity, Mention with --layer"):
        parse(layers)
    assert parse(layers, layer="Mention")[0].labels == {"B"}


def test_doccanos_note_names_its_setting_for_overlaps(caplog):
    words = Document("a", [["her", "fox"]])
    write_documents([words.with_mentions([Mention(0, 0), Mention(1, 1)])], "a.jsonl", "doccano")
    assert "overlap" not in caplog.text
    write_documents([words.with_mentions([Mention(0, 0), Mention(0, 1)])], "a.jsonl", "doccano")
    assert "'Allow overlapping spans': 1" in caplog.text


def udapis_entities(path):
    from udapi.core.document import Document as Treebank

    entities = Treebank(path).coref_entities
    return sorted((e.etype, [(m.head.form, len(m.words)) for m in e.mentions]) for e in entities)


def test_an_entity_has_one_type_and_a_mention_keeps_its_own():
    mentions = [Mention(0, 0, label="animal"), Mention(2, 2, label="person"), Mention(3, 3)]
    document = Document("a", [["Rex", "said", "he", "it"]], clusters=[[m.span for m in mentions]])
    write_documents([document := document.with_mentions(mentions)], "a.conllu")
    assert Path("a.conllu").read_text().count("(e1-animal-") == 3
    assert udapis_entities("a.conllu") == [("animal", [("Rex", 1), ("he", 1), ("it", 1)])]
    assert read_documents("a.conllu")[0].mentions == document.mentions


def corefud(fields, first, second, name="a"):
    rows = (1, "Ada", f"Entity=({first}"), (2, "Byrne", f"Entity={second}")
    return f"# newdoc id = {name}\n# global.Entity = {fields}\n# sent_id = 1\n{conllu(*rows)}"


def test_ids_that_collide_are_renamed_but_not_within_one_file(tfmd):
    text = corefud("eid-etype-head-other", "e1-person-1", "(e2-place-1)e1)|Bridge=e1<e2:part")
    put({"a.conllu": text, "b.conllu": text, "twice.conllu": text + text, "c.iob": "Cy\tB-x"})
    outcome = tfmd.must("convert", "a.conllu", "b.conllu", "c.iob", "-o", "all.conllu")
    merged = Path("all.conllu").read_text()
    assert "renamed" in outcome.err and merged.startswith(text) and "e1_2<e2_2:part" in merged
    ids = [line for line in merged.splitlines() if line.startswith(("# sent_id", "# newdoc"))]
    assert len(set(ids)) == 6 and len(udapis_entities("all.conllu")) == 5
    assert tfmd.must("convert", "twice.conllu", "--to", "conllu").out == text + text


@pytest.mark.parametrize("order", [1, -1])
def test_the_fields_of_every_document_fit_the_one_header(order):
    usual = corefud("eid-etype-head-other", "e1-person-2", "e1)")
    other = corefud("eid-infstat-head-etype-other", "e1-new-1-place", "e1)", "b")
    put({"a.conllu": usual, "b.conllu": other})
    write_documents(read_documents(".")[::order], "both.conllu")
    merged = Path("both.conllu").read_text()
    assert len({line for line in merged.splitlines() if "global" in line}) == 1 and "new" in merged
    assert udapis_entities("both.conllu") == [("person", [("Byrne", 2)]), ("place", [("Ada", 2)])]


@pytest.mark.parametrize(
    "marks",
    [
        [
            "ClusterId=c1|MentionSpan=1",
            "ClusterId=c1|MentionSpan=1",
            "ClusterId[1]=c2|ClusterId[2]=c3|MentionSpan[1]=1-2|MentionSpan[2]=1,3",
        ],
        ["coref_chains=unit-repr-id0", "coref_chains=start-id1,unit-id0", "coref_chains=end-id1"],
    ],
    ids=["CorefUD 0", "Stanza"],
)
def test_conllus_other_layouts_of_chains(marks):
    text = conllu((1, "Nora", marks[0])) + conllu((1, "her", marks[1]), (2, "fox", marks[2]))
    write_documents(parse(text, strict=True), "a.conllu")
    for (document,) in (parse(text, strict=True), read_documents("a.conllu", strict=True)):
        assert document.clusters == [[(0, 0), (1, 1)], [(1, 2)]]
    assert len(udapis_entities("a.conllu")) == 2


def test_litbanks_second_label_is_the_entity():
    marks = "PROP_PER 0 4", "PRON_PER 10 13", "NORA-0 0 4", "NORA-0 10 13"
    put(
        {
            "a.txt": "Nora said she ran.",
            "a.ann": "".join(f"T{n}\t{m}\n" for n, m in enumerate(marks)),
        }
    )
    (document,) = read_documents("a.ann")
    assert labelled(document) == [("Nora", "PROP_PER"), ("she", "PRON_PER")]
    assert document.chains == [[(0, 0), (2, 2)]]
    apart = Path("a.ann").read_text().replace("NORA-0 10", "SHE-1 10")
    put({"a.ann": f"{apart}R1\tappos Arg1:T0 Arg2:T1\n"})
    assert not read_documents("a.ann")[0].chains


@pytest.mark.parametrize(
    "row",
    ["{n}\t{word}\t{word}\tNNP\t{tag}\t2\tnsubj\n", "{word}\t{tag}\n"],
    ids=["CoreNLP", "NER"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_labels_without_b_and_i_lose_no_word(row, order):
    words = [("Nora", "PERSON"), ("ran", "O"), ("home", "O"), (".", "O")][::order]
    text = "".join(row.format(n=n, word=w, tag=t) for n, (w, t) in enumerate(words, 1))
    (document,) = parse(text, "a.conll", strict=True)
    assert document.tokens == [word for word, _ in words]
    assert labelled(document) == [("Nora", "PERSON")]


def test_a_span_past_the_last_word_is_refused_with_its_line():
    text = conllu((1, "Nora", "_"), (2, "ran", "ClusterId=c1|MentionSpan=2-3"))
    with pytest.raises(TfmdError, match="file:2: a mention ends after the last word"):
        parse(text)
