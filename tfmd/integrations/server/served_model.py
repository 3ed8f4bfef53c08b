"""One open model, from which each set of options gets its pipeline."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import Any

from tfmd.api import Detector, Input, load
from tfmd.detection.decoding import Selection
from tfmd.detection.keep_types import KeepTypes
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.integrations.server import sharing
from tfmd.integrations.server.batcher import characters_of
from tfmd.integrations.server.settings import ModelSettings, Options
from tfmd.integrations.server.type_names import TypeNames
from tfmd.singletons.predict import DropSingletons
from tfmd.storage import value_digest
from tfmd.tasks import MENTIONS

_KEPT_PIPELINES = 32
_OF_OPTIONS = (DropSingletons, KeepTypes)
_FREE_TO_CHANGE = {"mode": None, "ratio": None, "threshold": None, "lines": False}


class ServedModel:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings, self.options = settings, settings.options
        self._lock, self._loaded = Lock(), lru_cache(_KEPT_PIPELINES)(self._load)
        self._with_weights: dict[type, Any] = {}
        detector = self._pipeline(self.options)
        detector("Ada ran.")  # what is wrong with the model is then no request's fault
        self.stored = detector.stages[0].model
        self.language = detector.language
        self.labels: list[str] = detector.description.labels
        keeping = [stage for stage in detector.stages if isinstance(stage, KeepTypes)]
        self.wanted_types = sorted(keeping[0].types) if keeping else None
        self.type_names = TypeNames.checked(settings.renames, self.labels)
        decisive = settings.model_dump(exclude={"model", "threads"}), self.stored.identity.digest
        self.version = f"{self.stored.name}-{value_digest(decisive)[:6]}"
        """It changes with the suggestions, so that Label Studio asks for them again."""

    def find(self, options: Options, texts: Sequence[Input]) -> list[Document]:
        detector = self._pipeline(options)
        sharing.fit_batches(detector.stages[0], sum(map(characters_of, texts)))
        return list(detector.pipe(texts))

    def _pipeline(self, options: Options) -> Detector:
        with self._lock:
            detector = copy.copy(self._loaded(options.model_copy(update=_FREE_TO_CHANGE)))
        detector.stages = [sharing.twin(detector.stages[0]), *detector.stages[1:]]
        detector.lines = options.lines
        chosen = options.mode, options.ratio, options.threshold
        if chosen == (None, None, None):
            return detector
        settings = detector.description.settings
        if settings.task != MENTIONS:
            raise TfmdError(
                "the model is a resolver, which selects its mentions as it was trained to; leave "
                "out the mode, ratio and threshold"
            )
        detector.selection = Selection.choose(settings, *chosen)
        return detector

    def _load(self, options: Options) -> Detector:
        """`load` knows which stages the options take. Those with weights are kept only once."""
        named = self.settings
        flags = options.singletons or options.drop_singletons is not None
        detector = load(
            named.model,
            embedder=named.embedder,
            word_vectors=named.word_vectors,
            threads=named.threads,
            singletons=flags and (named.singleton_model or True),
            drop_singletons=options.drop_singletons,
            types=options.types,
            chains=options.chains and (named.linker or True),
        )
        if not self._with_weights:
            sharing.take_turns(detector.stages[0])
        detector.stages = [
            stage
            if isinstance(stage, _OF_OPTIONS)
            else self._with_weights.setdefault(type(stage), stage)
            for stage in detector.stages
        ]
        return detector
