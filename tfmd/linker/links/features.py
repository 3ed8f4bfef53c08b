"""What the linking network reads about mentions and their candidates.

Stored linkers depend on the order and the numbers of these codes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.features.shapes import SHAPES
from tfmd.linker.links.table import FIRST_IN_LEAD, FIRST_IN_TAG, QUOTED, ROLES, MentionTable
from tfmd.linker.tokens import Integers, offsets_of
from tfmd.models.folder import Arrays

_WIDTHS = (2, 3, 4, 5, 7, 10, 16)
_REPEATS = (2, 3, 4, 6, 10, 20)
_SCORES = (0.6, 0.75, 0.9, 0.97)
_STEPS = (2, 3, 4, 5, 7, 10, 14, 20, 30, 45, 70, 150, 300)
_SENTENCES = (0, 1, 2, 3, 4, 6, 10, 20)
_GAPS = (1, 2, 3, 4, 7, 12, 20, 35, 60)
_RANKS = (1, 2, 3, 5, 9)
_GENDERS = (-60, -30, 30, 60)  # in the lexicon's steps
_TURNS = 5
PAIR_CODE_SIZES = {
    "steps": len(_STEPS) + 1,
    "sentences": len(_SENTENCES) + 1,
    "gap": len(_GAPS) + 1,
    "nesting": 5,
    "wording": 7,
    "heads": 5,
    "overlap": 10,
    "titles": 3,
    "genders": (len(_GENDERS) + 1) ** 2,
    "speech": 2 * 4 * _TURNS,
    "voice": 4 * 4,
    "label": len(_RANKS) + 3,
    "same_head": len(_RANKS) + 2,
    "same_pronoun": len(_RANKS) + 2,
}
_PAIR_OFFSETS = offsets_of(list(PAIR_CODE_SIZES.values()))
Rows = NDArray[Any]


def mention_code_sizes(words: int) -> list[int]:
    buckets = [len(edges) + 1 for edges in (_WIDTHS, _REPEATS, _SCORES)]
    return [*buckets, 3, 8, len(ROLES), 4, 6, SHAPES, *[words + 1] * 4]


def link_inputs(
    table: MentionTable, rows: Rows, candidates: Integers, words: int, blind: bool = False
) -> Arrays:
    """For the mentions `rows`. `anaphors` and `candidates` count within the mentions that are read.

    `blind` hides speakers and types, which a user's input may lack.
    """
    real = candidates >= 0
    others = np.where(real, candidates, rows[:, None])
    read, places = np.unique(np.column_stack([rows, others]), return_inverse=True)
    places = places.reshape(len(rows), -1).astype(np.int32)
    spans, tokens = table.spans[read], table.tokens
    parts = [tokens.at(table.head[read]), tokens.means(spans), *tokens.at(spans.T)]
    return {
        "vectors": np.concatenate(parts, axis=1, dtype=np.float32),  # [read, 4 * size]
        "codes": _mention_codes(table, read, words),  # [read, codes]
        "anaphors": places[:, 0],  # [rows]
        "candidates": places[:, 1:],  # [rows, candidates]
        "real": real,
        "pair_codes": _pair_codes(table, rows[:, None], others, blind),  # [rows, candidates, codes]
    }


def _bucket(values: Any, edges: Sequence[float]) -> Rows:
    return np.searchsorted(edges, values, "right")


def _whole_bucket(values: Rows, edges: Sequence[int]) -> Rows:
    """The same by a table, which is faster for millions of whole numbers."""
    lookup = _bucket(np.arange(edges[0] - 1, edges[-1] + 1), edges).astype(np.int32)
    return lookup.take(values - (edges[0] - 1), mode="clip")


def _mention_codes(table: MentionTable, read: Rows, words: int) -> Integers:
    (starts, ends), heads, tokens = table.spans[read].T, table.head[read], table.tokens
    scores = [table.mentions[index].score or 1.0 for index in read.tolist()]
    columns = [
        _bucket(ends - starts + 1, _WIDTHS),
        _bucket(table.repeats[read], _REPEATS),
        _bucket(scores, _SCORES),
        table.kind[read],
        table.pronoun[read],
        table.role[read],
        np.minimum(table.depth[read], 3),
        np.minimum(table.rank_in_sentence[read], 5),
        tokens.shapes[heads],
        *(tokens.words.take(at, mode="clip") for at in (heads, starts, starts - 1, ends + 1)),
    ]
    return (np.stack(columns, axis=1) + offsets_of(mention_code_sizes(words))).astype(np.int32)


def _pair_codes(table: MentionTable, own: Rows, other: Rows, blind: bool) -> Integers:
    def same(column: Integers) -> Rows:
        return (column[own] == column[other]) & (column[own] > 0)

    def compared(column: Integers) -> Rows:
        """0 if either is unknown, 1 if they differ, and 2 if they are the same."""
        return ((column[own] > 0) & (column[other] > 0)) * (1 + same(column))

    def ranked(alike: Rows) -> Rows:
        """0, or from 1 by how many nearer candidates are alike too."""
        return alike * (1 + _whole_bucket(np.cumsum(alike, axis=1) - 1, _RANKS))

    starts, ends = table.spans.T
    start, end, other_start, other_end = starts[own], ends[own], starts[other], ends[other]
    is_inside = (other_start <= start) & (end <= other_end)
    edges = [is_inside & (start == other_start), is_inside & (end == other_end), is_inside]
    same_head, same_wording = same(table.stem), same(table.wording)
    is_pronoun = table.pronoun[own] > 0
    stem, initials = table.stem, table.initials
    abbreviates = (stem[own] == initials[other]) | (initials[own] == stem[other])
    wordings = [same(table.exact), same_wording, same_head]
    heads, overlap = _shared_words(table, own, other)
    role, turns = table.role[other], np.abs(table.turn[own] - table.turn[other])
    is_quoted = table.role[own] == QUOTED
    place = (role == QUOTED) + 2 * (role == FIRST_IN_TAG) + 3 * (role == FIRST_IN_LEAD)
    speakers = compared(table.speaker) * (not blind)
    both_quoted = is_quoted & (role == QUOTED)
    voices = np.select([speakers > 0, both_quoted & (turns % 2 == 1)], [speakers, 3], 0)
    labels = compared(table.label) * (not blind)
    genders = [_whole_bucket(table.gender[rows], _GENDERS) for rows in (own, other)]
    codes = {
        "steps": _whole_bucket(own - other, _STEPS),
        "sentences": _whole_bucket(table.sentence[own] - table.sentence[other], _SENTENCES),
        "gap": _whole_bucket(start - other_end, _GAPS),
        "nesting": np.select([*edges, other_start > start], [1, 2, 3, 4], 0),
        "wording": np.select(wordings, [1, 2, 3], 0) + 3 * (is_pronoun & same_head),
        "heads": np.where(abbreviates, 4, heads),
        "overlap": overlap,
        "titles": compared(table.title),
        "genders": genders[0] * (len(_GENDERS) + 1) + genders[1],
        "speech": (is_quoted * 4 + place) * _TURNS + np.minimum(turns, _TURNS - 1),
        "voice": voices * 4 + np.where(is_pronoun, 1 + compared(table.pronoun), 0),
        "label": (labels > 0) + ranked(labels == 2),
        "same_head": ranked(same_head),
        "same_pronoun": ranked(is_pronoun & (table.pronoun[other] > 0)),
    }
    return np.stack([codes[name] for name in PAIR_CODE_SIZES], 2, dtype=np.int32) + _PAIR_OFFSETS


def _shared_words(table: MentionTable, own: Rows, other: Rows) -> tuple[Rows, Rows]:
    """Whose head the other holds; and if they share a word, how many more each has."""
    heads, overlap = (np.zeros(other.shape, np.int32) for _ in range(2))
    may_share = np.nonzero(table.signature[own] & table.signature[other])
    ours, theirs = table.content[own[may_share[0], 0]], table.content[other[may_share]]
    equal = (ours[:, :, None] == theirs[:, None, :]) & (ours[:, :, None] > 0)
    shared = equal.sum(axis=(1, 2))
    more = [np.minimum((words > 0).sum(axis=1) - shared, 2) for words in (ours, theirs)]
    heads[may_share] = equal[:, 0].any(axis=1) + 2 * equal[:, :, 0].any(axis=1)
    overlap[may_share] = (shared > 0) * (1 + 3 * more[0] + more[1])
    return heads, overlap
