"""What `import tfmd` offers: from a folder and options to the object that serves them."""

import os
from pathlib import Path

from tfmd.decoding import Selection
from tfmd.errors import TfmdError
from tfmd.inference.detector import BUNDLED, Detector
from tfmd.inference.opening import ModelSource
from tfmd.inference.resolver import Resolver
from tfmd.inference.singletons import BUNDLED_SINGLETONS, DetectorWithSingletons, SingletonDetector
from tfmd.settings import CorefSettings, SingletonSettings

Place = str | os.PathLike[str] | None


def load(
    model: Place = None,
    *,
    mode: str | None = None,
    ratio: float | None = None,
    threshold: float | None = None,
    embedder: str | None = None,
    word_vectors: Place = None,
    singletons: bool | Place = False,
    drop_singletons: float | None = None,
    given_mentions: bool = False,
) -> Detector:
    """Open the bundled model, or a folder that `tfmd train` or `tfmd export` made.

    `mode`, `ratio` and `threshold` replace the selection that the model was trained for.
    `embedder` and `word_vectors` say where its own embeddings now are, should they have moved.
    `singletons`, true or a singleton model's folder, gives mentions a `singleton_probability`;
    `drop_singletons` leaves out those where it is that high or higher.
    A coreference model also gives `clusters`; with `given_mentions`, of the input's own mentions.
    """
    check_drop(drop_singletons)
    source = ModelSource.of(BUNDLED if model is None else Path(model), embedder, word_vectors)
    settings = source.description.settings
    if isinstance(settings, SingletonSettings):
        raise TfmdError(
            f"{model}: is a singleton model, which finds no mentions; give it as "
            "--singleton-model (in Python: singletons=)"
        )
    if isinstance(settings, CorefSettings):
        if singletons or (mode, ratio, threshold, drop_singletons) != (None,) * 4:
            raise TfmdError(
                f"{model}: is a resolver, which selects its mentions as it was trained to; leave "
                "out the mode, ratio, threshold and singleton options"
            )
        return Resolver(source, given_mentions)
    if given_mentions:
        raise TfmdError(
            f"{model or 'the bundled model'}: is a detector, which takes no mentions; name a "
            "resolver, or score them as singletons without naming a detector"
        )
    selection = Selection.choose(settings, mode, ratio, threshold)
    if not singletons and drop_singletons is None:
        return Detector(source, selection)
    folder = None if isinstance(singletons, bool) else singletons
    scorer = load_singletons(folder, embedder=embedder, word_vectors=word_vectors)
    return DetectorWithSingletons(source, selection, scorer, drop_singletons)


def load_singletons(
    model: Place = None, *, embedder: str | None = None, word_vectors: Place = None
) -> SingletonDetector:
    """Open the bundled singleton model, or a trained one, to score mentions that you have."""
    folder = BUNDLED_SINGLETONS if model is None else Path(model)
    return SingletonDetector(ModelSource.of(folder, embedder, word_vectors))


def check_drop(probability: float | None) -> None:
    if probability is not None and (isinstance(probability, bool) or not 0 <= probability <= 1):
        raise TfmdError(
            f"singletons cannot be dropped at {probability}; give a probability from 0 to 1"
        )
