"""Decides whether a request is let in, before anything parses it."""

import asyncio
import base64
import ipaddress
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tfmd.integrations.server.refusals import Refusal, overloaded, response_to

MAX_REQUESTS = 256
HEALTH = "/health"
_BODIES_AT_ONCE = 4  # of the largest size
_SECONDS_TO_DISCARD = 5
_TOKEN_PREFIX = "/token/"
# These are the same for everyone, and are where a browser's user gives the token.
_OPEN_PAGES = re.compile(r"/|/docs|/openapi\.json|/static-offline-docs/[\w.-]+")
_OWN_NAMES = ("localhost", "host.docker.internal")


class _Body:
    def __init__(self, receive: Receive) -> None:
        self._receive, self.size, self.has_ended = receive, 0, False
        self._chunks: list[bytes] = []

    async def next_chunk(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self.has_ended = not message.get("more_body")
        return bytes(message.get("body", b""))

    def keep(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self.size += len(chunk)

    async def replay(self) -> Message:
        chunks, self._chunks = self._chunks, []
        if chunks:
            return {"type": "http.request", "body": b"".join(chunks)}
        return await self._receive()


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        max_bytes: int,
        if_too_large: Mapping[str, Callable[[], Response]],
    ) -> None:
        """`if_too_large` has the paths whose clients can do better with another answer than 413."""
        self._app, self._token, self._max_bytes = app, token, max_bytes
        self._if_too_large = if_too_large
        self._requests = self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == HEALTH:
            await self._app(scope, receive, send)
            return
        body = _Body(receive)
        self._requests += 1
        try:
            self._admit(scope, Headers(scope=scope))
            await self._read(body)
        except Refusal as refusal:
            await _refuse(self._answer(refusal, scope), body, send)
        except ClientDisconnect:
            pass
        else:
            # Every body here is JSON, also when curl -d calls it a form.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
            await self._app(scope, body.replay, send)
        finally:
            self._requests -= 1
            self._held_bytes -= body.size

    def _answer(self, refusal: Refusal, scope: Scope) -> Response:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if refusal.status == 413 and path in self._if_too_large:
            return self._if_too_large[path]()
        wants_page = "text/html" in Headers(scope=scope).get("accept", "")
        is_browser = wants_page and "Mozilla" in Headers(scope=scope).get("user-agent", "")
        if refusal.status == 401 and is_browser and scope["method"] == "GET":
            return RedirectResponse("./" + "../" * (path.count("/") - 1), 303)
        return response_to(refusal)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "localhost")
        if self._token:
            self._require_token(scope, headers, self._token)
        elif not _is_this_machine(host):  # a web page can point its own name at loopback
            raise Refusal(
                403, f"this server is not {host[:80]}; call it localhost, or start it with --token"
            )
        if _is_from_another_site(scope, headers, host):
            raise Refusal(403, "another site's page sent this; call the server from a program")
        if self._requests > MAX_REQUESTS:
            raise overloaded(f"{MAX_REQUESTS} requests are under way")
        self._require_room(int(headers.get("content-length", 0)), 0)

    def _require_token(self, scope: Scope, headers: Headers, token: str) -> None:
        """It may stand in the address, since INCEpTION and webhooks send no header."""
        prefix = _TOKEN_PREFIX + token
        if _same(f"{scope['path']}/"[: len(prefix) + 1], f"{prefix}/"):
            root = _TOKEN_PREFIX + quote(token, safe="")
            scope["path"], scope["root_path"] = root + scope["path"][len(prefix) :], root
        elif scope["method"] == "GET" and _OPEN_PAGES.fullmatch(scope["path"]):
            return
        elif not _same(_credential(headers), token):
            raise Refusal(
                401,
                "the token is missing or wrong; send the header 'Authorization: Bearer SECRET', "
                f"or begin the path with {_TOKEN_PREFIX}SECRET",
            )

    def _require_room(self, size: int, more: int) -> None:
        if size + more > self._max_bytes:
            raise Refusal(
                413,
                f"the request is over the limit of {self._max_bytes:,} bytes; send less at a "
                "time, or start the server with a higher --max-characters",
            )
        if self._held_bytes + more > _BODIES_AT_ONCE * self._max_bytes:
            raise overloaded(f"it holds {self._held_bytes:,} bytes of requests")

    async def _read(self, body: _Body) -> None:
        while not body.has_ended:
            chunk = await body.next_chunk()
            self._require_room(body.size, len(chunk))
            self._held_bytes += len(chunk)
            body.keep(chunk)


def is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(address).is_loopback
    return False


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name in _OWN_NAMES or is_loopback(name)
    return False


def _is_from_another_site(scope: Scope, headers: Headers, host: str) -> bool:
    """Only browsers send these headers. The first holds behind a proxy too."""
    if scope["method"] in ("GET", "HEAD"):
        return False
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return headers.get("origin", host).rpartition("://")[2] != host


def _credential(headers: Headers) -> str:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).decode().partition(":")[2]
    return value.strip() if scheme.lower() == "bearer" else ""


def _same(given: str, wanted: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), wanted.encode())


async def _refuse(response: Response, body: _Body, send: Send) -> None:
    """The answer goes first. A client that is cut off while it sends would never read it."""
    start = {"status": response.status_code, "headers": response.raw_headers}
    await send({"type": "http.response.start", **start})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    with suppress(TimeoutError, ClientDisconnect):
        async with asyncio.timeout(_SECONDS_TO_DISCARD):
            while not body.has_ended:
                await body.next_chunk()
    await send({"type": "http.response.body"})
