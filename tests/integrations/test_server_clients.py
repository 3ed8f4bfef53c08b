"""Clients that stall or go away, and a server that is told to stop. The times are made short."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Event

import pytest
from conftest import EXPORTED
from served import CONFIG, HeldModel, in_this_process, of_inception, until, xmi

from tfmd.integrations.server import connection, running
from tfmd.runtime.litert import LiteRtFunction

TINY = {"model": str(EXPORTED)}
SOON = 30  # seconds; only a test that fails waits that long
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


def post(body, path="/v1/mentions"):
    data = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n"
    return head.encode() + data


LONG_ANSWER = post({"texts": ["Ada ran." + "\u3000" * 1_900_000]})


def connect(client, sent):
    opened = socket.create_connection(("127.0.0.1", client.port), SOON)
    opened.sendall(sent)
    return opened


def all_from(opened):
    received = b""
    with suppress(ConnectionResetError):
        while more := opened.recv(1 << 20):
            received += more
    return received


def open_connections(client):
    return list(client.server.server_state.connections)


def wait_for_an_unread_answer(client):
    until(lambda: any(c.transport.get_write_buffer_size() for c in open_connections(client)), SOON)


def test_a_connection_whose_request_does_not_arrive_is_closed(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 0.5)
    wanted = {
        b"": [],
        HEALTH[:24]: [408],
        HEALTH + HEALTH[:24]: [200, 408],
        post({"texts": []})[:-1]: [408],
        post({"texts": []}, "/health")[:-1]: [405],
    }
    with in_this_process(served=TINY) as client, ExitStack() as stack:
        sockets = [stack.enter_context(connect(client, sent)) for sent in wanted]
        idle = stack.enter_context(connect(client, HEALTH))
        answers = [all_from(opened).split(b"HTTP/1.1 ")[1:] for opened in sockets]
        assert [[int(a[:3]) for a in answer] for answer in answers] == list(wanted.values())
        assert answers[1][0].endswith(b'did not arrive in time; send it again"}')
        time.sleep(0.3)
        idle.sendall(HEALTH.replace(b"\r\n\r\n", b"\r\nConnection: close\r\n\r\n"))
        assert all_from(idle).count(b"200 OK") == 2


def test_a_request_that_trickles_is_cut_off_but_slow_work_is_not(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 0.5)
    with in_this_process(served=TINY) as client, ThreadPoolExecutor() as pool:
        held = HeldModel(client.service.model)
        replies = held.occupy_workers(client, pool)
        with connect(client, HEALTH[:-2]) as slow, pytest.raises(ConnectionError):
            until(lambda: slow.sendall(b"a"), SOON, pause=0.05)
        held.released.set()
        assert [reply.result().status for reply in replies] == [200, 200]


def test_an_answer_that_nobody_reads_is_dropped(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 2)
    with (
        in_this_process(served=TINY, max_characters=2_000_000) as client,
        connect(client, LONG_ANSWER),
    ):
        wait_for_an_unread_answer(client)
        until(lambda: not open_connections(client), SOON)


def test_stalled_clients_do_not_keep_the_server_from_stopping(monkeypatch):
    monkeypatch.setattr(connection, "LAST_PATIENCE", 0.2)
    monkeypatch.setattr(running, "SECONDS_TO_CLOSE", 2 * SOON)
    with (
        in_this_process(served=TINY, max_characters=2_000_000) as client,
        connect(client, post({"texts": []})[:-1]),
        connect(client, b""),
        connect(client, LONG_ANSWER),
    ):
        wait_for_an_unread_answer(client)
        client.server.should_exit = True
        until(lambda: not client.thread.is_alive(), SOON)


def test_a_connection_that_is_accepted_while_the_server_stops_is_closed_too(monkeypatch):
    monkeypatch.setattr(connection, "LAST_PATIENCE", 0.2)
    with in_this_process(served=TINY) as client, connect(client, HEALTH) as idle:
        assert idle.recv(12) == b"HTTP/1.1 200"
        client.server.server_state.is_stopping = True  # as if uvicorn had not told it
        assert all_from(idle).endswith(b'"UP"}')


def test_at_the_end_of_its_time_a_stopping_server_refuses_and_closes_what_is_left(monkeypatch):
    monkeypatch.setattr(connection, "LAST_PATIENCE", 2 * SOON)
    monkeypatch.setattr(running, "SECONDS_TO_FINISH", 0.2)
    monkeypatch.setattr(running, "SECONDS_TO_CLOSE", 1)
    with (
        in_this_process(served=TINY) as client,
        ThreadPoolExecutor() as pool,
        connect(client, post({"texts": []})[:-1]),
    ):
        held = HeldModel(client.service.model)
        replies = [*held.occupy_workers(client, pool), pool.submit(client.find, "Ada ran.")]
        until(lambda: client.service._batcher._waiting)
        client.server.should_exit = True
        until(lambda: not client.thread.is_alive(), SOON)
        held.released.set()
        assert all("is stopping" in reply.result().refusal(503) for reply in replies)


def test_a_waiting_request_is_dropped_when_its_client_has_gone():
    text, tasks = "Ada has gone.", {"label_config": CONFIG}
    requests = [
        post({"texts": [text]}),
        post({"text": text}, "/page"),
        post(tasks | {"tasks": [{"data": {"article": text}}]}, "/labelstudio/predict"),
        post(of_inception() | {"document": {"xmi": xmi(text)}}, "/inception/predict"),
    ]
    with in_this_process(served=TINY) as client, ThreadPoolExecutor() as pool:
        held, batcher = HeldModel(client.service.model), client.service._batcher
        held.occupy_workers(client, pool)
        with ExitStack() as stack:
            for request in requests:
                stack.enter_context(connect(client, request))
            until(lambda: len(batcher._waiting) == len(requests), SOON)
        until(lambda: all(job.outcome.cancelled() for job in batcher._waiting), SOON)
        held.released.set()
        assert client.find("Bo stays.").status == 200
        assert held.calls == [["Wait."], ["Wait."], ["Bo stays."]]


def test_a_request_under_way_stops_at_its_next_batch(monkeypatch):
    batches, released, score = [], Event(), LiteRtFunction.__call__

    def held(function, inputs):
        batches.append(None)
        assert released.wait(SOON)
        return score(function, inputs)

    with in_this_process(served=TINY | {"threads": 1}) as client:
        monkeypatch.setattr(LiteRtFunction, "__call__", held)
        batcher, text = client.service._batcher, "Ada sold her bicycle. " * 600
        with connect(client, post({"texts": [text]})):
            until(lambda: batches, SOON)
        until(lambda: batcher._running[0].outcome.cancelled(), SOON)
        released.set()
        until(lambda: not batcher._running, SOON)
        assert len(batches) == 1
        assert client.find(text).status == 200 and len(batches) > 3
