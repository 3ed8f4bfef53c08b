"""From a stored model to a function that scores, run by LiteRT or by Keras."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tfmd.features.inputs import Featurizer
from tfmd.io.textfile import read_bytes
from tfmd.models.description import Description
from tfmd.models.export import LITERT_FILE
from tfmd.models.folder import DALI_MD_INDEX, WEIGHTS, read_arrays
from tfmd.runtime.contextual import VectorsFor, contextual_vectors
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import StoredModel
from tfmd.runtime.threads import limit_tensorflow, usable_cores
from tfmd.runtime.word_vectors import reopen_vectors
from tfmd.settings.tasks import MENTIONS, task_module

if TYPE_CHECKING:
    from tfmd.nn.network import Network

_GROUP_WORDS = 10_000  # without a cache, their embeddings are held at once: 120 MB with ELMo


@dataclass(frozen=True)
class Pace:
    """How work is portioned. It changes speed and memory, not results."""

    batch_words: int = 1200
    batches_at_once: int = 3
    """One batch's small steps leave cores idle, which the others then use."""
    group_words: int = 50_000
    """Documents are read this far ahead, to find sentences of like length."""


@dataclass(frozen=True)
class Runner:
    """A detector that is ready to score batches of rows."""

    description: Description
    featurizer: Featurizer
    score: Any
    """Inputs to `scores`. Its method `outputs` gives the `token_vectors` too."""
    vectors_for: VectorsFor
    pace: Pace = Pace()


def open_runner(model: StoredModel, vectors: VectorsFor | None = None) -> Runner:
    """`vectors` replace its embedder, where another model has that loaded already."""
    description, options = model.require(MENTIONS).description, model.options
    vectors = vectors or contextual_vectors(description, options)
    if model.runtime != "litert":
        return network_runner(load_network(model), description, options, vectors)
    from tfmd.runtime.litert import BATCH_WORDS, LiteRtFunction

    pace = Pace(BATCH_WORDS, options.threads or usable_cores(), _GROUP_WORDS)
    featurizer = make_featurizer(description, options)
    path = model.folder / LITERT_FILE
    score = LiteRtFunction(read_bytes(path), path, has_loops=not description.bert)
    return Runner(description, featurizer, score, vectors, pace)


def network_runner(
    network: "Network", description: Description, options: RunOptions, vectors: VectorsFor
) -> Runner:
    """For a network that is in memory, such as one that is being trained."""
    from tfmd.nn.network import ScoringFunction, use_xla

    at_once = min(Pace.batches_at_once, options.threads or Pace.batches_at_once)
    pace = Pace(Pace.batch_words, at_once, Pace.group_words if options.cache else _GROUP_WORDS)
    featurizer = make_featurizer(description, options, bucketed=use_xla())
    return Runner(description, featurizer, ScoringFunction(network, use_xla()), vectors, pace)


def load_network(model: StoredModel) -> Any:
    """The task's Keras network with the model's weights."""
    limit_tensorflow(model.options.threads)
    from tfmd.nn.conversion.dali_md import read_checkpoint
    from tfmd.nn.conversion.export import saved_model_weights
    from tfmd.nn.conversion.litert_weights import litert_weights
    from tfmd.nn.network import assign

    network = task_module(model.task, "network").build_network(model.description)
    if model.runtime == "savedmodel":
        weights = saved_model_weights(model.folder, network)
    elif model.runtime == "litert":
        weights = litert_weights(model.folder)
    elif model.runtime == "dali-md":
        weights = read_checkpoint((model.folder / DALI_MD_INDEX).with_suffix(""))
    else:
        weights = read_arrays(model.folder / WEIGHTS)
    assign(network.named_weights(), weights, model.folder)
    return network


def make_featurizer(
    description: Description, options: RunOptions, bucketed: bool = False
) -> Featurizer:
    wanted = {name: getattr(description, name) for name in ("context_vectors", "head_vectors")}
    tables = {name: reopen_vectors(file, options) for name, file in wanted.items() if file}
    return Featurizer(description, tables, bucketed)
