"""The one table of tasks. Shared code reaches a task only through it.

A task is a package with these modules, each imported when it is first asked for:

- `settings` has `SETTINGS_CLASS` and `DESCRIPTION_CLASS`.
- `features` makes the network's inputs and training batches, if it learns anything.
- `network` has the Keras model, if any, and `build_network(description)` if `runtime` loads it.
- `predict` has `first_stage(model)`, if it is a resolver.
- `train` has `train(run)`.
- `evaluate` has `evaluate(model, settings, corpus, request)`.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Task(NamedTuple):
    package: str
    model_noun: str
    unused_options: str = "mode ratio threshold breakdown plot"
    """Those of `tfmd evaluate` that do not apply to it."""


MENTIONS, SINGLETONS, COREFERENCE, CHAINS = "mentions", "singletons", "coreference", "chains"
SPEAKERS, CORENLP, CLARK, BERKELEY = "speakers", "corenlp", "clark", "berkeley"
RESOLVERS = COREFERENCE, CORENLP, CLARK, BERKELEY
TASKS = {
    MENTIONS: Task("tfmd.detection", "mention detector", ""),
    SINGLETONS: Task("tfmd.singletons", "singleton model", "mode ratio no_singletons breakdown"),
    COREFERENCE: Task("tfmd.resolvers.end_to_end", "resolver"),
    CHAINS: Task("tfmd.linker", "linker", "breakdown plot"),
    SPEAKERS: Task(
        "tfmd.linker.speakers", "speaker model", "mode ratio threshold no_singletons breakdown plot"
    ),
    CORENLP: Task("tfmd.resolvers.stanford", "CoreNLP system"),
    CLARK: Task("tfmd.resolvers.stanford.retrained", "Clark and Manning resolver"),
    BERKELEY: Task("tfmd.resolvers.berkeley", "Berkeley resolver"),
}


def task_module(task: str, name: str) -> ModuleType:
    return import_module(f"{TASKS[task].package}.{name}")
