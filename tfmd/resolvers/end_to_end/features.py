"""A passage as the arrays that a resolver reads, and its training batches."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.detection.decoding import room_for
from tfmd.document import Document
from tfmd.features.batching import from_step, prefetched
from tfmd.features.inputs import ContextualVectors, Featurizer, input_shapes
from tfmd.features.rows import Row, make_rows
from tfmd.features.visible import VisibleTokens, VisibleVectors
from tfmd.languages.heads import guess_heads
from tfmd.languages.lists import lists_of
from tfmd.languages.words import WordLists
from tfmd.models.description import Description
from tfmd.models.folder import Arrays
from tfmd.resolvers.end_to_end.passages import Passage, Passages
from tfmd.resolvers.end_to_end.settings import EndToEndDescription, EndToEndSettings

GROUPS = 3
"""Sentences are encoded in groups of like length, since padding would treble the work."""
SPEAKER, WORDING, HEAD, PRONOUN, DOUBTFUL, START, END = range(7)
"""The columns of `facts`, which pairs of spans are compared by."""
FACTS = 7


def genre_of(document: Document, settings: EndToEndSettings) -> str:
    found = re.search(settings.genre_pattern, document.doc_key) if settings.genre_pattern else None
    return found[0] if found else ""


def resolver_shapes(description: Description) -> dict[str, tuple[list[int | None], str]]:
    shapes = input_shapes(description)
    return {f"{name}_{group}": spec for group in range(GROUPS) for name, spec in shapes.items()} | {
        "lengths": ([None], "int32"),
        "token_places": ([None], "int32"),  # among all the groups' `[rows * tokens]`
        "candidate_places": ([None], "int32"),  # among their `[rows * spans]`, for its own mentions
        "candidates": ([None, 2], "int32"),
        "facts": ([None, FACTS], "int64"),
        "coreferential": ([None], "float32"),
        "room": ([], "int32"),
        "genre": ([], "int32"),
    }


class PassageFeaturizer:
    def __init__(
        self, featurizer: Featurizer, description: EndToEndDescription, settings: EndToEndSettings
    ) -> None:
        """`settings` are today's, and may differ from those that it was trained with."""
        self._featurizer, self._settings = featurizer, settings
        self._possessive_heads = description.possessive_heads
        self._genres = {genre: index for index, genre in enumerate(description.genres, 1)}

    def arrays(self, passage: Passage, contextual: ContextualVectors | None) -> Arrays:
        """The candidates are all spans if it finds its own mentions, and else the passage's."""
        document, settings = passage.document, self._settings
        visible = VisibleTokens(document)
        if len(visible.places):
            text, shown = visible.document, visible.places
            contextual = VisibleVectors(contextual, [visible])
        else:  # the network needs some token to read
            text, shown = document, np.arange(document.token_count, dtype=np.int32)
        arrays, spans = self._encoder_inputs(text, contextual)  # counted in visible tokens
        places, coreferential = shown[spans], np.ones(len(spans), np.float32)
        if not settings.finds_mentions:
            places = np.array([m.span for m in document.mentions], np.int32).reshape(-1, 2)
            # A mention that starts or ends on a hidden token is read by its visible ones.
            edges = np.searchsorted(shown, places + [0, 1]) - [0, 1]
            spans = np.sort(edges.clip(0, len(shown) - 1), axis=1).astype(np.int32)
            probabilities = [1 - (m.singleton_probability or 0) for m in document.mentions]
            coreferential = np.array(probabilities, np.float32)
        facts = _word_facts(text.tokens, spans, self._possessive_heads, lists_of(settings.language))
        facts[:, SPEAKER] = _checksums(passage.speakers)[places[:, 0]]
        facts[:, [START, END]] = places + passage.offset
        if settings.singleton_filter == "pairs":
            facts[:, DOUBTFUL] = doubtful(document, settings)
        prunes = settings.finds_mentions or settings.select_mentions
        room = room_for(settings.top_span_ratio, document.token_count) if prunes else len(spans)
        return arrays | {
            "candidates": spans,
            "facts": facts,
            "coreferential": coreferential,
            "room": np.array(room, np.int32),
            "genre": np.array(self._genres.get(genre_of(document, settings), 0), np.int32),
        }

    def _encoder_inputs(
        self, document: Document, contextual: ContextualVectors | None
    ) -> tuple[Arrays, NDArray[np.int32]]:
        rows = make_rows([document], self._settings.max_sentence_tokens)
        arrays: Arrays = {"lengths": np.array([len(s) for s in document.sentences], np.int32)}
        token_places = np.zeros(document.token_count, np.int32)
        places, spans = [np.zeros(0, np.int64)], [np.zeros((0, 2), np.int64)]
        tokens_before = spans_before = 0
        for number, group in enumerate(_in_groups(rows)):
            batch = self._featurizer.batch(group or rows[:1], contextual)
            arrays |= {f"{name}_{number}": value for name, value in batch.inputs.items()}
            width = int(batch.inputs["lengths"].max())
            for index, row in enumerate(group):
                owned = np.arange(len(row.tokens))[row.owned_tokens]
                token_places[row.offset + owned] = tokens_before + index * width + owned
            if self._settings.finds_mentions and group:
                of_row, of_span = np.nonzero(batch.candidates)
                offsets = np.array([row.offset for row in group])
                places.append(spans_before + np.flatnonzero(batch.candidates))
                spans.append(batch.inputs["spans"][of_span] + offsets[of_row, None])
            tokens_before += len(batch.rows) * width
            spans_before += batch.candidates.size
        candidates = np.concatenate(spans, dtype=np.int32)
        order = np.lexsort(candidates.T[::-1])
        arrays["token_places"] = token_places
        arrays["candidate_places"] = np.concatenate(places, dtype=np.int32)[order]
        return arrays, candidates[order]


