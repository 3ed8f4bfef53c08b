"""Links as targets, whether they come from a teacher or from a corpus's chains."""

import numpy as np
from numpy.typing import NDArray

from tfmd.document import Document

TaughtLinks = NDArray[np.int64]
"""`[entries, 5]`: a mention's first and last token, its entity, an entity that it may mean, and the
percentage for that. Entities count from 1, and to mean 0 is to start a new one."""
NO_LINKS: TaughtLinks = np.zeros((0, 5), np.int64)
MOST_CHOICES = 3
"""Entries for one mention."""


def gold_links(document: Document) -> TaughtLinks:
    """A mention that is in no cluster is an entity of its own."""
    entity_of = {m.span: n for n, m in enumerate(document.mentions, 1 + len(document.clusters))}
    entity_of |= {span: n for n, cluster in enumerate(document.clusters, 1) for span in cluster}
    entries = [(*span, entity, entity, 100) for span, entity in sorted(entity_of.items())]
    return np.array(entries, np.int64).reshape(-1, 5)


def links_within(links: TaughtLinks, first: int, stop: int) -> TaughtLinks:
    """Those of the tokens from `first` to before `stop`, counted from `first`."""
    kept = links[(links[:, 0] >= first) & (links[:, 1] < stop)]
    kept[:, :2] -= first
    return kept
