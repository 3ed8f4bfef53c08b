"""A linker's or a speaker model's folder without what only training needs."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tfmd.features.projection import Projection
from tfmd.linker.lexicon import Lexicon
from tfmd.linker.links.link_scores import LINK_SCORES, LinkScores
from tfmd.linker.settings import HEADS
from tfmd.models.export import write_export
from tfmd.models.folder import WEIGHTS, read_arrays, write_arrays
from tfmd.models.identities import Provenance
from tfmd.runtime.stored import WITHIN_DETECTOR, StoredModel


def write_linker(
    linker: StoredModel, folder: Path, halved: bool, tokens_from: Provenance | None = None
) -> None:
    """`halved` stores 16-bit weights. `tokens_from` is the export of its detector."""
    Projection.read(linker.folder).write(folder, halved)
    Lexicon.read(linker.folder).write(folder)
    if (linker.folder / LINK_SCORES).exists():
        LinkScores.read(linker.folder).write(folder)
    for name in (Path(WEIGHTS), Path(HEADS, WEIGHTS)):
        _copy_weights(linker.folder / name, folder / name, halved)
    description = linker.description
    if tokens_from:
        settings = replace(description.settings, token_model=WITHIN_DETECTOR)
        description = replace(description, settings=settings, tokens_from=tokens_from)  # type: ignore[call-arg]
    elif description.settings.token_model == WITHIN_DETECTOR:
        settings = replace(description.settings, token_model=str(linker.folder.parent))
        description = replace(description, settings=settings)
    write_export(folder, description, "numpy", halved)


def write_ranker(ranker: StoredModel, folder: Path, halved: bool) -> None:
    _copy_weights(ranker.folder / WEIGHTS, folder / WEIGHTS, halved)
    write_export(folder, ranker.description, "numpy", halved)


def _copy_weights(source: Path, target: Path, halved: bool) -> None:
    kind = np.float16 if halved else np.float32
    write_arrays(target, {key: w.astype(kind) for key, w in read_arrays(source).items()}, {})
