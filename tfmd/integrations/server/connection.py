"""A client's connection, which is closed when the client stalls."""

import asyncio
import json
import math
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

PATIENCE = 60.0
"""The seconds in which a request must arrive, and for which an answer may lie unread."""
LAST_PATIENCE = 5.0
"""The same, once the server is stopping."""
_CHECKS = 10  # within the shorter of the two


class State(ServerState):
    is_stopping = False


class Connection(H11Protocol):
    """Not httptools, which drops the body of a request that offers HTTP/2, as INCEpTION's do."""

    server_state: State

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._since, self._stopped_at, self._unsent = self.loop.time(), math.inf, 0
        self._timer: asyncio.TimerHandle
        self._check_later()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._since = self.loop.time()
        super().on_response_complete()

    def shutdown(self) -> None:
        self._stopped_at = self.loop.time()
        super().shutdown()

    def _check_later(self) -> None:
        self._timer = self.loop.call_later(min(PATIENCE, LAST_PATIENCE) / _CHECKS, self._check)

    def _check(self) -> None:
        if self.server_state.is_stopping and self._stopped_at == math.inf:
            self.shutdown()  # uvicorn misses a connection that it was just accepting
        now, unsent = self.loop.time(), self.transport.get_write_buffer_size()
        is_clients_turn = unsent or self._has_part_of_a_request() or self.cycle is None
        if unsent != self._unsent or not is_clients_turn:
            self._since, self._unsent = now, unsent
        if now < min(self._since + PATIENCE, max(self._since, self._stopped_at) + LAST_PATIENCE):
            self._check_later()
            return
        if self._has_part_of_a_request() and self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            self.transport.write(_too_late())
        self.transport.abort()

    def _has_part_of_a_request(self) -> bool:
        state = self.conn.their_state
        return state is h11.SEND_BODY or state is h11.IDLE and bool(self.conn.trailing_data[0])


def _too_late() -> bytes:
    body = json.dumps({"detail": "the request did not arrive in time; send it again"})
    return (
        "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    ).encode()
