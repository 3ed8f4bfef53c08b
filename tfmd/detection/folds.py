"""Cross-validation: for each document, a model that was not trained on it."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tfmd.corpora.reading import Corpus, read_corpus, read_dev
from tfmd.document import Document
from tfmd.document.offsets import letters
from tfmd.errors import TfmdError
from tfmd.io.storage import value_digest
from tfmd.nn.run_folder import TrainingRun, is_finished
from tfmd.runtime.stored import StoredModel, find_model
from tfmd.settings.experiments import Experiment

log = logging.getLogger(__name__)

Run = Callable[[StoredModel, list[Document]], list[Document]]
_WITHOUT = "or set folds = 0 to use its output even on its own training documents"


def run_held_out(
    model: StoredModel, documents: Sequence[Document], folds: int, run: Run, encoding: str | None
) -> tuple[list[Document], str]:
    """Return the output, in order, and in words how it was made.

    A text that the model was trained on goes to a copy that is trained without that text's fold.
    """
    if not folds:
        return run(model, list(documents)), "not cross-validated"
    corpus = _training_corpus(model, encoding)
    fold_of: dict[str, int] = {}
    for document in corpus.documents:
        fold_of.setdefault(letters(document), len(fold_of) % folds + 1)
    members: dict[int, list[int]] = defaultdict(list)
    for index, document in enumerate(documents):
        members[fold_of.get(letters(document), 0)].append(index)
    done: dict[int, Document] = {}
    for fold, indices in sorted(members.items()):
        unseen = model
        if fold:
            rest = [d for d in corpus.documents if fold_of[letters(d)] != fold]
            copy = _train_copy(model, corpus, rest, f"{fold}-of-{folds}", encoding)
            unseen = find_model(copy, model.options)
        done |= zip(indices, run(unseen, [documents[i] for i in indices]), strict=True)
    how = f"cross-validated in {folds} folds" if any(members) else "which never saw these texts"
    return [done[index] for index in range(len(documents))], how


def _training_corpus(model: StoredModel, encoding: str | None) -> Corpus:
    description = model.description
    path = description.settings.train_path
    if description.corpus is None or not Path(path).expanduser().exists():
        raise TfmdError(
            f"{model.folder}: its training file ({path or 'not recorded'}) is needed to tell "
            f"which texts it has seen; restore that, {_WITHOUT}"
        )
    corpus = read_corpus(
        path, "train_path", encoding=encoding, language=description.settings.language
    )
    if corpus.provenance.digest != description.corpus.digest:
        raise TfmdError(
            f"{model.folder}: its training file ({path}) has changed since; train it again, "
            f"{_WITHOUT}"
        )
    return corpus


def _train_copy(
    model: StoredModel, corpus: Corpus, documents: list[Document], name: str, encoding: str | None
) -> Path:
    description = model.description
    if model.runtime != "keras" or description.teacher or description.started_from:
        raise TfmdError(
            f"{model.folder}: has seen these texts, and an exported, taught or adapted model "
            f"cannot be trained without them; name another, {_WITHOUT}"
        )
    if not documents:
        raise TfmdError(f"{corpus.path}: has too few documents for folds; add some, {_WITHOUT}")
    # Under the description's digest, so that a model that is trained anew gets new copies.
    root = Path(f"{model.folder}.folds") / value_digest(description.as_dict())[:8]
    if is_finished(root / name):
        return root / name
    settings = replace(description.settings, log_root=str(root))
    part = replace(
        corpus.provenance,
        split=f"{corpus.provenance.split} without fold {name}".strip(),
        digest=value_digest([corpus.provenance.digest, name]),
    )
    dev = read_dev(settings, encoding=encoding)
    log.info("Cross-validating %s: fold %s", model.folder.name, name)
    rest = Corpus(corpus.path, documents, part)
    TrainingRun(Experiment(name, settings), rest, dev, False, encoding).execute()
    return root / name
