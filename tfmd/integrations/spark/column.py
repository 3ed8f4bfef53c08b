"""The driver's side: checks the call, and builds the function that Spark runs on its workers."""

import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfmd.errors import TfmdError, brief, first_line, needing_extra, suggest
from tfmd.integrations.spark.shipping import Recipe
from tfmd.pipeline.loading import load

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

_TOKENS = "array<array<string>>"


def with_mentions(
    frame: "DataFrame", column: "str | Column" = "text", *, output: str = "mentions", **options: Any
) -> "DataFrame":
    """Return the DataFrame with the columns `mentions` and `mentions_error`.

    - `column` holds strings, or arrays of sentences of tokens. A null gives a null. A row that is
      refused gives a null too, and the cause in `mentions_error`.
    - With `chains`, the column `mentions_quotations` is added too.
    - `output` gives the columns another name.
    - `options` are those of `tfmd.load`. A model's folder is sent to the workers, and `threads`
      is by default the task's number of cores.
    """
    with needing_extra("spark", "tfmd.spark"):
        import pandas  # noqa: F401
        import pyarrow  # noqa: F401
        from pyspark.sql import functions

    texts = _texts(frame, column)
    parts = ["error", "quotations"] if options.get("chains") else ["error"]
    _require_free(frame, output, parts)
    _require_options(options)
    # Else Spark would run the model again for each filter or explode that reads the result.
    find = _function(Recipe.of(options)).asNondeterministic()
    frame, result = frame.withColumn(output, find(texts)), functions.col(_quoted(output))
    for part in parts:
        frame = frame.withColumn(f"{output}_{part}", result[part])
    return frame.withColumn(output, result["mentions"])


def _texts(frame: Any, column: Any) -> Any:
    """As bytes, since a string of Spark's need not be UTF-8, and one such would fail the job."""
    from pyspark.errors import AnalysisException
    from pyspark.sql import functions

    if not hasattr(type(frame), "withColumn"):
        raise TfmdError(f"{brief(frame)} is no Spark DataFrame; make one with createDataFrame")
    if isinstance(column, str):
        texts = functions.col(_quoted(column) if column in frame.columns else column)
    elif hasattr(type(column), "cast"):
        texts = column
    else:
        raise TfmdError(f"{brief(column)} is no column; give its name, as in 'text'")
    try:
        kind = frame.select(texts).schema[0].dataType.simpleString()
    except AnalysisException as error:
        is_unknown = isinstance(column, str) and column not in frame.columns
        remedy = suggest(column, frame.columns) if is_unknown else first_line(error)
        raise TfmdError(f"the frame has no column {brief(column)} to read; {remedy}") from None
    if kind == _TOKENS:
        return texts.cast("array<array<binary>>")
    if not kind.startswith(("string", "varchar", "char", "binary", "void")):
        raise TfmdError(
            f"the column {brief(column)} holds {kind[:60]}; name one of strings, or of {_TOKENS}"
        )
    return texts.cast("binary")


def _require_free(frame: Any, output: Any, parts: list[str]) -> None:
    if not isinstance(output, str) or not output:
        raise TfmdError(f"output cannot be {brief(output)}; give a name for the new column")
    taken = {name.casefold() for name in frame.columns}
    for name in (output, *(f"{output}_{part}" for part in parts)):
        if name.casefold() in taken:
            raise TfmdError(f"the frame has a column '{name}' already; give output= another name")


def _require_options(options: dict[str, Any]) -> None:
    """A mistake shows at the call, and not as a failed job."""
    known = inspect.signature(load).parameters
    for name in options.keys() - known:
        raise TfmdError(f"there is no option '{name}'; {suggest(name, known)}")
    if options.get("given_mentions"):
        raise TfmdError("a column of texts has no mentions to give; leave out given_mentions")
    if isinstance(options.get("types"), Iterator):
        options["types"] = list(options["types"])
    load(**options)


def _function(recipe: Recipe) -> Any:
    import pandas
    import pyarrow
    from pyspark.sql import functions
    from pyspark.sql.pandas.types import from_arrow_type

    from tfmd.integrations.spark import rows, worker

    def tfmd_mentions(batches: Iterator[pyarrow.Array]) -> Iterator[pyarrow.Array]:
        for results in worker.results(recipe, (batch.to_pylist() for batch in batches)):
            yield pyarrow.array(results, rows.RESULT)

    def tfmd_mentions_by_pandas(batches: Iterator[pandas.Series]) -> Iterator[pandas.DataFrame]:
        for results in worker.results(recipe, (batch.tolist() for batch in batches)):
            yield pandas.DataFrame(results, dtype=object)

    kind = from_arrow_type(rows.RESULT)
    if hasattr(functions, "arrow_udf"):  # from Spark 4.1
        return functions.arrow_udf(tfmd_mentions, kind)
    return functions.pandas_udf(tfmd_mentions_by_pandas, kind)


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
