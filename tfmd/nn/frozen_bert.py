"""Some layers of a frozen BERT, shaped like ELMo's, for where ELMo cannot be had."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, islice

import numpy as np

from tfmd.corpora.bert_files import BertFiles
from tfmd.document import Document
from tfmd.features.batching import prefetched
from tfmd.features.inputs import Vectors
from tfmd.features.wordpieces import Pieces, Wordpieces
from tfmd.models.folder import Arrays
from tfmd.models.identities import BERT_LAYERS, Pooling
from tfmd.nn.backend import tf
from tfmd.nn.bert import build_bert, load_pretrained, run_bert
from tfmd.nn.conversion.export import to_litert
from tfmd.nn.parts import Tensors

# Neighbouring sentences are read together. Changing this changes every cached vector.
_SEGMENT_PIECES = 256
_WINDOWS_PER_CALL = 6
_INPUTS = ("ids", "mask")


class FrozenBert:
    """The layers are evenly spaced: three lie at a third, two thirds and full depth."""

    def __init__(
        self, files: BertFiles, layers: int = BERT_LAYERS, pooling: Pooling = "mean"
    ) -> None:
        self._size, self._layers, self._pooling = files.shape.hidden_size, layers, pooling
        self._limit = min(_SEGMENT_PIECES, files.shape.max_position_embeddings)
        self._wordpieces = Wordpieces(files.vocabulary)
        bert = build_bert(files.shape)
        load_pretrained(bert, files)
        depth = files.shape.num_hidden_layers
        chosen = [-(-depth * step // layers) - 1 for step in range(1, layers + 1)]

        @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int32, n) for n in _INPUTS])
        def encode(ids: tf.Tensor, mask: tf.Tensor) -> Tensors:
            outputs = run_bert(bert, ids, mask)
            stacked = tf.stack([outputs[layer] for layer in chosen], axis=-1)
            return {"vectors": tf.reshape(stacked, [-1, self._size * layers])}

        self._bert, self._encode = bert, encode
        self.run_with(lambda inputs: encode(**inputs), 1)

    def as_litert(self) -> bytes:
        """The network with 8-bit weights, which is several times as fast on a CPU."""
        module = tf.Module()
        module.weights = list(self._bert.weights)
        return to_litert(module, self._encode.get_concrete_function(), quantized=True)

    def run_with(self, function: Callable[[Arrays], Arrays], calls_at_once: int) -> None:
        """`function` takes `ids` and `mask`, and gives `vectors`, `[windows * pieces, ...]`."""
        self._run, self._calls_at_once = function, calls_at_once

    def __call__(self, documents: Sequence[Document]) -> list[list[Vectors]]:
        segments = [
            list(self._segments([self._wordpieces.split(s) for s in document.sentences]))
            for document in documents
        ]
        embedded = iter(self._embed(list(chain.from_iterable(segments))))
        empty = np.zeros((0, self._size * self._layers), np.float32)
        results = []
        for document, of_document in zip(documents, segments, strict=True):
            vectors = np.concatenate([empty, *islice(embedded, len(of_document))])
            ends = list(accumulate(map(len, document.sentences)))
            results.append(np.split(vectors.reshape(-1, self._size, self._layers), ends)[:-1])
        return results

    def _embed(self, segments: list[Pieces]) -> list[Vectors]:
        """Run segments of like length together; return `[tokens, size * layers]` for each."""
        by_length = sorted(range(len(segments)), key=lambda i: sum(map(len, segments[i])))

        def embed_from(first: int) -> dict[int, Vectors]:
            chosen = by_length[first : first + _WINDOWS_PER_CALL]
            packed = self._wordpieces.pack([segments[index] for index in chosen], self._limit)
            cuts = range(_WINDOWS_PER_CALL, len(packed.ids), _WINDOWS_PER_CALL)
            calls = zip(np.split(packed.ids, cuts), np.split(packed.mask, cuts), strict=True)
            outputs = np.concatenate(
                [self._run({"ids": i, "mask": m})["vectors"] for i, m in calls]
            )
            return {i: packed.pooled(text, outputs, self._pooling) for text, i in enumerate(chosen)}

        vectors: dict[int, Vectors] = {}
        firsts = range(0, len(by_length), _WINDOWS_PER_CALL)
        for embedded in prefetched(embed_from, firsts, self._calls_at_once):
            vectors |= embedded
        return [vectors[index] for index in range(len(segments))]

    def _segments(self, sentences: list[Pieces]) -> Iterator[Pieces]:
        """Group whole sentences into segments of about equal length that fit the limit."""
        room = self._limit - 2
        sizes = [sum(map(len, sentence)) for sentence in sentences]
        remaining, start = sum(sizes), 0
        while remaining:
            target = remaining / -(-remaining // room)
            end, size = start, 0
            while size < target and (not size or size + sizes[end] <= room):
                size += sizes[end]
                end += 1
            yield list(chain.from_iterable(sentences[start:end]))
            remaining, start = remaining - size, end
