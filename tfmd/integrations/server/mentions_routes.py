"""The routes for programs and for the page where one pastes a text."""

import asyncio
import io
from importlib.resources import files
from typing import Annotated, Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from tfmd.document import Document
from tfmd.formats import jsonlines
from tfmd.formats.page import html
from tfmd.formats.sink import Sink
from tfmd.integrations.server.service import Service
from tfmd.integrations.server.settings import Options

_FEW_TOKENS = 2000  # are written sooner than another thread is woken
_ONLY_ITSELF = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Both stop at the first fault, since a list of millions would take gigabytes to describe.
_Tokens = Annotated[list[str], Field(fail_fast=True)]
_Text = str | Annotated[list[_Tokens], Field(fail_fast=True)]


class MentionsRequest(Options):
    """An option that is left out keeps the value that the server was started with."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["Ada sold her bike."]}]})

    texts: list[_Text] = Field(
        fail_fast=True, description="Each is a string, or a list of sentences of tokens."
    )


class PageRequest(Options):
    text: str


class MentionRecord(BaseModel):
    start: int = Field(description="Its first token, counted from 0 over the document.")
    end: int = Field(description="Its last token, which is included.")
    text: str
    score: float
    label: str | None
    start_char: int | None = Field(
        default=None, description="In code points, if a string was sent."
    )
    end_char: int | None = Field(default=None, description="It is not included.")
    singleton_probability: float | None = None
    head: int | None = Field(default=None, description="Its head token, with `chains`.")
    kind: str | None = Field(
        default=None, description="`name`, `nominal` or `pronoun`, with `chains`."
    )


class QuotationRecord(BaseModel):
    start: int
    end: int
    start_char: int | None
    end_char: int | None
    speaker: int | None = Field(description="A place in `clusters`, as `addressee` is.")
    addressee: int | None
    score: float | None
    speaker_name: str | None = Field(default=None, description="A transcript's label.")


class DocumentRecord(BaseModel):
    doc_key: str
    sentences: list[list[str]]
    clusters: list[list[tuple[int, int]]] = Field(description="Each entity's spans, with `chains`.")
    quotations: list[QuotationRecord] | None = Field(default=None, description="With `chains`.")
    narrator: int | None = Field(default=None, description="A place in `clusters`.")
    narrator_name: str | None = None
    text: str | None = None
    token_starts: list[int] | None = None
    mentions: list[MentionRecord]


class MentionsReply(BaseModel):
    documents: list[DocumentRecord] = Field(description="One for each text, in order.")


def routes(service: Service) -> APIRouter:
    router = APIRouter()
    page = files(__package__).joinpath("paste.html").read_bytes()

    @router.post("/v1/mentions", response_model=MentionsReply, tags=["Mentions"])
    async def find_mentions(request: MentionsRequest) -> Response:
        """Find the mentions in each text. The records are those of `tfmd predict`."""
        found = await asyncio.wrap_future(service.find(service.model, request.texts, request))
        is_small = sum(document.token_count + 1 for document in found) < _FEW_TOKENS
        reply = _reply(found) if is_small else await run_in_threadpool(_reply, found)
        return Response(reply, media_type="application/json")

    @router.get("/v1/model", tags=["Mentions"])
    async def describe_model() -> dict[str, Any]:
        """Say which model answers, with which types and options, and how its learning stands."""
        model, learner = service.model, service.learner
        return {
            "version": model.version,
            "types": model.labels,
            "options": model.options,
            "learning": learner and learner.status(),
        }

    @router.get("/", include_in_schema=False)
    async def paste_page() -> Response:
        headers = {"Content-Security-Policy": _ONLY_ITSELF, "Referrer-Policy": "same-origin"}
        return HTMLResponse(page, headers=headers)

    @router.post("/page", include_in_schema=False)
    async def draw(request: PageRequest) -> dict[str, str]:
        (found,) = await asyncio.wrap_future(service.find(service.model, [request.text], request))
        return {"frame": await run_in_threadpool(html.frame, found)}

    return router


def _reply(documents: list[Document]) -> bytes:
    lines = io.BytesIO()
    jsonlines.write(documents, Sink(lines))
    return b'{"documents": [%b]}\n' % b", ".join(lines.getvalue().splitlines())
