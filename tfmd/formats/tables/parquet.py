"""Parquet, through pyarrow: a document for each row in, and a row for each mention out."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import Any

from tfmd.document import Document
from tfmd.errors import LimitError, TfmdError, first_line, needing_extra
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.source import Source
from tfmd.formats.tables.mention_table import MENTION_TABLE, Summary, Table
from tfmd.formats.tables.table import row_document, text_column
from tfmd.io.spool import Spool, seekable
from tfmd.limits import MAX_RECORD_CHARACTERS

SIGNATURE = b"PAR1"
_READ_ROWS, _WRITE_ROWS = 200, 10_000


@dataclass(frozen=True)
class _Cell:
    value: Any
    column: Any
    place: int

    def __str__(self) -> str:
        return str(self.value)


def _pyarrow() -> Any:
    with needing_extra("tables", "Parquet"):
        import pyarrow.dataset
        import pyarrow.parquet
    return pyarrow


def read(source: Source) -> Iterator[Document]:
    arrow, position, text_name = _pyarrow(), 0, None
    try:
        for columns in _batches(source):
            values = zip(*map(_values, columns.values()), strict=True)
            rows = [dict(zip(columns, row, strict=True)) for row in values]
            text_name = text_name or text_column(source, list(columns), rows)
            for place, row in enumerate(rows):
                if isinstance(text := row.get(text_name), bytes):  # older writers mark no strings
                    with suppress(UnicodeError):
                        row[text_name] = text.decode()
                cells = {name: _Cell(row[name], columns[name], place) for name in row}
                yield row_document(source, row, text_name, position + place, cells)
            position += len(rows)
    except (arrow.ArrowException, OSError, ValueError) as error:
        cause = first_line(error)
        raise TfmdError(f"{source.name}: damaged Parquet ({cause}); fetch it again") from None
    except TfmdError as error:
        raise TfmdError(f"{source.name}: {error}") from None


def _batches(source: Source) -> Iterator[dict[str, Any]]:
    """In a folder, `year=2020/` gives the files below it a column."""
    if source.data:
        if not source.data.opening.startswith(SIGNATURE):
            raise TfmdError("this is no Parquet file; name its format with --from")
        with seekable(source.data) as stream:
            yield from _of_file(stream, {})
        return
    arrow, root = _pyarrow(), source.name
    dataset = arrow.dataset.dataset(source.parts, partitioning="hive", partition_base_dir=root)
    partitions = dataset.partitioning.schema
    for part in dataset.get_fragments():
        keys = arrow.dataset.get_partition_keys(part.partition_expression)
        constants = {f.name: arrow.scalar(keys.get(f.name), f.type) for f in partitions}
        yield from _of_file(part.path, constants)


def _of_file(stream: Any, constants: dict[str, Any]) -> Iterator[dict[str, Any]]:
    arrow, done = _pyarrow(), 0
    file = arrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        if group.total_byte_size > MAX_RECORD_CHARACTERS * max(1, group.num_rows // _READ_ROWS):
            raise LimitError(
                f"{_READ_ROWS} of its rows are over the limit of {MAX_RECORD_CHARACTERS:,} bytes; "
                "save it with smaller row groups"
            )
    ranges = dict(_range_indexes(file))
    for batch in file.iter_batches(_READ_ROWS, use_threads=False):
        size, columns = len(batch), dict[str, Any]()
        counted = ((name, arrow.array(r[done : done + size])) for name, r in ranges.items())
        for name, column in chain(zip(batch.schema.names, batch.columns, strict=True), counted):
            name = re.sub(r"^__index_level_\d+__$", "index", name)
            while name in columns:
                name += "_"
            columns[name] = column
        yield columns | {n: arrow.repeat(v, size) for n, v in constants.items() if n not in columns}
        done += size


def _range_indexes(file: Any) -> Iterator[tuple[str, range]]:
    """pandas stores only the ends of such an index. Its default one says nothing."""
    indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    for index in (index for index in indexes if isinstance(index, dict)):
        values, size = range(index["start"], index["stop"], index["step"]), file.metadata.num_rows
        if len(values) == size and (index["name"] or values != range(size)):
            yield str(index["name"] or "index"), values


def _values(column: Any) -> list[Any]:
    """What Python cannot hold, such as the year 10183, is spelt out by Arrow."""
    with suppress(ValueError, OverflowError):
        if str(column.type) != "time64[ns]":  # Python would cut it silently
            return list(column.to_pylist())
    with suppress(NotImplementedError):
        return list(column.cast("string").to_pylist())
    shown = {"window": MAX_RECORD_CHARACTERS, "container_window": MAX_RECORD_CHARACTERS}
    return [" ".join(column.slice(n, 1).to_string(**shown).split()) for n in range(len(column))]


def write(
    documents: Iterable[Document], sink: Sink, table: Table | Summary = MENTION_TABLE
) -> None:
    """The rows wait on the disk, since any of them may add a column or widen its type."""
    arrow = _pyarrow()
    if sink.stream.isatty():
        raise TfmdError("Parquet is not for a terminal; name a file with -o")
    ours = {str: arrow.string(), int: arrow.int64(), float: arrow.float64()}
    types = {name: ours[kind] for name, kind in table.columns.items()}
    rows = table.of(map(_with_cells, documents), sink)
    with Spool() as batches:
        while batch := list(islice(rows, _WRITE_ROWS)):
            names = dict.fromkeys(name for row in batch for name in row)
            columns = {name: list(_arrays([row.get(name) for row in batch])) for name in names}
            for name in (name for name in names if name not in table.columns):
                types[name] = _widened(types.get(name, arrow.null()), columns[name])
            batches.append((len(batch), columns))
        schema = arrow.schema(types.items())
        with arrow.parquet.ParquetWriter(sink.stream, schema) as writer:
            for size, columns in batches:
                arrays = [
                    arrow.chunked_array(
                        [_cast(a, kind) for a in columns.get(name, [arrow.nulls(size)])]
                    )
                    for name, kind in types.items()
                ]
                writer.write_table(arrow.Table.from_arrays(arrays, schema=schema))


def _with_cells(document: Document) -> Document:
    kept = {n: c for n, c in document.cells.items() if document.extra.get(n, c) is c.value}
    return replace(document, extra=document.extra | kept) if kept else document


def _arrays(values: list[Any]) -> Iterator[Any]:
    """JSON's values become strings where they share no type, or are objects, whose keys differ."""
    arrow = _pyarrow()
    for kind, run in groupby(values, lambda v: v.column.type if isinstance(v, _Cell) else None):
        items, array = list(run), None
        if kind is not None:
            yield arrow.concat_arrays([cell.column.slice(cell.place, 1) for cell in items])
            continue
        with suppress(arrow.ArrowException, OverflowError, UnicodeError):
            array = arrow.array(items)
        yield _as_strings(items) if array is None or "struct" in str(array.type) else array


def _widened(before: Any, arrays: list[Any]) -> Any:
    arrow = _pyarrow()
    schemas = [arrow.schema([("x", kind)]) for kind in (before, *(a.type for a in arrays))]
    with suppress(arrow.ArrowException):
        return arrow.unify_schemas(schemas, promote_options="permissive").field("x").type
    return arrow.string()


def _cast(array: Any, kind: Any) -> Any:
    if array.null_count == len(array):
        return _pyarrow().nulls(len(array), kind)
    is_spelt = kind == "string" and array.type != kind
    return _as_strings(_values(array)) if is_spelt else array.cast(kind, safe=False)


def _as_strings(values: list[Any]) -> Any:
    texts = [v if v is None or isinstance(v, str) else to_json(v).strip('"') for v in values]
    return _pyarrow().array(texts, "string")
