"""Tables in and out."""

import csv
import datetime
import gzip
import io
import json
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from conftest import EXPORTED
from hypothesis import given
from hypothesis import strategies as st
from samples import SAVED_AS, parse

from tfmd import Document, Mention, TfmdError
from tfmd.formats import read_documents, write_documents

MODEL = ("--model", EXPORTED, "--ratio", 0.5)
HEADER = ["id", "year", "abstract"]
ROWS = [
    ["a1", "1990", 'Zoë ran, and said "go"; we went.'],
    ["-7", "", ""],
    ["c", "-5", "Ada\nsat."],
]


def saved(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def found(documents):
    return [
        [d.doc_key, d.extra["year"], d.text.replace("\r\n", "\n").replace("\r", "\n")]
        for d in documents
    ]


LAYOUTS = {
    "plain": saved([HEADER, *ROWS]),
    "semicolons": saved([HEADER, *ROWS], ";"),
    "tabs": saved([HEADER, *ROWS], "\t"),
    "bars": saved([HEADER, *ROWS], "|"),
    "all quoted": saved([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "declared": "sep=;\n" + saved([HEADER, *ROWS], ";"),
    "title": "Our abstracts, by year\n\n" + saved([HEADER, *ROWS], ";"),
    "padded title": saved(
        [["Abstracts", "", ""], ["Made on", "1 May", ""], [""] * 3, HEADER, *ROWS]
    ),
    "empty rows": saved([HEADER, [""] * 3, ROWS[0], [], *ROWS[1:], [""] * 3]),
    "empty columns": saved([[*row, "", ""] for row in (HEADER, *ROWS)]),
    "an index": saved([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "joined": saved([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("choices", [{}, {"text_column": "Abstract", "id_column": "id"}])
def test_a_row_is_a_document_however_the_table_is_laid_out(layout, choices):
    assert found(parse(LAYOUTS[layout], "t.csv", **choices)) == ROWS


@pytest.mark.parametrize("way", sorted(SAVED_AS.keys() - {"trailing tabs", "spaces for tabs"}))
@pytest.mark.parametrize("name", ["t.csv", "T.TSV.GZ", "t.txt", "t"])
def test_and_however_it_was_saved(way, name):
    assert found(parse(SAVED_AS[way](LAYOUTS["tabs"]), name)) == ROWS


@given(st.lists(st.text('ab ,;"\n\r', max_size=6), max_size=4), st.sampled_from(",;\t"))
def test_any_cell_that_the_csv_module_writes_is_read_as_it_was(texts, separator):
    table = io.StringIO()
    rows = [(f"r{n}", text) for n, text in enumerate(texts)]
    csv.writer(table, delimiter=separator).writerows([("id", "text"), *rows])
    assert [(d.doc_key, d.text) for d in parse(table.getvalue(), "t.csv")] == rows


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("review\nGood, but slow.\nBad, sadly.\n", ["Good, but slow.", "Bad, sadly."]),
        ('text\n"Good, but slow."\n', ["Good, but slow."]),
        ("My list\ntext\nAda ran.\n", ["Ada ran."]),
        ("1,Ada ran\n2,Bob sat\n", ["Ada ran", "Bob sat"]),
        ('id, body\n1, "Go, Ada"\n', ["Go, Ada"]),
        (
            'id\tbody\n1\t"Go," she said\n2\t"Run on\n3\tand on"\n',
            ['"Go," she said', '"Run on', 'and on"'],
        ),
        ("id,title,text\n1,A title,Ada ran.\n", ["Ada ran."]),
        ("id,year,body\n", []),
        ("id\tblood\tnote\n1\tO\tA b\n2\tO\tC d\n", ["A b", "C d"]),
        (f"id,text\n1,{'a' * 200_000}\n", ["a" * 200_000]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_untidy_tables(content, texts):
    assert [
        document.text for document in parse(content, "t.tsv" if "\t" in content else "t.csv")
    ] == texts


@pytest.mark.parametrize(
    ("content", "choices", "message"),
    [
        ("title,body\nA b,C d\n", {}, "several columns.*'title', 'body' with --text-column"),
        ("title,body\nA b,C d\n", {"text_column": "bdy"}, "did you mean 'body'"),
        ("n,body\n1,C d\n", {"id_column": "pmid"}, "no column 'pmid' for --id-column"),
        ("a,b\n1,2\n", {}, "no column seems to hold text"),
        ("id,text\n1,Go\n2,Go, Ada\n", {}, "t.csv:3: 3 cells"),
        ('id,text\n1,Go\n2,"Cut o', {}, "t.csv:3: a quoted cell never ends"),
    ],
)
def test_what_is_unclear_is_asked(content, choices, message):
    with pytest.raises(TfmdError, match=message):
        parse(content, "t.csv", **choices)


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "tsv"])
def test_every_mention_has_its_rows_id_and_other_columns(tfmd, ending):
    Path("in.csv").write_text("pmid,score,note,body\n7,-1.5,=1+1,Ada sold her bicycle.\n")
    outcome = tfmd(
        "predict", "in.csv", "--id-column=pmid", "--text-column=body", "-o", f"o.{ending}", *MODEL
    )
    assert (outcome.status, outcome.err) == (0, "")
    opener = gzip.open if ending.endswith("gz") else open
    with opener(f"o.{ending}", "rt", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t" if ending == "tsv" else ","))
    assert len(rows) == 2
    assert "table of mentions" in tfmd("convert", f"o.{ending}").error
    for row in rows:
        assert [row[n] for n in ("doc_key", "pmid", "input_score", "note")] == [
            "7",
            "7",
            "-1.5",
            "'=1+1",
        ]
        assert "Ada sold her bicycle."[int(row["start_char"]) : int(row["end_char"])] == row["text"]


def test_parquet_keeps_its_types_and_gives_valid_json(tfmd):
    columns = {
        "id": [7, 8],
        "day": [datetime.date(2020, 5, 1), None],
        "weight": [float("nan"), 0.5],
        "mentions": [["tom"], []],
        "body": ["Ada sold her bicycle.", None],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "in.parquet")
    Path("in.gz").write_bytes(gzip.compress(Path("in.parquet").read_bytes()))
    assert tfmd("predict", "in.gz", "-o", "out.parquet", *MODEL).status == 0
    rows = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert [(r["doc_key"], r["id"], r["day"]) for r in rows] == [("7", 7, columns["day"][0])] * 2
    lines = tfmd("convert", "in.parquet").out.splitlines()
    first, second = (json.loads(line, parse_constant=pytest.fail) for line in lines)
    assert [first[n] for n in ("day", "weight", "input_mentions")] == ["2020-05-01", None, ["tom"]]
    assert (second["doc_key"], second["text"]) == ("8", "")
    Path("cut.parquet").write_bytes(Path("in.parquet").read_bytes()[:-20])
    assert "cut.parquet: damaged Parquet" in tfmd("convert", "cut.parquet").error


def test_a_later_row_may_add_a_parquet_column_or_change_its_type(monkeypatch):
    monkeypatch.setattr("tfmd.formats.tables.parquet._WRITE_ROWS", 1)
    extras = [{"a": None, "b": 1, "c": 1}, {"a": 2, "b": 0.5, "c": "x", "d": {"e": 1}}]
    documents = [Document("k", [["w"]], extra=e).with_mentions([Mention(0, 0)]) for e in extras]
    write_documents(documents, "out.parquet")
    assert pyarrow.parquet.read_table("out.parquet", columns=list("abcd")).to_pydict() == {
        "a": [None, 2],
        "b": [1, 0.5],
        "c": ["1", "x"],
        "d": [None, '{"e": 1}'],
    }
    write_documents([], "none.parquet")
    assert pyarrow.parquet.read_table("none.parquet").shape == (0, 12)


def test_a_missing_library_is_named_with_its_extra(tfmd, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setitem(sys.modules, "cassis", None)
    Path("a.txt").write_text("Ada ran.")
    assert "'.[tables]'" in tfmd("convert", "a.txt", "-o", "a.parquet").error
    assert "'.[inception]'" in tfmd("convert", "a.txt", "-o", "a.xmi").error


def test_an_outputs_ending_gives_that_format_or_a_refusal(tfmd):
    Path("a.txt").write_text("Ada ran.")
    assert tfmd("convert", "a.txt", "-o", "o.conllu.gz").status == 0
    write_documents(read_documents("a.txt"), "x.conllu")
    assert gzip.decompress(Path("o.conllu.gz").read_bytes()) == Path("x.conllu").read_bytes()
    assert Path("x.conllu").read_text().startswith("# newdoc")
    write_documents(read_documents("a.txt"), "x.conllu", "jsonlines")
    assert Path("x.conllu").read_text().startswith("{")
    for name in ("o.xlsx", "o.XLS", "o.csv.zip", "o.jsonl.bz2", "o.feather"):
        assert name in tfmd("convert", "a.txt", "-o", name).error
        assert not Path(name).exists()


def test_json_records_are_rows_too():
    records = [{"id": 3, "source": "web", "text": "Ada ran."}, {"id": 4, "text": None}]
    first, second = parse(gzip.compress("\n".join(map(json.dumps, records)).encode()), "a.jsonl.gz")
    assert (first.doc_key, first.extra, second.text) == ("3", {"id": 3, "source": "web"}, "")
    (named,) = parse('{"n": 1, "a": "B c", "d": "E f"}', text_column="d", id_column="n")
    assert (named.doc_key, named.text) == ("1", "E f")


@pytest.mark.parametrize("words", [{"text": "Hi tom"}, {"sentences": [["Hi", "tom"]]}])
@pytest.mark.parametrize("value", [["tom"], 3, "tom", [{"name": "tom"}]])
@pytest.mark.parametrize("key", ["mentions", "clusters"])
def test_a_key_of_another_meaning_is_kept_apart(words, key, value):
    write_documents(parse(json.dumps(words | {key: value})), "out")
    record = json.loads(Path("out").read_text())
    assert (record[key], record[f"input_{key}"]) == ([], value)


def test_lines_and_types(tfmd):
    Path("a.txt").write_text("Ada sold the\nold mill to Leeds. Go")
    record = tfmd("predict", "a.txt", "--lines", "--types", "person").json
    assert list(map(len, record["sentences"])) == [3, 6]
    assert {mention["label"] for mention in record["mentions"]} == {"person"}
    Path("a.iob").write_text("Ada\tB-person\nLeeds\tB-place\n")
    outcome = tfmd("convert", "a.iob", "--types", "place,persn")
    assert [mention["text"] for mention in outcome.json["mentions"]] == ["Leeds"]
    assert "did you mean 'person'" in outcome.err
