"""What all routes share: the model of the moment, the batcher and the learner."""

import asyncio
import logging
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from starlette.requests import Request

from tfmd.document import Document
from tfmd.integrations.server.batcher import Batcher
from tfmd.integrations.server.learning.learner import Learner
from tfmd.integrations.server.refusals import Refusal
from tfmd.integrations.server.served_model import ServedModel
from tfmd.integrations.server.settings import Options, ServerSettings
from tfmd.integrations.server.type_names import Labels
from tfmd.pipeline.detector import Input

log = logging.getLogger(__name__)

_REMEMBERED_NOTICES, _LONGEST_NOTICE = 1000, 1000


class Service:
    def __init__(self, settings: ServerSettings) -> None:
        self.learner = Learner(settings.served, settings.learning) if settings.learning else None
        self._source = self.learner or ServedModel(settings.served)
        self.max_characters = settings.max_characters
        self._batcher = Batcher(settings.max_characters)
        self._warn_once = lru_cache(_REMEMBERED_NOTICES)(lambda text: log.warning("%s", text))

    @property
    def model(self) -> ServedModel:
        """A request reads it once, since learning may put another in its place."""
        return self._source.model if isinstance(self._source, Learner) else self._source

    async def find(
        self,
        client: Request,
        model: ServedModel,
        texts: Sequence[Input],
        asked: Options | None = None,
        unsure_down_to: float | None = None,
    ) -> list[Document]:
        """The work is dropped if the client goes."""
        options = model.options.changed_by(asked) if asked else model.options
        pipe = partial(model.find, options, unsure_down_to=unsure_down_to)
        kind = model, options, unsure_down_to
        found = asyncio.wrap_future(self._batcher.submit(kind, pipe, texts))
        gone = asyncio.ensure_future(client.receive())  # after the body, only that can come
        either: list[asyncio.Future[Any]] = [found, gone]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            found.cancel()
            gone.cancel()
        if found.cancelled():
            raise Refusal(499, "the client has gone")
        return found.result()

    def notice(self, message: str) -> None:
        """The tools ask again and again, so each thing is said once."""
        self._warn_once(message[:_LONGEST_NOTICE])

    def note_lacking(self, project: str, model: ServedModel, labels: Labels) -> None:
        if lacking := model.type_names.notice(labels, model.wanted_types):
            self.notice(f"{project} {lacking}")

    def note_not_learning(self, tool: str) -> None:
        self.notice(
            f"{tool} sends corrections, which are not kept; --learn FOLDER learns from them"
        )

    def give_up(self) -> None:
        self._batcher.give_up()

    def close(self) -> None:
        if self.learner:
            self.learner.close()
        self._batcher.close()
