"""Label Studio's JSON: tasks with predictions to import, and with annotations once exported."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from statistics import fmean
from typing import Any

from tfmd.document import Document, Span
from tfmd.document.mention import outermost_first
from tfmd.errors import TfmdError
from tfmd.formats.fields import set_aside, users_fields
from tfmd.formats.json_values import records, to_json
from tfmd.formats.sink import Sink
from tfmd.formats.source import EVERYONE, Source
from tfmd.formats.tables import table
from tfmd.formats.texts.text import as_chosen, require_unicode
from tfmd.formats.tools.projects import NOBODY, one_version
from tfmd.formats.tools.standoff import NO_LABEL, Mark, QuotedText, annotate, is_coreference
from tfmd.io.spool import Spool

_Object = dict[str, Any]
_REMEDY = "export the project from Label Studio as JSON"
_ADDRESS = re.compile(r"(/data/|/storage-data/|/tasks/\d+/|(https?|s3|gs|azure-blob)://)\S+")


def read(source: Source) -> Iterator[Document]:
    """Predictions are read only where no task is annotated, so that they never pass for gold."""
    tasks, found, annotated = _Tasks(source), enumerate(records(source)), False
    with Spool() as waiting:
        for position, (line, task) in found:
            waiting.append(to_json([position, [line, task]]))
            annotated = annotated or (isinstance(task, dict) and bool(_annotations(task)))
            if annotated and tasks.shows_text(task):
                break
        for position, (line, task) in chain(map(json.loads, waiting), found):
            try:
                yield from tasks.read(_expect(task, dict, "it"), position, annotated)
            except TfmdError as error:
                raise source.error(line, f"task {position + 1}: {error}") from None


def _annotations(task: _Object) -> Any:
    return task.get("annotations") or task.get("completions")


class _Tasks:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._text_name: str | None = None

    def shows_text(self, task: Any) -> bool:
        with suppress(TfmdError):
            versions = _objects(_annotations(_expect(task, dict, "it")), "it")
            self._find_text(task, [r for v in versions for r in _objects(v.get("result"), "it")])
        return bool(self._text_name)

    def read(self, task: _Object, position: int, annotated: bool) -> Iterator[Document]:
        source, given = self._source, _annotations(task) if annotated else task.get("predictions")
        if not annotated and isinstance(given, list):  # an export may give only their ids
            source.left_out["predictions that are only an id"] += sum(type(p) is int for p in given)
            given = [prediction for prediction in given if type(prediction) is not int]
        versions, wanted = [], source.choices.annotators * annotated
        for version in (
            v for v in _objects(given, "its annotations") if not v.get("was_cancelled")
        ):
            names = _annotator(version) if annotated else [NOBODY]
            source.annotators.update(filter(None, names[:1]))
            for name in [name for name in names if not wanted or name in wanted][:1]:
                is_curated = version.get("ground_truth") is True and not source.choices.annotator
                versions.append((None if is_curated else name, version))
        read = partial(self._document, task, position=position, annotated=annotated)
        if source.choices.annotator == EVERYONE and annotated:
            for source.annotator, version in dict(versions).items():
                yield read(version)
        elif versions or not annotated or (source.choices.unannotated and not wanted):
            each = ((name, [read(version)]) for name, version in versions or [(NOBODY, {})])
            yield from one_version("its text", source.choices, source.left_out, each)
        else:
            source.left_out["tasks that were skipped or not annotated"] += 1

    def _document(
        self, task: _Object, version: _Object, position: int, annotated: bool
    ) -> Document:
        source, results = self._source, _objects(version.get("result"), "its 'result'")
        name, data = self._find_text(task, results), dict(task["data"])
        text = "" if (given := data.pop(name)) is None else _expect(given, str, f"its '{name}'")
        if _ADDRESS.fullmatch(text.strip()) and "doc_key" not in data:
            raise TfmdError(
                f"its text is the address {text.strip()[:60]}, since the project reads files by "
                "URL; put that file's text in its place"
            )
        marks, links, quoted = [], [], QuotedText(text)
        for result in results:
            if result.get("type") == "labels":
                marks += _marks(result, quoted, scored=not annotated)
            elif result.get("type") == "relation" and all(map(is_coreference, _labels(result))):
                links.append([str(result.get("from_id")), str(result.get("to_id"))])
            else:
                source.left_out["results that are neither labels nor coreference"] += 1
        id_name = table.id_column(source, data) if source.choices.id_column else "doc_key"
        key = table.row_key(source, data.get(id_name), position)
        require_unicode(key, "its doc_key")
        data.pop("doc_key", None)
        document = as_chosen(text, key, source.choices)
        document.extra = {"data": data} if data else {}
        return annotate(source, document, marks, links)

    def _find_text(self, task: _Object, results: list[_Object]) -> str:
        """An export does not say which field was shown, but the results quote it and name it."""
        data = _expect(task.get("data"), dict, "its 'data'")
        first = next((result for result in results if result.get("type") == "labels"), {})
        names = [name for name, value in data.items() if name != "doc_key"]
        if first and not self._source.choices.text_column:
            names = [n for n in names if type(data[n]) is str and _fits(first, data[n])] or names
        if not names:
            raise TfmdError(f"its data has no text; {_REMEDY}")
        hints = () if self._source.choices.text_column else (self._text_name, first.get("to_name"))
        found = (table.find_column(hint, names) for hint in hints if isinstance(hint, str))
        self._text_name = next(filter(None, found), None) or table.text_column(
            self._source, names, [data]
        )
        return self._text_name


def _fits(result: _Object, text: str) -> bool:
    with suppress(TfmdError):
        return bool(_marks(result, QuotedText(text), scored=False))
    return False


def _annotator(annotation: _Object) -> list[str]:
    """The address, if the export has it, and the user's number."""
    who = annotation.get("completed_by")
    names = [who.get("email"), who.get("id")] if isinstance(who, dict) else [who]
    return [str(name) for name in names if name not in (None, "")] or [NOBODY]


