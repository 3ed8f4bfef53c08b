"""A detector's size and speed, as in the paper's Table 4."""

import timeit

from tfmd.detection.candidates import find_mentions
from tfmd.detection.decoding import Selection
from tfmd.document import Document
from tfmd.runtime.contextual import contextual_vectors
from tfmd.runtime.scoring import load_network, network_runner
from tfmd.runtime.stored import StoredModel

_PASSES = 3  # whatever else the machine does only slows a pass, so the fastest counts


def size_and_speed(model: StoredModel, documents: list[Document]) -> dict[str, float]:
    """From the feature cache to the finished mentions."""
    network, description = load_network(model), model.description
    vectors = contextual_vectors(description, model.options)
    runner = network_runner(network, description, model.options, vectors)
    selection = Selection.choose(description.settings, "high_recall")
    vectors(documents)
    list(find_mentions(runner, documents[:1], selection))  # traces the function
    passes = timeit.repeat(
        lambda: list(find_mentions(runner, documents, selection)), number=1, repeat=_PASSES
    )
    return {
        "documents_per_second": len(documents) / min(passes),
        "parameters": sum(w.shape.num_elements() for w in network.named_weights().values()),
    }
