"""Decides whether a training run may go on in its folder. No earlier model is ever deleted."""

import logging
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

from tfmd.errors import TfmdError
from tfmd.inference.loading import holds_dali_md_model
from tfmd.model_folder import CHECKPOINT, WEIGHTS, Description, read_description, write_description
from tfmd.storage import exclusive, remove_partial_files, set_aside

log = logging.getLogger(__name__)

# These say where things are or when to stop, not what is learnt. Files are compared by content.
_FREE_SETTINGS = frozenset(
    "train_path eval_path test_path log_root lm_path test_lm_path embedder lm_size lm_layers "  # noqa: SIM905
    "context_embeddings head_embeddings char_vocab_path max_step max_epochs patience "
    "eval_frequency report_frequency checkpoint_seconds teacher unlabelled_paths start_from".split()
)


def claim_folder(folder: Path) -> AbstractContextManager[None]:
    refusal = f"{folder}: is being trained by another process; wait for it, or set another log_root"
    return exclusive(folder.with_name(f".{folder.name}.lock"), refusal)


def prepare_folder(folder: Path, description: Description, restart: bool) -> None:
    """Leave `folder` ready to resume or to start in, with its description written."""
    begun = (folder / CHECKPOINT).exists() or (folder / WEIGHTS).exists()
    if restart and (begun or holds_dali_md_model(folder)):
        _set_aside(folder)
    elif holds_dali_md_model(folder):
        raise TfmdError(f"{folder}: holds a dali-md model; --restart sets it aside and trains anew")
    elif begun:
        earlier = read_description(folder)
        changes = _changes(earlier, description)
        if changes and _stand_ins(earlier) - _stand_ins(description):
            log.warning("A stand-in has been replaced, so training starts anew")
            _set_aside(folder)
        elif changes:
            raise TfmdError(
                f"{folder}: was trained with {'; '.join(changes[:3])}; undo that to resume, "
                "or add --restart to set the old run aside"
            )
    write_description(folder, description)
    remove_partial_files(folder)


def _changes(earlier: Description, now: Description) -> list[str]:
    before, after = asdict(earlier.settings), asdict(now.settings)
    changes = [
        f"{key} = {before[key]}, not {after[key]}"
        for key in before
        if key not in _FREE_SETTINGS and before[key] != after[key]
    ]
    for old, new in ((earlier.corpus, now.corpus), (earlier.dev_corpus, now.dev_corpus)):
        if (old and old.digest) != (new and new.digest):
            changes.append(f"other data ({old or 'no dev set'}, as it was then)")
    if (earlier.teacher and earlier.teacher.digest) != (now.teacher and now.teacher.digest):
        changes.append(f"another teacher or unlabelled text ({earlier.teacher or 'none'})")
    origins = [d.started_from and d.started_from.digest for d in (earlier, now)]
    if origins[0] != origins[1]:
        changes.append(f"another model to start from ({earlier.started_from or 'none'})")
    if earlier.embedder and now.embedder:
        same_embedder = earlier.embedder.matches(now.embedder)
    else:
        same_embedder = earlier.embedder == now.embedder
    vectors_before, vectors_now = (
        [source and source.fingerprint for source in (d.context_vectors, d.head_vectors)]
        for d in (earlier, now)
    )
    if not same_embedder or vectors_before != vectors_now:
        changes.append(f"other embeddings ({earlier.embeddings})")
    return changes


def _stand_ins(description: Description) -> set[str]:
    parts = (description.corpus, description.embedder, description.context_vectors)
    return {str(part) for part in parts if "(stand-in for" in str(part)}


def _set_aside(folder: Path) -> None:
    log.warning("The earlier run is kept in %s", set_aside(folder))
