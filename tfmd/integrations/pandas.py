"""Documents as a pandas table of mentions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from tfmd.document import Document
from tfmd.document.mention import LINK_SCORE, SINGLETON_PROBABILITY
from tfmd.errors import TfmdError, brief, needing_extra
from tfmd.formats.fields import set_aside
from tfmd.formats.tables.mention_table import COLUMNS, mention_rows

if TYPE_CHECKING:
    import pandas

_NUMBERS: dict[type, str] = {int: "Int64", float: "float64"}
_TYPES = {name: _NUMBERS.get(kind) for name, kind in COLUMNS.items()}


def to_pandas(
    documents: Document | Iterable[Document | tuple[Document, Any]],
) -> "pandas.DataFrame":
    """Return a table with a row for each mention, and with the columns of the CSV format.

    It takes one document, several, or the pairs that `pipe` yields with `as_tuples`. A context
    that is a dictionary gives a column for each key, and any other gives the column `context`.
    """
    with needing_extra("tables", "a table"):
        import pandas
    is_one = isinstance(documents, str) or not isinstance(documents, Iterable)
    items: Any = [documents] if is_one else documents
    rows = [row for item in items for row in _rows(item)]
    names = dict.fromkeys(COLUMNS) | dict.fromkeys(name for row in rows for name in row)
    columns = {}
    for name in names:
        values = [row.get(name) for row in rows]
        # A user's whole numbers would be rounded to floats if there were a gap among them.
        is_ours = name in (*COLUMNS, SINGLETON_PROBABILITY, LINK_SCORE)
        has_gaps = not is_ours and any(value is None for value in values)
        columns[name] = pandas.Series(values, dtype=object if has_gaps else _TYPES.get(name))
    return pandas.DataFrame(columns)


def _rows(item: Any) -> Iterator[dict[str, Any]]:
    document, columns = item, {}
    if isinstance(item, tuple) and len(item) == 2:
        document, context = item
        columns = dict(context) if isinstance(context, Mapping) else {"context": context}
    if not isinstance(document, Document):
        raise TfmdError(f"{brief(item)} is no Document; give what a detector or its pipe returns")
    for row in mention_rows(document):
        yield row | set_aside(columns, row)
