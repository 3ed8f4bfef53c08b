"""Parquet's columns go through tfmd as Arrow holds them."""

import decimal
from pathlib import Path

import pandas
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
import pytest

from tfmd import Mention
from tfmd.formats import read_documents, write_documents

TEXTS = ["Ada ran.", "Bo sat."]


def marked(path):
    return [document.with_mentions([Mention(0, 0)]) for document in read_documents(path)]


def through(path):
    write_documents(marked(path), "out.parquet")
    return pyarrow.parquet.read_table("out.parquet")


COLUMNS = {
    "int8": ([1, None], pyarrow.int8()),
    "uint64": ([2**64 - 1, 0], pyarrow.uint64()),
    "float32": ([0.1, 2], pyarrow.float32()),
    "decimal": ([decimal.Decimal("1.50"), None], pyarrow.decimal128(10, 2)),
    "dictionary": (["a", "b"], pyarrow.dictionary(pyarrow.int32(), pyarrow.string())),
    "data": ([{"a": 1}, None], pyarrow.struct([("a", pyarrow.int16())])),
    "map": ([[("a", 1)], []], pyarrow.map_(pyarrow.string(), pyarrow.int8())),
    "nulls": ([None, None], pyarrow.int32()),
    "bytes": ([b"\xff", b""], pyarrow.binary()),
    "timestamp": ([1700000000123456789, 0], pyarrow.timestamp("ns", "UTC")),
    "time": ([123456789, 0], pyarrow.time64("ns")),
    "date": ([0, 3000000], pyarrow.date32()),
    "dates": ([[3000000], []], pyarrow.list_(pyarrow.date32())),
    "label": ([1, 2], pyarrow.int8()),
}


@pytest.fixture
def typed():
    columns = {name: pyarrow.array(*column) for name, column in COLUMNS.items()}
    pyarrow.parquet.write_table(pyarrow.table({"text": TEXTS, **columns}), "a.parquet")
    return pyarrow.parquet.read_table("a.parquet")


@pytest.mark.parametrize("batch", [1, 100])
def test_each_column_keeps_its_type_and_values(typed, monkeypatch, batch):
    monkeypatch.setattr("tfmd.formats.tables.parquet._WRITE_ROWS", batch)
    found = through("a.parquet")
    for name in COLUMNS:
        column = found["input_label" if name == "label" else name]
        assert column.type == typed[name].type, name
        assert column.combine_chunks().equals(typed[name].combine_chunks()), name


def test_they_pass_through_a_prediction(typed, tfmd):
    tfmd.must("predict", "a.parquet", "-o", "out.parquet")
    assert pyarrow.parquet.read_schema("out.parquet").field("int8") == typed.field("int8")


def test_types_that_two_files_do_not_share_become_plain_strings():
    for name, value in {"a": decimal.Decimal("1.50"), "b": "none"}.items():
        pyarrow.parquet.write_table(pyarrow.table({"text": ["Hi"], "n": [value]}), f"{name}.pq")
    assert through(".")["n"].to_pylist() == ["1.50", "none"]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonlines"])
def test_text_formats_spell_out_what_python_cannot_hold(typed, name):
    write_documents(marked("a.parquet"), name)
    text = Path(name).read_text()
    assert text.count("10183-09-21") == 2 and text.count(".123456789") == 2


def test_a_value_that_a_program_changed_is_written_as_it_is_now(typed):
    documents = marked("a.parquet")
    documents[0].extra["int8"] = 1000
    write_documents(documents, "out.parquet")
    assert pyarrow.parquet.read_table("out.parquet")["int8"].to_pylist() == [1000, None]


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pandas.RangeIndex(10, 12, name="row"), {"row": [10, 11]}),
        (pandas.RangeIndex(0, 4, 2), {"index": [0, 2]}),
        (["x7", "x8"], {"index": ["x7", "x8"]}),
        ([[1, 1], [5, 6]], {"index": [1, 1], "index_": [5, 6]}),
        (None, {}),
    ],
)
def test_pandas_index_is_a_column(index, expected, monkeypatch):
    monkeypatch.setattr("tfmd.formats.tables.parquet._READ_ROWS", 1)
    pandas.DataFrame({"text": TEXTS}, index=index).to_parquet("a.parquet")
    found = through("a.parquet")
    assert found.select(found.column_names[12:]).to_pydict() == expected


@pytest.mark.parametrize("path", ["all/reviews", "./all/reviews/", "all"])
def test_a_folders_partitions_are_columns(path):
    table = pyarrow.table({"text": TEXTS, "year": [2020, 2021], "town": ["São Paulo/SP", None]})
    pyarrow.parquet.write_to_dataset(table, "all/reviews", partition_cols=["year", "town"])
    Path("all/reviews/_SUCCESS").touch()
    expected = pyarrow.dataset.dataset("all/reviews", partitioning="hive").to_table()
    found = through(path)
    assert found.select(["year", "town"]).equals(expected.select(["year", "town"]))
    assert found["doc_key"].to_pylist() == ["reviews", "reviews_1"]
