"""Decides whether a training run may go on in its folder. No earlier model is ever deleted."""

import logging
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

from tfmd.errors import TfmdError
from tfmd.inference.loading import holds_dali_md_model
from tfmd.model_folder import (
    CHECKPOINT,
    WEIGHTS,
    Description,
    read_description,
    read_notes,
    write_description,
)
from tfmd.storage import exclusive, remove_partial_files, set_aside

log = logging.getLogger(__name__)

# These say where things are or when to stop, not what is learnt. Files are compared by content.
_FREE_SETTINGS = frozenset(
    "train_path eval_path test_path log_root lm_path test_lm_path embedder lm_size lm_layers "  # noqa: SIM905
    "context_embeddings head_embeddings char_vocab_path max_step max_epochs patience "
    "eval_frequency report_frequency checkpoint_seconds teacher unlabelled_paths start_from "
    "patience_share token_model singleton_source singleton_filter filter_names".split()
)


def claim_folder(folder: Path) -> AbstractContextManager[None]:
    refusal = f"{folder}: is being trained by another process; wait for it, or set another log_root"
    return exclusive(folder.with_name(f".{folder.name}.lock"), refusal)


def is_finished(folder: Path) -> bool:
    """Whether it holds a model that is not known to have been stopped on the way."""
    if (folder / CHECKPOINT).exists():
        return bool(read_notes(folder / CHECKPOINT).get("finished", True))
    return (folder / WEIGHTS).exists() or holds_dali_md_model(folder)


def prepare_folder(
    folder: Path, description: Description, restart: bool, first_stage: str = ""
) -> None:
    """Leave `folder` ready to resume or to start in, with its description written.

    `first_stage` is the folder within it of a network that is trained before the main one.
    """
    stages = (folder, folder / first_stage)
    begun = any((stage / name).exists() for stage in stages for name in (CHECKPOINT, WEIGHTS))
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
    if type(earlier.settings) is not type(now.settings):
        return [f"task = {before.get('task', 'mentions')}"]
    changes = [
        f"{key} = {before[key]}, not {after[key]}"
        for key in before
        if key not in _FREE_SETTINGS and before[key] != after[key]
    ]
    for old, new in ((earlier.corpus, now.corpus), (earlier.dev_corpus, now.dev_corpus)):
        if (old and old.digest) != (new and new.digest):
            changes.append(f"other data ({old or 'no dev set'}, as it was then)")
    for change, old in earlier.relied_on.items():
        new = now.relied_on.get(change)
        if (old and old.digest) != (new and new.digest):
            changes.append(f"{change} ({old or 'none'})")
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
