"""One open model, from which each set of options gets its pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock, Semaphore
from typing import Any

from tfmd.detection.decoding import Selection
from tfmd.detection.predict import MentionFinder
from tfmd.detection.stages.keep_types import KeepTypes
from tfmd.detection.stages.later_stage import LaterStage
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.integrations.server.batcher import Check, characters_of
from tfmd.integrations.server.settings import ModelSettings, Options
from tfmd.integrations.server.type_names import TypeNames
from tfmd.io.storage import value_digest
from tfmd.linker.predict import Linker
from tfmd.pipeline.correcting import Correct, as_corrections
from tfmd.pipeline.detector import Detector, Input
from tfmd.pipeline.loading import load
from tfmd.runtime.scoring import Runner
from tfmd.settings.tasks import MENTIONS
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
        self.stored = self._loaded(self.options.model_copy(update=_FREE_TO_CHANGE))[0].model
        detector = self._pipeline(self.options)
        detector("Ada ran.")  # what is wrong with the model is then no request's fault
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

    def find(
        self,
        options: Options,
        texts: Sequence[Input],
        check: Check = lambda: None,
        unsure_down_to: float | None = None,
    ) -> list[Document]:
        """`check` is called before each batch. `unsure_down_to` is that of `load`."""
        pipeline = self._pipeline(options, sum(map(characters_of, texts)), check, unsure_down_to)
        return list(pipeline.pipe(texts, lambda _: check()))

    def threshold(self, options: Options) -> float:
        """It is 0 where a ratio or a resolver selects."""
        return self._selection(options).threshold if self.stored.task == MENTIONS else 0.0

    def _selection(self, options: Options) -> Selection:
        chosen = options.mode, options.ratio, options.threshold
        if chosen != (None, None, None) and self.stored.task != MENTIONS:
            raise TfmdError(
                "the model is a resolver, which selects its mentions as it was trained to; leave "
                "out the mode, ratio and threshold"
            )
        return Selection.choose(self.stored.description.settings, *chosen)

    def _pipeline(
        self,
        options: Options,
        characters: int = 0,
        check: Check = lambda: None,
        unsure_down_to: float | None = None,
    ) -> Detector:
        with self._lock:
            first, *later = self._loaded(options.model_copy(update=_FREE_TO_CHANGE))
        selection = wider = self._selection(options)
        if isinstance(first, MentionFinder):
            if unsure_down_to is not None:
                wider = replace(selection, threshold=min(unsure_down_to, selection.threshold))
                later = [_counting_from(selection.threshold, stage) for stage in later]
            runner = _fitted_runner(first, characters)
            runner = replace(runner, score=replace(runner.score, check=check))
            first = MentionFinder(first.model, wider, runner)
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
            score = _TakingTurns(first.runner.score, Semaphore(first.runner.pace.batches_at_once))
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


def _counting_from(score: float, stage: Any) -> Any:
    return stage.counting_from(score) if isinstance(stage, LaterStage | Correct) else stage


@dataclass(frozen=True)
class _TakingTurns:
    """Several pipes at once then use no more threads and interpreters than one does."""

    score: Any
    turn: Semaphore
    check: Check = lambda: None

    def __call__(self, inputs: Any) -> Any:
        with self.turn:
            self.check()
            return self.score(inputs)

    def outputs(self, inputs: Any) -> Any:
        with self.turn:
            self.check()
            return self.score.outputs(inputs)
