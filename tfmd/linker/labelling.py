"""A linker as a teacher: for each mention, the entities that it may mean."""

from collections.abc import Iterator

import numpy as np

from tfmd.detection.decoding import Selection
from tfmd.detection.links.taught import MOST_CHOICES, TaughtLinks
from tfmd.detection.predict import MentionFinder
from tfmd.document import Document
from tfmd.linker.scenes import SceneReader, find_linker
from tfmd.linker.voices.scene import Scene
from tfmd.runtime.scoring import Runner
from tfmd.runtime.stored import StoredModel

_LEAST_PROBABILITY = 0.04


class LinkTeacher:
    def __init__(self, detector: StoredModel) -> None:
        self._detector, self._reader = detector, SceneReader(find_linker(None, detector))
        self.identity = self._reader.model.identity

    def __call__(self, runner: Runner, documents: list[Document]) -> Iterator[TaughtLinks]:
        selection = Selection.choose(self._detector.description.settings, "high_f1")
        finder = MentionFinder(self._detector, selection, runner)
        scenes = self._reader.scenes(finder.lead(documents, [self._reader], None))
        return (links_of(scene) for _, scene in scenes)


def links_of(scene: Scene) -> TaughtLinks:
    """An entity has the probability of all its mentions that are candidates."""
    links, entity, entries = scene.links, scene.entity + 1, []
    for row, span in enumerate(scene.table.spans.tolist()):
        held = np.bincount(entity[links.antecedents[row]], links.probabilities[row])
        held[0] = 1 - held.sum()
        choices = np.argsort(-held, kind="stable")[:MOST_CHOICES]
        choices = choices[held[choices] >= min(_LEAST_PROBABILITY, held.max())]
        # Rounding the running sum keeps the total.
        percents = np.diff(np.rint(100 * held[choices].cumsum() / held[choices].sum()), prepend=0)
        entries += [(*span, entity[row], *pair) for pair in zip(choices, percents, strict=True)]
    return np.array(sorted(entries), np.int64).reshape(-1, 5)
