"""Puts the routes together behind the guard."""

from functools import partial
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from tfmd import __version__
from tfmd.errors import TfmdError
from tfmd.integrations.server import mentions_routes
from tfmd.integrations.server.guard import HEALTH, Guard
from tfmd.integrations.server.inception import routes as inception_routes
from tfmd.integrations.server.labelstudio import routes as labelstudio_routes
from tfmd.integrations.server.paste import routes as paste_routes
from tfmd.integrations.server.refusals import Refusal, malformed, response_to
from tfmd.integrations.server.service import Service
from tfmd.integrations.server.settings import Described, ServerSettings

BYTES_PER_CHARACTER = 32  # INCEpTION's XMI, with its tokens, is about that much longer than a text
_LEAST_BYTES = 1_000_000  # its type system comes with every request
_NO_TELEMETRY = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


class Refused(Described):
    detail: str
    """The cause, and what to do about it."""


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refused, "description": description}
    for status, description in {
        401: "The token is missing or wrong.",
        413: "The request is too large.",
        422: "The request is malformed.",
        503: "The server is overloaded or stopping.",
    }.items()
}


def make_app(service: Service, settings: ServerSettings) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="tfmd",
        version=__version__,
        summary="Finds every mention of an entity in text.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        telemetry=_NO_TELEMETRY,  # a path may hold the token
    )

    @app.get(HEALTH, tags=["Health"])
    async def check_that_it_is_up() -> dict[str, str]:
        """This alone needs no token."""
        return {"status": "UP"}

    # This only puts the token into /docs. The guard is what checks it.
    bearer = HTTPBearer(auto_error=False, description="What `--token` or `TFMD_TOKEN` gave.")
    documented = [Depends(bearer)] if settings.token else []
    for module in (mentions_routes, paste_routes, labelstudio_routes, inception_routes):
        app.include_router(module.routes(service), responses=_REFUSALS, dependencies=documented)
    for kind in (TfmdError, RequestValidationError, 400, 404, Exception):
        app.add_exception_handler(kind, _explain)
    max_bytes = max(_LEAST_BYTES, BYTES_PER_CHARACTER * settings.max_characters)
    if_too_large = {labelstudio_routes.PREDICT: partial(labelstudio_routes.too_large, service)}
    app.add_middleware(Guard, settings.token, max_bytes, if_too_large)
    return app


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return response_to(malformed(error.errors()))
    if isinstance(error, TfmdError):
        return response_to(error)
    status, message = {
        400: (422, "the body is not UTF-8, or is nested too deeply; send plain JSON"),
        404: (404, "there is no such address; /docs lists them"),
    }.get(getattr(error, "status_code", 0), (500, "the server failed; its log says why"))
    return response_to(Refusal(status, message))
