"""The routes for programs."""

import io

from fastapi import APIRouter, Request
from fastapi.responses import Response
from starlette.concurrency import run_in_threadpool

from tfmd.document import Document
from tfmd.formats import jsonlines
from tfmd.formats.sink import Sink
from tfmd.integrations.server.messages import MentionsReply, MentionsRequest, ModelReply
from tfmd.integrations.server.service import Service

_FEW_TOKENS = 2000  # are written sooner than another thread is woken


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Mentions"])

    @router.post("/v1/mentions", response_model=MentionsReply)
    async def find_mentions(request: MentionsRequest, client: Request) -> Response:
        """Find the mentions in each text. The records are those of `tfmd predict`."""
        found = await service.find(client, service.model, request.texts, request)
        is_small = sum(document.token_count + 1 for document in found) < _FEW_TOKENS
        reply = _reply(found) if is_small else await run_in_threadpool(_reply, found)
        return Response(reply, media_type="application/json")

    @router.get("/v1/model")
    async def describe_model() -> ModelReply:
        """Say which model answers, with which types and options, and how its learning stands."""
        model, learner = service.model, service.learner
        return ModelReply(
            version=model.version,
            types=model.labels,
            options=model.options,
            learning=learner.status() if learner else None,
        )

    return router


def _reply(documents: list[Document]) -> bytes:
    lines = io.BytesIO()
    jsonlines.write(documents, Sink(lines))
    return b'{"documents": [%b]}\n' % b", ".join(lines.getvalue().splitlines())
