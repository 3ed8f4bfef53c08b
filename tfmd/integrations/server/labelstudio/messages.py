"""What Label Studio sends, as far as it is read. `/docs` shows each field's docstring."""

from typing import Any

from pydantic import ConfigDict, Field

from tfmd.integrations.server.settings import Described

_CONFIG = (
    '<View><Labels name="label" toName="text"><Label value="person"/></Labels>'
    '<Text name="text" value="$text"/></View>'
)
_TASK = {"id": 1, "data": {"text": "Ada sold her bicycle."}}


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Annotation(Described):
    id: int
    """Its number."""
    task: int | None = None
    """Its task's number."""
    result: list[dict[str, Any]] | None = Field(default=None, fail_fast=True)
    """The regions that were marked."""
    was_cancelled: bool = False
    """Whether the annotator skipped the task."""
    ground_truth: bool = False
    """Whether it counts before the task's other annotations."""


class Task(Described):
    id: int | None = None
    """Its number."""
    data: dict[str, Any]
    """The values that the labelling interface shows."""


class AnnotatedTask(Task):
    annotations: list[Annotation] = Field(default=[], fail_fast=True)
    """Those that were submitted."""


class DeletedTask(Described):
    id: int
    """Its number."""


class Project(Described):
    id: int
    """Its number."""
    label_config: str = ""
    """The XML of its labelling interface."""


class _OfAProject(Described):
    project: str | int | None = None
    """Its number, perhaps with a dot and a time after it."""


class SetupRequest(_OfAProject):
    model_config = _example(project=1, schema=_CONFIG)

    label_config: str = Field(alias="schema")
    """The XML of the labelling interface."""


class TasksRequest(_OfAProject):
    model_config = _example(project=1, label_config=_CONFIG, tasks=[_TASK])

    label_config: str
    """The XML of the labelling interface."""
    tasks: list[Task] = Field(fail_fast=True)
    """Those that need predictions."""


class TrainingRequest(_OfAProject):
    model_config = _example(project=1, label_config=_CONFIG, annotations=[])

    label_config: str
    """The XML of the labelling interface."""
    annotations: list[AnnotatedTask] = Field(fail_fast=True)
    """The tasks, each with its annotations."""


class Event(Described):
    model_config = _example(action="PROJECT_UPDATED")

    action: str
    """What happened, such as `ANNOTATION_CREATED`, `TASKS_DELETED` or `START_TRAINING`."""
    project: Project | None = None
    """Where it happened."""
    task: Task | list[Task] = []
    """What was annotated."""
    annotation: Annotation | list[Annotation] = []
    """What was made or changed."""
    annotations: list[Annotation] = Field(default=[], fail_fast=True)
    """The deleted ones."""
    tasks: list[DeletedTask] = Field(default=[], fail_fast=True)
    """The deleted ones."""
