"""Exports a trained model."""

from dataclasses import replace
from pathlib import Path

from tfmd.corpora.reading import Corpus
from tfmd.detection.calibrate import calibrate
from tfmd.errors import TfmdError
from tfmd.io.storage import atomic_folder
from tfmd.linker.export import write_linker, write_ranker
from tfmd.linker.predict import Linker
from tfmd.linker.scenes import find_linker
from tfmd.linker.settings import OWN_LINKER
from tfmd.models.export import EXPORT, write_export
from tfmd.runtime.scoring import load_network, open_runner
from tfmd.runtime.stored import StoredModel
from tfmd.settings.tasks import CHAINS, MENTIONS, SPEAKERS, TASKS
from tfmd.settings.typed import check_settings
from tfmd.singletons.export import write_singleton_model
from tfmd.singletons.predict import SingletonDetector, own_singleton_model
from tfmd.singletons.settings import OWN_SINGLETONS


def export(
    model: StoredModel,
    folder: Path,
    runtime: str = "litert",
    quantized: bool = False,
    calibrate_on: Corpus | None = None,
    window: int | None = None,
) -> None:
    """Write `folder` in one piece. An earlier export there is kept beside it."""
    if model.task in (CHAINS, SPEAKERS):
        if runtime != "litert" or calibrate_on or window is not None:
            noun = TASKS[model.task].model_noun
            raise TfmdError(f"{model.folder}: is a {noun}; give only -o, and perhaps --quantize")
        require_free(folder, model.folder)
        with atomic_folder(folder, keep_earlier=True) as staged:
            (write_linker if model.task == CHAINS else write_ranker)(model, staged, quantized)
        return
    if model.require(MENTIONS).runtime == "litert":
        raise TfmdError(f"{model.folder}: is an export already; name a folder that tfmd train made")
    if quantized and runtime != "litert":
        raise TfmdError("only LiteRT is quantized; leave out --quantize")
    if window is not None:
        settings = model.description.settings.as_dict() | {"max_sentence_tokens": window}
        model = model.with_settings(check_settings(settings))
    require_free(folder, model.folder)
    from tfmd.nn.conversion.export import write_litert, write_saved_model

    network = load_network(model)
    with atomic_folder(folder, keep_earlier=True) as staged:
        if runtime == "litert":
            write_litert(network, staged, quantized)
        else:
            write_saved_model(network, staged)
        description = model.description
        if calibrate_on:  # with the export itself, since quantizing moves its scores
            plain = replace(description, calibration=None)
            exported = open_runner(StoredModel(staged, plain, runtime, model.options))
            description = replace(description, calibration=calibrate(exported, calibrate_on))
        _write_own_models(
            model, StoredModel(staged, description, runtime, model.options), quantized
        )
        write_export(staged, description, runtime, quantized)


def _write_own_models(model: StoredModel, exported: StoredModel, quantized: bool) -> None:
    """Asking for a stage's `detector` refuses one that reads an earlier training's vectors."""
    has_linker, own = (model.folder / OWN_LINKER).is_dir(), own_singleton_model(model)
    if not (has_linker or own):  # the identities take a pass over all the weights
        return
    identity = replace(exported.identity, name=model.identity.name)
    if has_linker:
        linker = find_linker(None, model)
        _ = Linker(linker).detector
        write_linker(linker, exported.folder / OWN_LINKER, quantized, identity)
    if own:
        _ = SingletonDetector(own).detector
        write_singleton_model(own, exported.folder / OWN_SINGLETONS, identity)


def require_free(folder: Path, model_folder: Path) -> None:
    if model_folder.expanduser().resolve().is_relative_to(folder.resolve()):
        raise TfmdError(f"{folder}: is the model's own place; name a new folder for the export")
    occupied = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if occupied and not (folder / EXPORT).exists():
        raise TfmdError(f"{folder}: exists and is no export; name a new folder")
