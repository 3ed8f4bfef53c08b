"""One round of learning, in a process of its own: adapt, export, and score on what is held back."""

import logging
import os
import sys
from dataclasses import replace
from pathlib import Path
from threading import Thread

from pydantic import BaseModel

from tfmd.document import Document
from tfmd.errors import TfmdError, printable
from tfmd.formats import write_documents
from tfmd.integrations.server.learning.corrections import latest_versions
from tfmd.integrations.server.learning.folder import LearningFolder, for_learnt
from tfmd.integrations.server.served_model import ServedModel
from tfmd.integrations.server.settings import LearningSettings, ModelSettings
from tfmd.integrations.server.type_names import relabelled
from tfmd.io.storage import write_json
from tfmd.metrics.mentions import count_mentions
from tfmd.runtime.stored import find_model
from tfmd.runtime.threads import command_thread_limit
from tfmd.workflows.adapt.adapting import adapt
from tfmd.workflows.export import export

log = logging.getLogger("tfmd")

CANDIDATE, SCORES = "candidate", "scores.json"
# An epoch that the held-back texts had picked would score too well on them.
_LAST_EPOCH = "eval_frequency=1000000000"
_NICENESS = 10  # the annotators' requests come first


class Order(BaseModel):
    learning: LearningSettings
    start: str | None
    """Each round goes on from this model, with all corrections, so that no error builds up."""
    serving: ModelSettings


def run_round(order: Order) -> None:
    """Leave a model and its scores in the scratch folder, for the server to take or not."""
    folder = LearningFolder(order.learning.folder)
    training, held_back = latest_versions(folder.corrections)
    labels = {label for document in training + held_back for label in document.labels}
    if labels:
        training, held_back = _only_labelled(training), _only_labelled(held_back)
    if not all(any(d.mentions for d in side) for side in (training, held_back)):
        raise TfmdError("too few of the corrections have mentions; correct more documents")
    file, dev = (str(folder.scratch / f"{name}.jsonlines") for name in ("training", "held-back"))
    write_documents(training, file)
    write_documents(held_back, dev)
    trained, overrides = folder.scratch / "trained", [_LAST_EPOCH, *order.learning.overrides]
    adapt([file], trained, model=order.start, dev=dev, overrides=overrides)
    export(find_model(trained), candidate := folder.scratch / CANDIDATE, quantized=True)
    before, after = (
        suggestions_f1(ServedModel(settings), held_back, labels)
        for settings in (order.serving, for_learnt(order.serving, candidate))
    )
    counts = {"trained_on": len(training), "held_back": len(held_back)}
    write_json(folder.scratch / SCORES, counts | {"f1_before": before, "f1_after": after})


def _only_labelled(documents: list[Document]) -> list[Document]:
    """INCEpTION sends a span as soon as it is drawn, and one such must not stop all learning."""
    if count := sum(not mention.label for document in documents for mention in document.mentions):
        log.warning("Mentions that have no label yet are left out: %d", count)
    return [replace(d, mentions=[m for m in d.mentions if m.label]) for d in documents]


def suggestions_f1(model: ServedModel, corrected: list[Document], labels: set[str]) -> float:
    """Of what an annotator would have been shown, in a project with these labels."""
    found = model.find(model.options, [replace(d, mentions=[]) for d in corrected])
    if labels:
        found = [relabelled(document, model.type_names.among(labels)) for document in found]
    return count_mentions(zip(corrected, found, strict=True), labelled=bool(labels)).f1


def _end_with_the_server() -> None:
    """It holds our input open, so the input ends also when the server is killed."""
    while os.read(0, 1):
        pass
    os._exit(1)


def main(order_file: Path) -> int:
    Thread(target=_end_with_the_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler())
    order = Order.model_validate_json(order_file.read_bytes())
    try:
        with command_thread_limit(order.serving.threads):
            run_round(order)
    except (TfmdError, OSError) as error:
        print(printable(str(error)), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
