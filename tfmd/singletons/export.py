"""A detector's own singleton model, within that detector's export."""

from dataclasses import replace
from pathlib import Path

from tfmd.features.projection import Projection
from tfmd.models.folder import WEIGHTS, read_arrays, write_arrays, write_description
from tfmd.models.identities import Provenance
from tfmd.runtime.stored import StoredModel


def write_singleton_model(model: StoredModel, folder: Path, tokens_from: Provenance) -> None:
    """`tokens_from` is the export of its detector."""
    Projection.read(model.folder).write(folder)
    write_arrays(folder / WEIGHTS, read_arrays(model.folder / WEIGHTS), {})
    write_description(folder, replace(model.description, tokens_from=tokens_from))  # type: ignore[call-arg]
