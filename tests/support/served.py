"""Servers on loopback for the tests, and the requests that the annotation tools would send."""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from threading import Event, Thread
from typing import Any

import cassis

from tfmd.formats.tools.cas import DKPRO, SENTENCE, TOKEN
from tfmd.integrations.server import batcher, running
from tfmd.integrations.server.service import Service
from tfmd.integrations.server.settings import ServerSettings

PATIENCE = 600  # seconds; only a test that fails waits that long
LAYER, PREDICTED = "webanno.custom.Markable", "inception_internal_predicted"
STORY = "😀 Ada sold her bicycle.\nThe miller lives in Galway."
CONFIG = """<View>
  <Header value="$title"/>
  <Labels name="wer" toName="body"><Label value="PER"/><Label value="Object"/></Labels>
  <Labels name="wo" toName="body"><Label value="Ort" predicted_values="place,plant"/></Labels>
  <Text name="body" value="$article"/>
</View>"""


@dataclass
class Reply:
    status: int
    headers: Any
    body: bytes

    @property
    def json(self):
        assert self.status == 200, self.body
        return json.loads(self.body)

    def refusal(self, status):
        assert self.status == status, self.body
        return json.loads(self.body)["detail"]


@dataclass
class Client:
    port: int
    service: Any = None
    process: Any = None
    server: Any = None
    thread: Any = None

    def __call__(self, path, body=None, **headers):
        data = json.dumps(body).encode() if isinstance(body, dict | list) else body
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request("GET" if body is None else "POST", path, data, named)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def find(self, *texts, **options):
        return self("/v1/mentions", {"texts": texts, **options})

    @property
    def learning(self):
        return self("/v1/model").json["learning"]


@contextmanager
def in_this_process(**chosen):
    usual = {"host": "127.0.0.1", "port": 0, "max_characters": 100_000}
    settings = ServerSettings.model_validate(usual | chosen)
    with running.listen(settings) as listener, closing(Service(settings)) as service:
        server = running.make_server(service, settings)
        (thread := Thread(target=server.run, args=[[listener]])).start()
        try:
            yield Client(listener.getsockname()[1], service, server=server, thread=thread)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def as_a_command(*arguments, port=0):
    command = [sys.executable, "-m", "tfmd", "serve", "--port", *map(str, [port, *arguments])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r"127\.0\.0\.1:(\d+)/", said)):
                assert (line := process.stderr.readline()), said
                said += line
            yield Client(int(found[1]), process=process)
        finally:
            process.kill()


class HeldModel:
    """Stands before the real one, and keeps each worker until it is released."""

    def __init__(self, model):
        self.calls, self.released, self._find = [], Event(), model.find
        model.find = self

    def __call__(self, options, texts, *others, **named):
        self.calls.append(list(texts))
        assert self.released.wait(PATIENCE)
        return self._find(options, texts, *others, **named)

    def occupy_workers(self, client, pool):
        replies = []
        for busy in range(1, batcher._WORKERS + 1):
            replies.append(pool.submit(client.find, "Wait."))
            until(lambda: len(self.calls) == busy)  # noqa: B023
        return replies


def is_listening(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def until(condition, patience=PATIENCE, pause=0.01):
    end = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < end
        time.sleep(pause)
    return value


def annotated(number, text, *marks, action="ANNOTATION_CREATED", **annotation):
    """Label Studio's event. Each mark is words of the text, and their label."""
    result = [
        {"id": str(n), "type": "labels", "from_name": "wer", "to_name": "body", "score": 0.9}
        | {"value": {"start": (at := text.index(words)), "end": at + len(words), "labels": [label]}}
        for n, (words, label) in enumerate(marks)
    ]
    return {
        "action": action,
        "project": {"id": 7, "label_config": CONFIG},
        "task": {"id": number, "data": {"title": "A title", "article": text}},
        "annotation": {"id": number, "task": number, "result": result, **annotation},
    }


def type_system(range_of_label="uima.cas.String"):
    types = cassis.TypeSystem()
    for name in (TOKEN, SENTENCE, LAYER, f"{DKPRO}.lexmorph.type.pos.POS"):
        types.create_type(name)
    types.create_feature(LAYER, "sort", range_of_label)
    types.create_feature(LAYER, "sort_score", "uima.cas.Double")
    types.create_feature(LAYER, PREDICTED, "uima.cas.Boolean")
    return types


def xmi(text, *marks, types=None):
    """Each line is a sentence."""
    cas = cassis.Cas(types := types or type_system(), sofa_string=text)
    for name, pattern in ((SENTENCE, r".+"), (TOKEN, r"\w+|\S")):
        for found in re.finditer(pattern, text):
            cas.add(types.get_type(name)(begin=found.start(), end=found.end()))
    for words, label in marks:
        at = text.index(words)
        cas.add(types.get_type(LAYER)(begin=at, end=at + len(words), sort=label))
    return cas.to_xmi()


def of_inception(types=None, **metadata):
    about = {"layer": LAYER, "feature": "sort", "projectId": 3, "anchoringMode": "tokens"}
    about |= {"crossSentence": False, "range": {"begin": 0, "end": 9}}
    return {"typeSystem": (types or type_system()).to_xml(), "metadata": about | metadata}
