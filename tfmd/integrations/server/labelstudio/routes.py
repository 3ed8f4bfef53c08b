"""Label Studio's ML backend."""

import io
import json
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response
from starlette.concurrency import run_in_threadpool

from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.formats import parse_files
from tfmd.formats.json_values import to_json
from tfmd.formats.sink import Sink
from tfmd.formats.tools import labelstudio
from tfmd.integrations.server.labelstudio.config import TextField, text_fields
from tfmd.integrations.server.labelstudio.messages import (
    Annotation,
    Event,
    Project,
    SetupRequest,
    Task,
    TasksRequest,
    TrainingRequest,
)
from tfmd.integrations.server.learning.corrections import Changes, Correction
from tfmd.integrations.server.served_model import ServedModel
from tfmd.integrations.server.service import Service
from tfmd.integrations.server.type_names import Labels, relabelled

_Object = dict[str, Any]
_TOOL = "Label Studio"
_ANNOTATED = ("ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED")
# Label Studio waits 100 seconds for an answer. The slowest models get through this in half that.
_CHARACTERS_AT_ONCE, _CHARACTERS_PER_TEXT = 100_000, 10
PREDICT = "/labelstudio/predict"


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/labelstudio", tags=[_TOOL])

    @router.get("", include_in_schema=False)
    @router.get("/health")
    async def check_health() -> dict[str, str]:
        return {"status": "UP"}

    @router.post("/setup")
    def set_up(request: SetupRequest) -> dict[str, str]:
        """Check that the project marks text. Its access token is neither used nor kept."""
        model = service.model
        for field in text_fields(request.label_config):
            _labels(service, model, field, request.project)
        return {"model_version": model.version}

    @router.post("/predict")
    async def suggest_for_tasks(request: TasksRequest, client: Request) -> Response:
        """Give each task one prediction, under the project's own names.

        Many tasks get one empty result, at which Label Studio asks for them one by one.
        """
        model, tasks = service.model, request.tasks
        try:
            fields = await run_in_threadpool(text_fields, request.label_config)
            texts = [_text(service, field, task) or "" for field in fields for task in tasks]
            size = sum(map(len, texts)) + _CHARACTERS_PER_TEXT * len(texts)
            if tasks[1:] and size > min(_CHARACTERS_AT_ONCE, service.max_characters):
                return _one_by_one()
            found = await service.find(client, model, texts)
        except TfmdError as error:  # Label Studio reports success, whatever the answer is
            service.notice(f"{_TOOL}'s project {_number(request.project)} got nothing: {error}")
            raise
        labels = [_labels(service, model, field, request.project) for field in fields]
        reply = await run_in_threadpool(_predictions, found, fields, labels, model.version)
        return Response(reply, media_type="application/json")

    @router.post("/webhook")
    def take_event(event: Event) -> dict[str, str]:
        """With `--learn`, keep or withdraw annotations, or start a round of learning."""
        if not service.learner:
            if event.action in (*_ANNOTATED, "START_TRAINING"):
                service.note_not_learning(_TOOL)
        elif event.action == "START_TRAINING":
            service.learner.take({}, at_once=True)
        elif event.action == "ANNOTATIONS_DELETED":
            project = _project_of(event)
            sources = (_source(project.id, gone) for gone in event.annotations)
            service.learner.take(dict.fromkeys(sources, Correction([])))
        elif event.action == "TASKS_DELETED":
            project = _project_of(event)
            service.learner.withdraw({_task_name(project.id, gone.id) for gone in event.tasks})
        elif event.action in _ANNOTATED:
            project = _project_of(event)
            pairs, language = _annotated(event), service.model.language
            service.learner.take(_changes(project.id, project.label_config, pairs, language))
        return {"status": "ok"}

    @router.post("/train")
    def take_tasks(request: TrainingRequest) -> dict[str, str]:
        """With `--learn`, keep the annotations of all these tasks, and start a round."""
        if service.learner:
            pairs = ((task, made) for task in request.annotations for made in task.annotations)
            changes = _changes(
                _number(request.project), request.label_config, pairs, service.model.language
            )
            service.learner.take(changes, at_once=True)
        else:
            service.note_not_learning(_TOOL)
        return {"status": "ok"}

    return router


