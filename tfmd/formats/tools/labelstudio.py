"""Label Studio's JSON: tasks with predictions to import, and with annotations once exported."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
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
from tfmd.formats.tools.standoff import NO_LABEL, Mark, QuotedText, annotate, is_coreference
from tfmd.io.spool import Spool

_Object = dict[str, Any]
_REMEDY = "export the project from Label Studio as JSON"
_ADDRESS = re.compile(r"(/data/|/storage-data/|/tasks/\d+/|(https?|s3|gs|azure-blob)://)\S+")
_NOT_ANNOTATED = "tasks that were skipped or not annotated"


def read(source: Source) -> Iterator[Document]:
    """Predictions are read only where no task is annotated, so that they never pass for gold."""
    tasks, annotated = _Tasks(source), False
    with Spool() as waiting:
        for position, (line, task) in enumerate(records(source)):
            annotated = annotated or (isinstance(task, dict) and bool(_annotations(task)))
            if annotated:
                yield from tasks.read(line, position, task, annotated=True)
            else:
                waiting.append((line, position, to_json(task)))
        source.left_out[_NOT_ANNOTATED] += len(waiting) * annotated
        for line, position, text in [] if annotated else waiting:
            yield from tasks.read(line, position, json.loads(text), annotated=False)


def _annotations(task: _Object) -> Any:
    return task.get("annotations") or task.get("completions")


class _Tasks:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._text_name: str | None = None

    def read(self, line: int, position: int, task: Any, annotated: bool) -> Iterator[Document]:
        try:
            for version in self._versions(_expect(task, dict, "it"), annotated):
                self._source.annotator = _annotator(version)[0] if annotated else None
                results = _objects(version.get("result"), "its 'result'")
                yield self._document(task, results, position, annotated)
        except TfmdError as error:
            raise self._source.error(line, f"task {position + 1}: {error}") from None

    def _versions(self, task: _Object, annotated: bool) -> list[_Object]:
        source, given = self._source, _annotations(task) if annotated else task.get("predictions")
        if not annotated and isinstance(given, list):  # an export may give only their ids
            source.left_out["predictions that are only an id"] += sum(type(p) is int for p in given)
            given = [prediction for prediction in given if type(prediction) is not int]
        versions = [v for v in _objects(given, "its annotations") if not v.get("was_cancelled")]
        if annotated:
            latest = {_annotator(version)[0]: version for version in versions}
            source.annotators.update(filter(None, latest))
            if (wanted := source.choices.annotator) == EVERYONE:
                return list(latest.values())
            versions = [v for v in versions if not wanted or wanted in _annotator(v)]
            source.left_out[_NOT_ANNOTATED] += not versions
        others = "annotations of a task other than its last (see --annotator)"
        source.left_out[others] += len(versions[:-1])
        return versions[-1:] or [{}] * (not annotated)

    def _document(
        self, task: _Object, results: list[_Object], position: int, annotated: bool
    ) -> Document:
        source, data = self._source, dict(_expect(task.get("data"), dict, "its 'data'"))
        name = self._text_name = self._find_text(data, results)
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

    def _find_text(self, data: _Object, results: list[_Object]) -> str:
        """An export does not say which field was shown, but the results quote it and name it."""
        if wanted := self._source.choices.text_column:
            return table.named_column(wanted, data, "--text-column")
        names = [name for name, value in data.items() if type(value) is str and name != "doc_key"]
        first = next((result for result in results if result.get("type") == "labels"), {})
        fitting = [name for name in names if first and _fits(first, data[name])] or names
        for hint in (self._text_name, first.get("to_name"), "text"):
            if isinstance(hint, str) and (name := table.find_column(hint, fitting)):
                return name
        for name in (self._text_name, "text"):
            if name in data and not (first and fitting):
                return str(name)
        if not fitting:
            raise TfmdError(f"its data has no text; {_REMEDY}")
        wordy = table.with_words(fitting, [data]) or fitting
        name = max(wordy, key=lambda name: len(data[name]))
        if len(wordy) > 1:
            self._source.notice(f"its text is taken to be '{name}'; --text-column names another")
        return name


def _fits(result: _Object, text: str) -> bool:
    with suppress(TfmdError):
        return bool(_marks(result, QuotedText(text), scored=False))
    return False


def _annotator(annotation: _Object) -> list[str]:
    """The address, if the export has it, and the user's number."""
    who = annotation.get("completed_by")
    names = [who.get("email"), who.get("id")] if isinstance(who, dict) else [who]
    return [str(name) for name in names if name not in (None, "")] or [""]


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
        for chain in sink.chains(document)
        for earlier, later in pairwise(chain)
    ]
    ours = {"doc_key": document.doc_key, "text": document.text}
    prediction = {"model_version": "tfmd", **_task_score(document), "result": results}
    return {"data": set_aside(users_fields(document), ours) | ours, "predictions": [prediction]}


def _task_score(document: Document) -> dict[str, float]:
    """The mean of the mentions' scores. A task with none comes first, for a person to check."""
    scores = [mention.score for mention in document.mentions if mention.score is not None]
    return {"score": fmean(scores)} if scores else {} if document.mentions else {"score": 0.0}
