"""Runs the requests that arrive together through the model together."""

import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from threading import Condition, Thread

from tfmd.document import Document
from tfmd.errors import LimitError
from tfmd.integrations.server.refusals import Refusal, overloaded
from tfmd.pipeline.detector import Input

MAX_TEXTS = 50_000
WAITING_REQUESTS = 4
"""As much text may wait as so many of the largest requests hold."""
_WORKERS = 2  # one splits text and picks mentions while the other's batches use the cores
_SHARED_CHARACTERS = 50_000  # a larger request fills its own batches
_QUIET_SECONDS, _LONGEST_WAIT = 0.003, 0.02
_SECONDS_TO_END = 1  # for each worker; the linker cannot be stopped within a book

Check = Callable[[], None]
"""Raises an exception once nobody waits for the work."""
Pipe = Callable[[Sequence[Input], Check], list[Document]]


@dataclass(eq=False)
class _Job:
    kind: Hashable
    pipe: Pipe
    texts: Sequence[Input]
    characters: int
    outcome: Future[list[Document]] = field(default_factory=Future)
    """It never counts as running, so that it can be cancelled at any time."""

    @property
    def is_large(self) -> bool:
        return self.characters > _SHARED_CHARACTERS


class _Unwanted(Exception):
    pass


class Batcher:
    def __init__(self, max_characters: int) -> None:
        self._max_characters = max_characters
        self._changed = Condition()
        self._waiting: list[_Job] = []
        self._running: list[_Job] = []
        self._is_gathering = self._is_closed = False
        self._workers = [Thread(target=self._work, daemon=True) for _ in range(_WORKERS)]
        for worker in self._workers:
            worker.start()

    def submit(self, kind: Hashable, pipe: Pipe, texts: Sequence[Input]) -> Future[list[Document]]:
        """Texts of one `kind` may go through any one of their pipes."""
        job = _Job(kind, pipe, texts, self._size(texts))
        with self._changed:
            if self._is_closed:
                raise _stopping()
            self._waiting = [other for other in self._waiting if not other.outcome.done()]
            held = sum(other.characters for other in self._waiting + self._running)
            if held + job.characters > WAITING_REQUESTS * self._max_characters:
                raise overloaded(f"{held:,} characters are waiting")
            self._waiting.append(job)
            self._changed.notify_all()
        return job.outcome

    def give_up(self) -> None:
        """Refuse what is not yet done, and all that is to come."""
        with self._changed:
            unfinished, self._waiting, self._is_closed = self._waiting + self._running, [], True
            self._changed.notify_all()
        _deliver({job: _stopping() for job in unfinished})

    def close(self) -> None:
        self.give_up()
        for worker in self._workers:
            worker.join(_SECONDS_TO_END)

    def _size(self, texts: Sequence[Input]) -> int:
        if len(texts) > MAX_TEXTS:
            raise LimitError(
                f"the request has {len(texts):,} texts, and the limit is {MAX_TEXTS:,}; send "
                "fewer at a time"
            )
        if (size := sum(map(characters_of, texts))) > self._max_characters:
            raise LimitError(
                f"the request has {size:,} characters, and the limit is {self._max_characters:,}; "
                "send less at a time, or start the server with a higher --max-characters"
            )
        return size

    def _work(self) -> None:
        while jobs := self._take():
            outcomes = _outcomes(jobs)
            with self._changed:  # first, so that a client with its answer finds room
                self._running = [job for job in self._running if job not in jobs]
                self._changed.notify_all()
            _deliver(outcomes)
            del jobs, outcomes  # or a novel would stay in memory until the next request

    def _take(self) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._next() or self._is_closed)
            if not (first := self._next()):
                return []
            jobs, size = [first], first.characters
            if not first.is_large:
                self._gather()
                for job in self._waiting:
                    fits = size + job.characters <= _SHARED_CHARACTERS
                    if job is not first and job.kind == first.kind and fits:
                        jobs.append(job)
                        size += job.characters
            self._waiting = [job for job in self._waiting if job not in jobs]
            self._running += jobs
            self._changed.notify_all()
            return jobs

    def _next(self) -> _Job | None:
        """Large requests go one at a time, so that a worker is left for the small ones."""
        runs_large = any(job.is_large for job in self._running)
        ready = (job for job in self._waiting if not (job.is_large and runs_large))
        return None if self._is_gathering else next(ready, None)

    def _gather(self) -> None:
        """Clients that were answered together come back within moments of each other."""
        self._is_gathering, end = True, time.monotonic() + _LONGEST_WAIT
        while self._changed.wait(_QUIET_SECONDS) and time.monotonic() < end:
            pass
        self._is_gathering = False


_Outcomes = dict[_Job, list[Document] | Exception]


def _outcomes(jobs: list[_Job]) -> _Outcomes:
    """After a failure each job runs alone, so that only its own text can fail it."""
    if not (jobs := [job for job in jobs if not job.outcome.done()]):
        return {}

    def check() -> None:
        if all(job.outcome.done() for job in jobs):
            raise _Unwanted

    try:
        found = iter(jobs[0].pipe([text for job in jobs for text in job.texts], check))
    except Exception as error:
        if len(jobs) == 1:
            return {jobs[0]: error}
        return {job: found for alone in jobs for job, found in _outcomes([alone]).items()}
    return {job: _renamed(list(islice(found, len(job.texts)))) for job in jobs}


def _deliver(outcomes: _Outcomes) -> None:
    for job, outcome in outcomes.items():
        with suppress(InvalidStateError):  # its client has gone, or was refused
            if isinstance(outcome, Exception):
                job.outcome.set_exception(outcome)
            else:
                job.outcome.set_result(outcome)


def _stopping() -> Refusal:
    return Refusal(503, "the server is stopping; send the request again when it is back")


def _renamed(documents: list[Document]) -> list[Document]:
    """As if they had been piped alone."""
    return [replace(d, doc_key=f"text_{n}" if n else "text") for n, d in enumerate(documents)]


def characters_of(text: Input) -> int:
    """An empty token or sentence is work too, so each counts with its separator."""
    if isinstance(text, str):
        return len(text)
    if isinstance(text, Document):
        return len(text.text or "")
    return sum(sum(map(len, sentence)) + (len(sentence) or 1) for sentence in text)