def too_large(service: Service) -> Response:
    service.notice(
        f"{_TOOL} sent more than the server takes at once, and was asked for one task at a time; "
        "if a single task is that large, start the server with a higher --max-characters"
    )
    return _one_by_one()


def _one_by_one() -> Response:
    """To Label Studio, one result for several tasks means that they must be sent singly."""
    return Response(b'{"results": [[]]}', media_type="application/json")


def _predictions(
    found: list[Document], fields: list[TextField], labels: list[Labels], version: str
) -> str:
    """`found` has every task's first field, and then every task's second."""
    documents = iter(found)
    results: list[list[_Object]] = [[] for _ in range(len(found) // len(fields))]
    for field, of_field in zip(fields, labels, strict=True):
        for of_task in results:
            of_task += _results(relabelled(next(documents), of_field), field)
    predictions = [{"result": r, "score": _score(r), "model_version": version} for r in results]
    return to_json({"results": predictions})


def _labels(service: Service, model: ServedModel, field: TextField, project: object) -> Labels:
    labels = model.type_names.among(field.controls, field.hints)
    service.note_lacking(f"{_TOOL}'s project {_number(project)}", model, labels)
    return labels


def _number(project: object) -> str:
    """A project is called NUMBER.TIME in all but events."""
    return str(project).partition(".")[0][:40]


def _text(service: Service, field: TextField, task: Task) -> str | None:
    text = field.text_of(task.data, f"task {task.id}")
    if text is None:  # one empty cell must not cost a whole table its suggestions
        service.notice(f"{_TOOL} has tasks whose {field.value} is no text; they are passed over")
    return text


def _results(document: Document, field: TextField) -> list[_Object]:
    """What the format writes, under this project's names."""
    written = io.BytesIO()
    labelstudio.write([document], Sink(written))
    results: list[_Object] = json.loads(written.getvalue())[0]["predictions"][0]["result"]
    for result in results:
        for key in result.keys() & {"id", "from_id", "to_id"}:
            result[key] = f"{field.name}-{result[key]}"
        if result["type"] == "labels":
            (label,) = result["value"]["labels"]
            result |= {"from_name": field.controls[label], "to_name": field.name}
        elif field.relation:
            result["labels"] = [field.relation]
    return results


def _score(results: list[_Object]) -> float:
    return fmean([result["score"] for result in results if "score" in result] or [0])


def _project_of(event: Event) -> Project:
    if event.project is None:
        raise TfmdError("the event names no project; turn on 'Send payload' in the webhook")
    return event.project


def _annotated(event: Event) -> Iterator[tuple[Task, Annotation]]:
    if isinstance(event.task, Task) and isinstance(event.annotation, Annotation):
        yield event.task, event.annotation
        return
    tasks = {task.id: task for task in _several(event.task)}
    for annotation in _several(event.annotation):
        if annotation.task not in tasks:
            raise TfmdError(f"annotation {annotation.id}: the event lacks its task; send that too")
        yield tasks[annotation.task], annotation


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _source(project: object, annotation: Annotation) -> str:
    return f"{_TOOL}, project {project}, annotation {annotation.id}"


def _task_name(project: object, number: int | None) -> str:
    return f"{_TOOL}, project {project}, task {number}"


def _changes(
    project: object, config: str, pairs: Iterator[tuple[Task, Annotation]], language: str
) -> Changes:
    fields = text_fields(config)
    return {
        _source(project, made): Correction(
            [d for field in fields for d in _corrected(field, task, made, language)],
            _task_name(project, task.id),
            made.ground_truth,
        )
        for task, made in pairs
    }


def _corrected(
    field: TextField, task: Task, annotation: Annotation, language: str
) -> list[Document]:
    place = f"task {task.id}"
    if annotation.was_cancelled or not (text := field.text_of(task.data, place)):
        return []
    results = [
        result
        for result in annotation.result or []
        if result.get("type") == "labels" and result.get("to_name") == field.name
    ]
    exported = {"data": {"doc_key": place, "text": text}, "annotations": [{"result": results}]}
    files = {f"annotation {annotation.id}": to_json([exported]).encode()}
    documents = parse_files(files, place, "labelstudio", text_column="text", language=language)
    return [replace(document, clusters=[]) for document in documents]
