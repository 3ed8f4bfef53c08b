"""One open model, from which each set of options gets its pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from threading import Lock, Semaphore
from typing import Any

from tfmd.detection.decoding import Selection
from tfmd.detection.predict import MentionFinder
from tfmd.detection.stages.keep_types import KeepTypes
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.integrations.server.batcher import characters_of
from tfmd.integrations.server.settings import ModelSettings, Options
from tfmd.integrations.server.type_names import TypeNames
from tfmd.io.storage import value_digest
from tfmd.linker.predict import Linker
from tfmd.pipeline.correcting import as_corrections
from tfmd.pipeline.detector import Detector, Input
from tfmd.pipeline.loading import load
from tfmd.runtime.scoring import Runner
from tfmd.singletons.predict import DropSingletons

_KEPT_PIPELINES = 32
_CHARACTERS_PER_BATCH_WORD, _LEAST_BATCH_WORDS = 20, 64
_OF_OPTIONS = (DropSingletons, KeepTypes)
_FREE_TO_CHANGE = {"mode": None, "ratio": None, "threshold": None, "lines": False}


class ServedModel:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings, self.options = settings, settings.options
        self._lock, self._loaded = Lock(), lru_cache(_KEPT_PIPELINES)(self._load)
        self._corrections = as_corrections(settings.corrections)
        self._with_weights: dict[type, Any] = {}
        detector = self._pipeline(self.options)
        detector("Ada ran.")  # what is wrong with the model is then no request's fault
        self.stored = detector.stages[0].model
        self.language = detector.language
        self.labels: list[str] = detector.description.labels
        keeping = [stage for stage in detector.stages if isinstance(stage, KeepTypes)]
        self.wanted_types = sorted(keeping[0].types) if keeping else None
        self.type_names = TypeNames.checked(settings.renames, self.labels)
        chosen = settings.model_dump(exclude={"model", "threads"})
        chosen["corrections"] = self._corrections and self._corrections.text
        decisive = chosen, self.stored.identity.digest
        self.version = f"{self.stored.name}-{value_digest(decisive)[:6]}"
        """It changes with the suggestions, so that Label Studio asks for them again."""

    def find(self, options: Options, texts: Sequence[Input]) -> list[Document]:
        return list(self._pipeline(options, sum(map(characters_of, texts))).pipe(texts))

    def _pipeline(self, options: Options, characters: int = 0) -> Detector:
        with self._lock:
            first, *later = self._loaded(options.model_copy(update=_FREE_TO_CHANGE))
        chosen = options.mode, options.ratio, options.threshold
        if chosen != (None, None, None) and not isinstance(first, MentionFinder):
            raise TfmdError(
                "the model is a resolver, which selects its mentions as it was trained to; leave "
                "out the mode, ratio and threshold"
            )
        selection = Selection.choose(first.model.description.settings, *chosen)
        if isinstance(first, MentionFinder):
            first = MentionFinder(first.model, selection, _fitted_runner(first, characters))
        return Detector([first, *later], selection, options.lines)

    def _load(self, options: Options) -> list[Any]:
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
            narrator=options.narrator if options.chains or not self.options.narrator else None,
            speaker_model=named.speaker_model if options.chains else None,
            corrections=self._corrections if options.chains else None,
        )
        first, *later = detector.stages
        if isinstance(first, MentionFinder):
            score = _TakingTurns(first.runner.score, first.runner.pace.batches_at_once)
            first = MentionFinder(first.model, first.selection, replace(first.runner, score=score))
        kept = self._with_weights.setdefault
        stages = [s if isinstance(s, _OF_OPTIONS) else kept(type(s), s) for s in (first, *later)]
        return [s.told_by(options.narrator) if isinstance(s, Linker) else s for s in stages]


def _fitted_runner(finder: MentionFinder, characters: int) -> Runner:
    """A few sentences differ so in length that batches of the usual size are a fifth padding."""
    runner, words = finder.runner, max(_LEAST_BATCH_WORDS, characters // _CHARACTERS_PER_BATCH_WORD)
    if finder.model.runtime != "litert" or words >= runner.pace.batch_words:
        return runner
    return replace(runner, pace=replace(runner.pace, batch_words=words))


class _TakingTurns:
    """Several pipes at once then use no more threads and interpreters than one does."""

    def __init__(self, score: Any, at_once: int) -> None:
        self._score, self._turn = score, Semaphore(at_once)

    def __call__(self, inputs: Any) -> Any:
        with self._turn:
            return self._score(inputs)

    def outputs(self, inputs: Any) -> Any:
        with self._turn:
            return self._score.outputs(inputs)