def doubtful(document: Document, settings: EndToEndSettings) -> list[bool]:
    """For each mention, whether a singleton filter applies to it."""
    tokens, firsts = document.tokens, set(document.sentence_starts)
    lists = lists_of(settings.language)
    heads = guess_heads(lists, tokens, [mention.span for mention in document.mentions]).tolist()
    return [
        1 - (m.singleton_probability or 0) < settings.likely_singleton_below
        and (settings.filter_names or not lists.is_name(tokens[head], head == m.start in firsts))
        for m, head in zip(document.mentions, heads, strict=True)
    ]


def _in_groups(rows: list[Row]) -> list[list[Row]]:
    """Cut where the padding is least."""
    rows = sorted(rows, key=lambda row: len(row.tokens))
    cuts = [n for n in range(1, len(rows)) if len(rows[n].tokens) > len(rows[n - 1].tokens)]
    cuts += [len(rows)] * (GROUPS - 1 - len(cuts))

    def cost(inner: tuple[int, ...]) -> int:
        return sum((b - a) * len(rows[b - 1].tokens) for a, b in pairwise([0, *inner, len(rows)]))

    best = min(combinations(cuts, GROUPS - 1), key=cost)
    return [rows[a:b] for a, b in pairwise([0, *best, len(rows)])]


def _word_facts(
    tokens: list[str], spans: NDArray[np.int32], possessive_heads: bool, lists: WordLists
) -> NDArray[np.int64]:
    """Words are known by checksums, which hold across passages and add up over a span."""
    starts, ends = spans.T
    stems = _checksums([lists.stem(token) for token in tokens])
    counted = np.array([token.lower() not in lists.articles for token in tokens])
    sums = np.concatenate([[0], np.cumsum(stems * counted)])
    wordings = sums[ends + 1] - sums[starts]
    facts = np.zeros((len(spans), FACTS), np.int64)
    facts[:, WORDING] = np.where(wordings > 0, wordings, stems[starts])
    facts[:, HEAD] = stems[guess_heads(lists, tokens, spans, possessive_heads)]
    pronouns = np.array([lists.is_pronoun([token]) for token in tokens])
    facts[:, PRONOUN] = pronouns[starts] & (starts == ends)
    return facts


def _checksums(words: Sequence[str]) -> NDArray[np.int64]:
    return np.array([zlib.crc32(word.encode()) for word in words], np.int64)


class PassageBatches:
    """One document per step, cut to a random run of its sentences, as Lee et al. have it."""

    def __init__(
        self,
        documents: Sequence[Document],
        settings: EndToEndSettings,
        featurizer: PassageFeaturizer,
        contextual: ContextualVectors | None,
    ) -> None:
        """The documents' `mentions` are the given ones, and their `clusters` the gold ones."""
        self._settings, self._featurizer, self._contextual = settings, featurizer, contextual
        self._passages = [Passages(document, settings.passage_words) for document in documents]
        self._chains = [_numbered_chains(document) for document in documents]
        self._worded = [index for index, d in enumerate(documents) if d.token_count]
        self.per_epoch = len(self._worded)

    def starting_at(self, step: int) -> Iterator[Arrays]:
        """Yield inputs with `targets`: each candidate's chain, counted from 1, or 0."""
        return prefetched(self._arrays, from_step(self._epoch, self.per_epoch, step))

    def _epoch(self, number: int) -> list[tuple[int, int]]:
        rng = np.random.default_rng([self._settings.seed, number])
        most = self._settings.max_training_sentences
        return [
            (index, int(rng.integers(max(0, len(self._passages[index].pieces) - most) + 1)))
            for index in rng.permutation(self._worded).tolist()
        ]

    def _arrays(self, cut: tuple[int, int]) -> Arrays:
        index, first = cut
        passage = self._passages[index].starting_at(first, self._settings.max_training_sentences)
        arrays = self._featurizer.arrays(passage, passage.view_of(self._contextual, index))
        keys, numbers = self._chains[index]
        wanted = _keys(arrays["facts"][:, [START, END]])
        places = np.searchsorted(keys, wanted)
        return arrays | {"targets": np.where(keys[places] == wanted, numbers[places], 0)}


def _keys(spans: Any) -> NDArray[np.int64]:
    return np.asarray(np.array(spans, np.int64).reshape(-1, 2) @ [1 << 32, 1])


def _numbered_chains(document: Document) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The linked spans' sorted keys and their chains, ending in one that is beyond all spans."""
    number_of = {span: n for n, chain in enumerate(document.chains, 1) for span in chain}
    number_of[document.token_count, 0] = 0
    spans = sorted(number_of)
    return _keys(spans), np.array([number_of[span] for span in spans], np.int32)