def _marks(result: _Object, text: QuotedText, scored: bool) -> list[Mark]:
    value = _expect(result.get("value"), dict, "a result's 'value'")
    edges = [_expect(value.get(side), int, f"a result's '{side}'") for side in ("start", "end")]
    quoted = _expect(value.get("text") or "", str, "a result's 'text'")
    if not text.spells_line_breaks:  # Label Studio quotes a line break as a backslash and an n
        quoted = quoted.replace("\\n", "\n")
    elif "\\n" in quoted:
        quoted = ""
    start, end = text.locate(edges, quoted)
    score = result.get("score") if scored and type(result.get("score")) in (int, float) else None
    name = str(result.get("id"))
    return [Mark(name, start, end, label, score) for label in _labels(value) or [NO_LABEL]]


def _labels(holder: _Object) -> list[str]:
    labels = [
        _expect(x, str, "a label") for x in _expect(holder.get("labels") or [], list, "labels")
    ]
    require_unicode("".join(labels), "a label")
    return labels


def _objects(value: Any, what: str) -> list[_Object]:
    return [_expect(item, dict, f"an item of {what}") for item in _expect(value or [], list, what)]


def _expect(value: Any, kind: type, what: str) -> Any:
    if type(value) is not kind:
        raise TfmdError(f"{what} is {to_json(value)[:40]}, which is no {kind.__name__}; {_REMEDY}")
    return value


def write(documents: Iterable[Document], sink: Sink) -> None:
    sink.stream.write(b"[")
    for index, document in enumerate(documents):
        task = to_json(_task(document.with_text(), sink))
        sink.stream.write(b"," * bool(index) + b"\n" + task.encode())
    sink.write_lines("", "]")


def _task(document: Document, sink: Sink) -> _Object:
    results: list[_Object] = []
    names: dict[Span, str] = {}
    for number, mention in enumerate(outermost_first(document.mentions), 1):
        names.setdefault(mention.span, f"m{number}")
        value = {"start": mention.start_char, "end": mention.end_char, "text": mention.text}
        results.append(
            {"id": f"m{number}", "from_name": "label", "to_name": "text", "type": "labels"}
            | {"value": value | {"labels": [mention.label or NO_LABEL]}}
            | ({} if mention.score is None else {"score": mention.score})
        )
    results += [
        {"type": "relation", "from_id": names[later], "to_id": names[earlier], "direction": "right"}
        for spans in sink.chains(document)
        for earlier, later in pairwise(spans)
    ]
    ours = {"doc_key": document.doc_key, "text": document.text}
    prediction = {"model_version": "tfmd", **_task_score(document), "result": results}
    return {"data": set_aside(users_fields(document), ours) | ours, "predictions": [prediction]}


def _task_score(document: Document) -> dict[str, float]:
    """The mean of the mentions' scores. A task with none comes first, for a person to check."""
    scores = [mention.score for mention in document.mentions if mention.score is not None]
    return {"score": fmean(scores)} if scores else {} if document.mentions else {"score": 0.0}
