"""Label Studio's JSON: tasks with predictions to import, and with annotations once exported."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from tfmd.document import Document, Span
from tfmd.errors import TfmdError
from tfmd.formats.entities import chains, outermost_first
from tfmd.formats.jsonlines import records
from tfmd.formats.sink import Sink
from tfmd.formats.source import Source
from tfmd.formats.standoff import NO_LABEL, Mark, QuotedText, annotate, is_coreference
from tfmd.formats.text import from_text, require_unicode

_Object = dict[str, Any]
_REMEDY = "export the project from Label Studio as JSON"


def read(source: Source) -> Iterator[Document]:
    """Predictions are read only where no task is annotated, so that they never pass for gold."""
    tasks = list(records(source))
    annotated = any(
        isinstance(task, dict) and (task.get("annotations") or task.get("completions"))
        for _, task in tasks
    )
    for position, (line, task) in enumerate(tasks):
        try:
            yield from _read_task(source, task, source.default_key(position), annotated)
        except TfmdError as error:
            raise source.error(line, f"task {position + 1}: {error}") from None


def _read_task(source: Source, task: Any, key: str, annotated: bool) -> Iterator[Document]:
    data = dict(_expect(_expect(task, dict, "it").get("data"), dict, "its 'data'"))
    texts = [name for name, value in data.items() if isinstance(value, str) and name != "doc_key"]
    name = "text" if "text" in texts or len(texts) != 1 else texts[0]
    text = _expect(data.pop(name, None), str, "its data's 'text'")
    given = task.get("annotations") or task.get("completions")
    versions = _objects(given if annotated else task.get("predictions"), "its annotations")
    versions = [version for version in versions if not version.get("was_cancelled")]
    if annotated and not versions:
        source.left_out["tasks that were skipped or not annotated"] += 1
        return
    source.left_out["annotations of a task other than its last"] += len(versions[:-1])
    marks, links, quoted = [], [], QuotedText(text)
    for result in _objects(versions[-1].get("result") if versions else [], "its 'result'"):
        if result.get("type") == "labels":
            marks += _marks(result, quoted, scored=not annotated)
        elif result.get("type") == "relation" and all(map(is_coreference, _labels(result))):
            links.append([str(result.get("from_id")), str(result.get("to_id"))])
        else:
            source.left_out["results that are neither labels nor coreference"] += 1
    key = str(data.pop("doc_key", key))
    require_unicode(key, "its doc_key")
    document = from_text(text, key)
    document.extra = {"data": data} if data else {}
    yield annotate(source, document, marks, links)


def _marks(result: _Object, text: QuotedText, scored: bool) -> list[Mark]:
    value = _expect(result.get("value"), dict, "a result's 'value'")
    edges = [_expect(value.get(side), int, f"a result's '{side}'") for side in ("start", "end")]
    quoted = _expect(value.get("text") or "", str, "a result's 'text'")
    if "\\n" not in text.text:  # Label Studio quotes a line break as a backslash and an n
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
        raise TfmdError(
            f"{what} is {json.dumps(value)[:40]}, which is no {kind.__name__}; {_REMEDY}"
        )
    return value


def write(documents: Iterable[Document], sink: Sink) -> None:
    sink.stream.write(b"[")
    for index, document in enumerate(documents):
        task = json.dumps(_task(document.with_text(), sink))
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
        for chain in chains(document, sink)
        for earlier, later in pairwise(chain)
    ]
    data = document.extra.get("data")
    data = (data if isinstance(data, dict) else {}) | {"doc_key": document.doc_key}
    return {
        "data": data | {"text": document.text},
        "predictions": [{"model_version": "tfmd", "result": results}],
    }
