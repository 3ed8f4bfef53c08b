"""Exports a trained model."""

import logging
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from tfmd.errors import TfmdError
from tfmd.export_folder import EXPORT, write_export
from tfmd.inference.loading import load_network
from tfmd.inference.opening import ModelSource, open_model
from tfmd.settings import check_settings
from tfmd.storage import exclusive, set_aside
from tfmd.workflows.calibrate import calibrate
from tfmd.workflows.data import Corpus

log = logging.getLogger(__name__)


def export(
    model: Path,
    folder: Path,
    runtime: str = "litert",
    quantized: bool = False,
    calibrate_on: Corpus | None = None,
    *,
    window: int | None = None,
    embedder: str | None = None,
    word_vectors: str | None = None,
) -> None:
    """Write `folder` in one piece. An earlier export there is kept beside it."""
    source = ModelSource.of(model, embedder, word_vectors)
    if source.runtime != "keras":
        raise TfmdError(f"{model}: is an export already; name the folder that tfmd train made")
    if quantized and runtime != "litert":
        raise TfmdError("only LiteRT is quantized; leave out --quantize")
    if window is not None:
        settings = check_settings(
            asdict(source.description.settings) | {"max_sentence_tokens": window}
        )
        source = replace(source, description=replace(source.description, settings=settings))
    occupied = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if occupied and not (folder / EXPORT).exists():
        raise TfmdError(f"{folder}: exists and is no export; name a new folder")
    from tfmd.nn.export import write_litert, write_saved_model

    network = load_network(source.folder, source.description)
    folder = folder.resolve()
    staged = folder.with_name(f".{folder.name}.partial")
    with exclusive(staged.with_suffix(".lock"), f"{folder}: is being written; wait for that"):
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        if runtime == "litert":
            write_litert(network, staged, quantized)
        else:
            write_saved_model(network, staged)
        description = source.description
        if calibrate_on:  # with the export itself, since quantizing moves its scores
            exported = open_model(replace(source, folder=staged, runtime=runtime))
            description = replace(description, calibration=calibrate(exported, calibrate_on))
        write_export(staged, description, runtime, quantized)
        if occupied:
            log.warning("The earlier export is kept in %s", set_aside(folder))
        staged.replace(folder)
