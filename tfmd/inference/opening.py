"""Opens any model for new text: trained, exported or dali-md's. No feature is cached."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from tfmd.errors import TfmdError, suggest
from tfmd.export_folder import EXPORT, read_export
from tfmd.features.inputs import Featurizer
from tfmd.inference import loading
from tfmd.inference.annotator import Annotator, Pace, VectorsFor
from tfmd.inference.embedders import VectorsInMemory, load_embedder, locate
from tfmd.model_folder import Description
from tfmd.settings import Settings, VectorFile

_GROUP_WORDS = 10_000  # their contextual embeddings are held at once: 120 MB with ELMo


@dataclass(frozen=True)
class ModelSource:
    """Where a model and its embeddings are. It is all that another process needs to open it."""

    folder: Path
    description: Description
    runtime: str
    """`keras`, `litert` or `savedmodel`."""
    embedder: str = "auto"
    word_vectors: str = "auto"

    @classmethod
    def of(
        cls,
        folder: Path,
        embedder: str | None = None,
        word_vectors: str | os.PathLike[str] | None = None,
    ) -> "ModelSource":
        folder = folder.expanduser()
        if not folder.is_dir():
            known = [str(path.parent) for path in Path("logs").glob("*/model.*")]
            remedy = suggest(str(folder), set(known)) if known else "name one that tfmd train made"
            raise TfmdError(f"{folder}: is no model's folder; {remedy}")
        if (folder / EXPORT).exists():
            description, runtime = read_export(folder)
        else:
            description, runtime = loading.describe_model(folder, _settings_of(folder)), "keras"
        vectors = str(Path(word_vectors).expanduser().resolve()) if word_vectors else "auto"
        return cls(folder.resolve(), description, runtime, embedder or "auto", vectors)


def open_model(source: ModelSource, vectors: VectorsFor | None = None) -> Annotator:
    """`vectors` replace its embedder, where another model has that loaded already."""
    loading.require_detector(source.folder, source.description)
    description, moved = source.description, VectorFile(source.word_vectors)
    now = Settings(context_embeddings=moved, head_embeddings=moved)
    vectors = vectors or computed_vectors(source)
    if source.runtime != "litert":
        from tfmd.nn.export import read_saved_model

        read = loading.load_network if source.runtime == "keras" else read_saved_model
        network = read(source.folder, description)
        featurizer = loading.make_featurizer(description, now)
        annotator = loading.make_annotator(network, description, featurizer, vectors)
        return replace(annotator, pace=Pace(group_words=_GROUP_WORDS))
    from tfmd.inference.litert import BATCH_WORDS, LiteRtFunction, usable_cores

    featurizer = Featurizer(description, loading.open_word_vectors(description, now))
    pace = Pace(BATCH_WORDS, usable_cores(), _GROUP_WORDS)
    return Annotator(description, featurizer, LiteRtFunction(source.folder), vectors, pace)


def _settings_of(folder: Path) -> Settings:
    """Only a dali-md checkpoint needs its experiment."""
    if not loading.holds_dali_md_model(folder):
        return Settings()
    from tfmd.config import load_experiment

    return load_experiment(folder.resolve().name).settings


def computed_vectors(source: ModelSource) -> VectorsFor:
    wanted = source.description.embedder
    if wanted is None:
        return lambda documents: None
    try:
        found = locate(wanted, source.embedder)
    except TfmdError as error:
        raise TfmdError(
            f"{source.folder}: its features {error}; name that folder with --embedder"
        ) from None
    embed = load_embedder(found)
    return lambda documents: VectorsInMemory(embed(documents))
