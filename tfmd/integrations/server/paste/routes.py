"""Serves the page, and gives it a text's result with the files to download."""

import io
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from tfmd.corrections.applying import Corrections
from tfmd.document import Document
from tfmd.formats import jsonlines
from tfmd.formats.json_values import to_json
from tfmd.formats.page import html
from tfmd.formats.page.record import is_linked, without_unsure
from tfmd.formats.sink import Sink
from tfmd.formats.tables import csv
from tfmd.formats.tables.entity_table import entity_table
from tfmd.integrations.server.service import Service
from tfmd.integrations.server.settings import Options
from tfmd.pipeline.correcting import Correct

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}
_LONGEST_CORRECTIONS = 100_000


class PageRequest(Options):
    text: str
    corrections: str = Field(default="", max_length=_LONGEST_CORRECTIONS)


def routes(service: Service) -> APIRouter:
    router, folder = APIRouter(include_in_schema=False), files(__package__)
    page = html.with_parts((folder / "paste.html").read_text("utf-8"))
    page = page.replace("/*PASTE*/", (folder / "paste.js").read_text("utf-8"))

    @router.get("/")
    async def paste_page() -> Response:
        return HTMLResponse(page, headers=_HEADERS)

    @router.post("/page")
    async def draw(request: PageRequest, client: Request) -> Response:
        model, corrections = service.model, Corrections(request.corrections)
        (found,) = await service.find(client, model, [request.text], request, html.SLIDER_FLOOR)
        threshold = model.threshold(model.options.changed_by(request))
        reply = await run_in_threadpool(_reply, found, threshold, corrections)
        return Response(reply, media_type="application/json")

    return router


def _reply(document: Document, threshold: float, corrections: Corrections) -> str:
    correct = Correct(corrections, threshold)
    document = correct.corrected(document) if corrections.lines else document
    data = "".join(html.data([document], threshold, corrections.text))
    sure = without_unsure(document, threshold)
    writers: dict[str, Any] = {"mentions.csv": csv.write, "mentions.json": jsonlines.write}
    if is_linked(sure):
        writers["entities.csv"] = partial(csv.write, table=entity_table(lambda _: True))
    written = {name: _written(write, sure) for name, write in writers.items()}
    written["mentions.html"] = "".join(html.around([data]))
    return to_json({"data": data, "files": written, "notes": list(correct.corrector.notices())})


def _written(write: Callable[[list[Document], Sink], None], document: Document) -> str:
    write([document], Sink(stream := io.BytesIO()))
    return stream.getvalue().decode()
