"""ELMo, through tensorflow-hub."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tfmd.corpora.download import require_reachable
from tfmd.document import Document
from tfmd.errors import TfmdError, first_line
from tfmd.features.inputs import Vectors
from tfmd.io.storage import file_digest
from tfmd.models.identities import Embedder
from tfmd.nn.backend import quiet_start, tf

_TOKENS_PER_CALL = 2000


class Elmo:
    def __init__(self, place: str) -> None:
        """`place` is a TF-Hub handle or the folder of an unpacked module."""
        with quiet_start():
            import tensorflow_hub as hub
        try:
            folder = _resolve(hub, place)
            self._module = hub.load(str(folder))  # the signature does not keep its variables alive
            self._tokens = self._module.signatures["tokens"]
            size, layers = self._embed([["."]])[0].shape[1:]
        except Exception as error:  # hub passes on whatever its network and archive code raise
            raise TfmdError(
                f"{place}: cannot be loaded as ELMo ({first_line(error)}); "
                "supply the unpacked module's folder with ./setup_all.sh --elmo"
            ) from error
        # The index lists a checksum of every variable.
        fingerprint = file_digest(folder / "variables" / "variables.index")
        self.identity = Embedder("elmo", place, fingerprint, size, layers)

    def __call__(self, documents: Sequence[Document]) -> list[list[Vectors]]:
        sentences = [sentence for document in documents for sentence in document.sentences]
        empty = np.zeros((0, self.identity.size, self.identity.layers), np.float32)
        vectors = [empty] * len(sentences)
        waiting = sorted((i for i, s in enumerate(sentences) if s), key=lambda i: len(sentences[i]))
        while waiting:
            together = max(1, _TOKENS_PER_CALL // len(sentences[waiting[-1]]))
            chosen, waiting = waiting[-together:], waiting[:-together]
            for index, found in zip(
                chosen, self._embed([sentences[i] for i in chosen]), strict=True
            ):
                vectors[index] = found
        in_order = iter(vectors)
        return [list(islice(in_order, len(document.sentences))) for document in documents]

    def _embed(self, sentences: list[list[str]]) -> list[Vectors]:
        lengths = [len(sentence) for sentence in sentences]
        padded = [sentence + [""] * (max(lengths) - len(sentence)) for sentence in sentences]
        outputs = self._tokens(tokens=tf.constant(padded), sequence_len=tf.constant(lengths))
        words = np.tile(outputs["word_emb"], 2)  # half as wide as the LSTM layers
        layers = np.stack([words, outputs["lstm_outputs1"], outputs["lstm_outputs2"]], axis=-1)
        return [vectors[:length] for vectors, length in zip(layers, lengths, strict=True)]


def _resolve(hub: Any, place: str) -> Path:
    """Return the module's folder. A module that was downloaded before needs no network."""
    if place.startswith(("http://", "https://")):
        from tensorflow_hub.compressed_module_resolver import _module_dir

        if not Path(_module_dir(place)).is_dir():
            require_reachable(place)
        return Path(hub.resolve(place))
    return Path(hub.resolve(str(Path(place).expanduser())))
