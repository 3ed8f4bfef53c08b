"""The earlier mentions that each mention is compared with."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache
from itertools import islice

import numpy as np

from tfmd.document.mention import KINDS, NAME
from tfmd.linker.links.table import QUOTED, MentionTable
from tfmd.linker.settings import LinkerSettings
from tfmd.linker.tokens import Integers

_REACH = 2500  # tokens; no training document is longer, so only names are linked from further away
_PER_WORD = 5


def find_candidates(table: MentionTable, settings: LinkerSettings) -> Integers:
    """`[mentions, candidates]`, the nearest first, and then -1.

    They are the mentions just before it, and of those further back that share a word with it, the
    latest of each wording.
    """
    near, most = settings.near_candidates, settings.far_candidates
    candidates = np.full((len(table), near + most), -1, np.int32)
    for step in range(1, min(near + 1, len(table))):
        candidates[step:, step - 1] = np.arange(len(table) - step)
    starts, wordings, keys = table.spans[:, 0].tolist(), table.wording.tolist(), _keys(table)
    is_name = (table.kind == KINDS.index(NAME)).tolist()
    latest: dict[Hashable, dict[int, int]] = defaultdict(dict)
    latest_names: dict[Hashable, dict[int, int]] = defaultdict(dict)
    for index in range(near + 1, len(table)):
        left = index - near - 1
        for key in keys[left]:
            for memory in (latest, latest_names)[: 1 + is_name[left]]:
                memory[key].pop(wordings[left], None)
                memory[key][wordings[left]] = left
        found, limit = [], starts[index] - _REACH
        for key in keys[index]:
            if is_name[index] and wordings[index] in latest_names.get(key, ()):
                found.append(latest_names[key][wordings[index]])
            recent = islice(reversed(latest.get(key, {}).values()), _PER_WORD)
            found += [other for other in recent if starts[other] >= limit]
            if is_name[index]:
                found += islice(reversed(latest_names.get(key, {}).values()), _PER_WORD)
        if found:
            far = sorted(islice(dict.fromkeys(found), most), reverse=True)
            candidates[index, near : near + len(far)] = far
    return candidates


def _keys(table: MentionTable) -> list[tuple[Hashable, ...]]:
    """A pronoun looks for its like, as the same speaker or the narrator used it."""
    voices = zip(table.pronoun.tolist(), table.speaker.tolist(), table.role == QUOTED, strict=True)
    words = np.column_stack([table.content[:, :4], table.initials])
    shared = cache(lambda *keys: keys)  # a book repeats most of them
    return [
        shared(voice) if voice[0] else shared(*filter(None, own.tolist()))
        for voice, own in zip(voices, words, strict=True)
    ]
