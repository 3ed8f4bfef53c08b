"""Parquet, through pyarrow: a document for each row in, and a row for each mention out."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from tfmd.document import Document
from tfmd.errors import LimitError, TfmdError, first_line, needing_extra
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.source import Source
from tfmd.formats.tables.mention_table import MENTION_TABLE, Table
from tfmd.formats.tables.table import id_column, row_document, text_column
from tfmd.io.spool import Spool, seekable
from tfmd.limits import MAX_RECORD_CHARACTERS

SIGNATURE = b"PAR1"
_READ_ROWS, _WRITE_ROWS = 200, 10_000


def _pyarrow() -> Any:
    with needing_extra("tables", "Parquet"):
        import pyarrow.parquet
    return pyarrow


def read(source: Source) -> Iterator[Document]:
    arrow = _pyarrow()
    if not source.data or not source.data.opening.startswith(SIGNATURE):
        raise TfmdError(f"{source.name}: this is no Parquet file; name its format with --from")
    with seekable(source.data) as stream:
        try:
            file = arrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            _require_small_rows(file.metadata)
            yield from _documents(source, file)
        except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
            cause = first_line(error)
            raise TfmdError(f"{source.name}: damaged Parquet ({cause}); fetch it again") from None
        except TfmdError as error:
            raise TfmdError(f"{source.name}: {error}") from None


def _require_small_rows(metadata: Any) -> None:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        if group.total_byte_size > MAX_RECORD_CHARACTERS * max(1, group.num_rows // _READ_ROWS):
            raise LimitError(
                f"{_READ_ROWS} of its rows are over the limit of {MAX_RECORD_CHARACTERS:,} bytes; "
                "save it with smaller row groups"
            )


def _documents(source: Source, file: Any) -> Iterator[Document]:
    names, position, text_name = file.schema_arrow.names, 0, None
    id_name = id_column(source, names)
    for batch in file.iter_batches(_READ_ROWS, use_threads=False):
        rows = batch.to_pylist()
        text_name = text_name or text_column(source, names, rows)
        for row in rows:
            if isinstance(text := row[text_name], bytes):  # older writers mark no strings
                with suppress(UnicodeError):
                    row[text_name] = text.decode()
            yield row_document(source, row, text_name, id_name, position)
            position += 1


def write(documents: Iterable[Document], sink: Sink, table: Table = MENTION_TABLE) -> None:
    """The rows wait on the disk, since any of them may add a column or widen its type."""
    arrow = _pyarrow()
    if sink.stream.isatty():
        raise TfmdError("Parquet is not for a terminal; name a file with -o")
    ours = {str: arrow.string(), int: arrow.int64(), float: arrow.float64()}
    types = {name: ours[kind] for name, kind in table.columns.items()}
    rows = (row for document in documents for row in table.rows(document, sink))
    with Spool() as batches:
        while batch := list(islice(rows, _WRITE_ROWS)):
            names = dict.fromkeys(name for row in batch for name in row)
            columns = {name: [row.get(name) for row in batch] for name in names}
            for name in (name for name in names if name not in table.columns):
                types[name] = _widened(arrow, types.get(name, arrow.null()), columns[name])
            batches.append(columns)
        schema = arrow.schema(types.items())
        with arrow.parquet.ParquetWriter(sink.stream, schema) as writer:
            for columns in batches:
                nothing = [None] * len(columns["doc_key"])
                arrays = [_array(arrow, columns.get(n, nothing), kind) for n, kind in types.items()]
                writer.write_table(arrow.Table.from_arrays(arrays, schema=schema))


def _widened(arrow: Any, before: Any, values: list[Any]) -> Any:
    """Values that share no type become strings, and so do objects, whose keys may differ."""
    with suppress(arrow.ArrowException, OverflowError, UnicodeError):
        schemas = [arrow.schema([("x", kind)]) for kind in (before, arrow.array(values).type)]
        kind = arrow.unify_schemas(schemas, promote_options="permissive").field("x").type
        if "struct" not in str(kind):
            return kind
    return arrow.string()


def _array(arrow: Any, values: list[Any], kind: Any) -> Any:
    if kind == arrow.string():
        values = [v if v is None or isinstance(v, str) else to_json(v) for v in values]
    return arrow.array(values).cast(kind, safe=False)
