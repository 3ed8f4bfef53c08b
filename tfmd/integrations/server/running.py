"""Listens, and stops in good time when it is told to."""

import asyncio
import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn

from tfmd.errors import TfmdError, first_line
from tfmd.integrations.server.app import make_app
from tfmd.integrations.server.connection import Connection, State
from tfmd.integrations.server.guard import is_loopback
from tfmd.integrations.server.service import Service
from tfmd.integrations.server.settings import ServerSettings

log = logging.getLogger(__name__)

_IDLE_SECONDS = 75  # longer than clients keep a connection, so that they are the ones to close it
_BACKLOG = 2048
# After a signal. With the batcher's last moments, they stay under the manual's 30 seconds.
SECONDS_TO_FINISH, SECONDS_TO_CLOSE = 20.0, 25.0


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service
        self.server_state: State = State()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        loop, self.server_state.is_stopping = asyncio.get_running_loop(), True
        loop.call_later(SECONDS_TO_FINISH, self._service.give_up)
        loop.call_later(SECONDS_TO_CLOSE, self._cut_connections)
        await super().shutdown(sockets)

    def _cut_connections(self) -> None:
        self.force_exit = True
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def serve(settings: ServerSettings) -> None:
    settings.require_sense()
    with listen(settings) as listener, closing(Service(settings)) as service:
        server = make_server(service, settings)
        with _stopped_by_signals(server):
            _announce(service, listener, settings)
            server.run([listener])
    log.info("Stopped")


def make_server(service: Service, settings: ServerSettings) -> uvicorn.Server:
    config = uvicorn.Config(
        make_app(service, settings),
        http=Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # a path may hold the token
        timeout_keep_alive=_IDLE_SECONDS,
        backlog=_BACKLOG,
    )
    return _Server(config, service)


def listen(settings: ServerSettings) -> socket.socket:
    host, port = settings.host, settings.port
    try:
        found = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        if not settings.token and not is_loopback(str(address[0])):
            raise TfmdError(
                f"other machines can reach {host or address[0]}; give --token SECRET, or leave "
                "out --host"
            )
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError) as error:
        cause = first_line(error).partition("] ")[2].partition(" (while")[0] or first_line(error)
        raise TfmdError(
            f"cannot listen on {host}, port {port} ({cause}); give another --host or --port"
        ) from None
    # Its connections inherit this. Without it, each answer would wait 40 ms after its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(service: Service, listener: socket.socket, settings: ServerSettings) -> None:
    host, port = listener.getsockname()[:2]
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    address += "/token/SECRET" if settings.token else ""
    log.info("Serving %s at %s/ until Ctrl+C", service.model.stored.name, address)
    log.info("Give Label Studio %s/labelstudio, and INCEpTION %s/inception", address, address)


@contextmanager
def _stopped_by_signals(server: uvicorn.Server) -> Iterator[None]:
    """Once it has stopped, uvicorn raises the signal again, which would skip our clean-up."""

    def stop(*_: object) -> None:
        server.should_exit = True

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
