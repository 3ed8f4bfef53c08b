"""`tfmd serve` over real connections: its answers, its limits, and who is let in."""

import base64
import io
import json
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from conftest import EXPORTED, ROOT
from served import PATIENCE, STORY, HeldModel, as_a_command, in_this_process, is_listening, until

import tfmd as package
from tfmd.errors import TfmdError
from tfmd.formats import jsonlines
from tfmd.formats.sink import Sink
from tfmd.integrations.server import batcher, guard, served_model
from tfmd.integrations.server.settings import ModelSettings, Options

TINY = {"model": str(EXPORTED)}


@pytest.fixture(scope="module")
def client():
    with in_this_process() as client:
        yield client


def records(documents):
    lines = io.BytesIO()
    jsonlines.write(documents, Sink(lines))
    return json.loads(b"[%b]" % b",".join(lines.getvalue().splitlines()), parse_float=near)


def near(number):
    return pytest.approx(float(number), abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ratio": 0.2, "lines": True},
        {"types": ["place", "object"], "singletons": True, "threshold": 0.3},
        {"drop_singletons": 0.5},
        {"chains": True, "types": "person"},
    ],
)
def test_a_request_gets_what_load_gives_with_those_options(client, options):
    texts = [STORY, "", [["She", "ran", "home"]]]
    wanted = records(package.load(**options).pipe(texts))
    assert client.find(*texts, **options).json["documents"] == wanted
    assert wanted[0]["mentions"]


def test_the_servers_options_hold_where_a_request_gives_none():
    served = TINY | {"options": {"ratio": 0.5, "types": "person"}}
    with in_this_process(served=served) as client:
        for asked, meant in [
            ({}, {"ratio": 0.5, "types": "person"}),
            ({"threshold": 0.01, "types": None}, {"threshold": 0.01}),
        ]:
            wanted = records(package.load(EXPORTED, **meant).pipe([STORY]))
            assert client.find(STORY, **asked).json["documents"] == wanted


def test_all_options_share_each_network_and_few_pipelines_are_kept(monkeypatch):
    monkeypatch.setattr(served_model, "_KEPT_PIPELINES", 2)
    model, networks = served_model.ServedModel(ModelSettings(**TINY)), set()
    for n in (1, 2, 3):
        options = Options(chains=True, drop_singletons=n / 4, ratio=n)
        finder, singletons, dropping, linker = model._pipeline(options).stages
        assert (finder.selection.ratio, dropping.threshold) == (n, n / 4)
        networks.add((finder.runner.score.score, singletons, linker))
    assert len(networks) == 1 and model._loaded.cache_info().currsize == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"texts": [', "no JSON (Expecting value at character 11)"),
        (b'{"texts": ["\xff"]}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="nested"),
        ({"text": "Ada ran."}, "did you mean 'texts'?"),
        ({"texts": "Ada ran."}, "texts: input should be a valid list"),
        ({"texts": ["Ada ran.", None]}, "texts[1]: is no text"),
        ({"texts": ["Ada ran.", "\ud800"]}, "text_1: character 0 is a lone surrogate"),
        ({"texts": [], "model": "logs/mine"}, "cannot name a model"),
        ({"texts": [], "singletons": "logs/mine"}, "singletons: input should be a valid boolean"),
        ({"texts": [], "chains": "logs/mine"}, "chains: input should be a valid boolean"),
        ({"texts": [], "threshold": 2}, "make it from 0 to 1"),
        ({"texts": [], "types": ["persn"]}, "did you mean 'person'?"),
    ],
)
def test_a_malformed_request_is_told_the_cause(client, body, cause):
    assert cause in client("/v1/mentions", body).refusal(422)


def test_a_request_past_a_limit_is_refused(client):
    assert "100,001 characters" in client.find("a" * 100_000, "a").refusal(413)
    assert "50,001 texts" in client.find(*[""] * 50_001).refusal(413)
    assert "3,200,000 bytes" in client("/v1/mentions", b" " * 4_000_000).refusal(413)
    assert "3,200,000 bytes" in client("/v1/mentions", iter([b" " * 10**6] * 4)).refusal(413)
    with socket.create_connection(("127.0.0.1", client.port), PATIENCE) as unsent:
        unsent.sendall(b"POST /page HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n\r\n")
        assert unsent.recv(12) == b"HTTP/1.1 413"


def test_a_request_that_finds_no_room_is_refused(client, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr(guard, "_BODIES_AT_ONCE", 0)
        assert "bytes of requests" in client.find("Ada").refusal(503)


def test_requests_that_wait_together_share_a_batch_and_each_gets_its_own_answer():
    with in_this_process(served=TINY) as client, ThreadPoolExecutor(8) as pool:
        texts = ["Ada sold her bicycle.", "The miller ran.", "She saw him and his niece."]
        alone = [json.loads(client.find(text).body, parse_float=near) for text in texts]
        held = HeldModel(client.service.model)
        held.occupy_workers(client, pool)
        replies = [pool.submit(client.find, text) for text in texts]
        other = pool.submit(client.find, texts[0], ratio=1)
        until(lambda: len(client.service._batcher._waiting) == 4)
        held.released.set()
        assert [reply.result().json for reply in replies] == alone
        assert other.result().json != alone[0]
        assert sorted(texts) in map(sorted, held.calls)


def test_a_refused_text_fails_only_its_own_request():
    def pipe(texts, _):
        return list(detector.pipe(texts))

    detector = package.load(EXPORTED)
    jobs = [batcher._Job("", pipe, texts, 0) for texts in (["Ada ran."], ["a", "\ud800"])]
    good, bad = batcher._outcomes(jobs).values()
    assert good[0].text == "Ada ran."
    assert isinstance(bad, TfmdError) and str(bad).startswith("text_1: ")


def test_a_short_request_does_not_wait_for_long_ones():
    shared, released = batcher.Batcher(100_000), Event()

    def pipe(texts, _):
        assert len(texts[0]) < 10 or released.wait(PATIENCE)
        return [package.Document("", [], text=text) for text in texts]

    long = [shared.submit("", pipe, ["a" * 60_000]) for _ in range(3)]
    assert shared.submit("", pipe, ["short"]).result(PATIENCE)[0].text == "short"
    released.set()
    assert all(job.result(PATIENCE) for job in long)
    shared.close()


def test_an_overloaded_server_says_so_and_recovers(monkeypatch):
    with in_this_process(served=TINY, max_characters=20) as client, ThreadPoolExecutor(8) as pool:
        held = HeldModel(client.service.model)
        held.occupy_workers(client, pool)
        waiting = [pool.submit(client.find, "a" * 20) for _ in range(3)]
        until(lambda: len(client.service._batcher._waiting) == 3)
        reply = client.find("a" * 20)
        with monkeypatch.context() as fewer:
            fewer.setattr(guard, "MAX_REQUESTS", 5)
            crowded, health = client.find(""), client("/health")
        held.released.set()
        assert "70 characters are waiting" in reply.refusal(503) and reply.headers["Retry-After"]
        assert "5 requests are under way" in crowded.refusal(503) and health.status == 200
        assert [job.result().status for job in waiting] == [200] * 3
        assert client.find("a" * 20).status == 200


def test_a_token_is_wanted_in_a_header_or_in_the_address():
    body, basic = {"texts": ["Ada"]}, base64.b64encode(b"anyone:s3 cret").decode()
    with in_this_process(served=TINY, token="s3 cret") as client:
        for path in ("/page", "/v1/model", "/token/s3%20cre/", "/token/s3%20crets/"):
            assert "token is missing or wrong" in client(path).refusal(401)
        for wrong in ("Bearer s3", "Bearer ", "Basic !", "s3 cret", "Bearer é"):
            assert client("/v1/mentions", body, Authorization=wrong).status == 401
        for right in ("Bearer s3 cret", f"Basic {basic}"):
            assert client("/v1/mentions", body, Authorization=right, Host="nlp.test").status == 200
        assert client("/token/s3%20cret/v1/mentions", body).status == 200
        for address in linked(client("/token/s3%20cret/docs")):
            assert client(address).status == 200
        assert client("/health").json == {"status": "UP"}


def test_other_sites_pages_cannot_use_a_server_without_a_token(client):
    body, own = {"texts": []}, f"http://127.0.0.1:{client.port}"
    assert "is not site.test" in client("/v1/model", Host="site.test").refusal(403)
    assert "another site" in client("/v1/mentions", body, Origin="http://site.test").refusal(403)
    assert client("/v1/mentions", body, Sec_Fetch_Site="cross-site").status == 403
    assert client("/v1/mentions", body, Origin=own).status == 200


def linked(page):
    addresses = re.findall(r"""(?:src=|href=|url: )["']([^"']*)""", page.body.decode())
    assert addresses
    return addresses


def test_the_docs_describe_the_reply_and_load_nothing_from_elsewhere(client):
    for address in linked(client("/docs")):
        assert client(address).status == 200
    schemas = client("/openapi.json").json["components"]["schemas"]
    reply = client.find("I sold my horse.", singletons=True, chains=True, narrator="Bo")
    (record,) = reply.json["documents"]
    assert record.keys() == schemas["DocumentRecord"]["properties"].keys()
    of_mentions = schemas["MentionRecord"]["properties"].keys() - {"entity_name"}
    assert record["mentions"][0].keys() == of_mentions
    assert 0.5 < record["mentions"][1]["link_score"] <= 1
    for name, schema in schemas.items():
        assert [key for key, f in schema["properties"].items() if not f.get("description")] == [], (
            name
        )


def test_every_example_in_the_docs_runs(client):
    described = client("/openapi.json").json
    posts = {path: ways["post"] for path, ways in described["paths"].items() if "post" in ways}
    for path, post in posts.items():
        name = post["requestBody"]["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
        (example,) = described["components"]["schemas"][name]["examples"]
        reply = client(path, example)
        assert reply.status in (200, 204), (path, reply.body)
        assert b"person" in reply.body or not path.endswith(("mentions", "predict"))
    assert len(posts) == 7


def test_someone_with_only_the_docs_can_give_the_token_and_make_a_call(tab):
    def click(selector, containing=""):
        until(lambda: any(containing in text for text in tab.texts(selector)), 60)
        tab.value(f"all('{selector}').find(e => e.textContent.includes('{containing}')).click()")

    with in_this_process(token="secret") as client:
        tab.open(f"http://127.0.0.1:{client.port}/docs")
        click("button.authorize")
        until(lambda: tab.texts(".modal-ux input"), 60)
        tab.type(".modal-ux input", "secret")
        click(".modal-ux button.authorize")
        click(".modal-ux button", "Close")
        click(".opblock-summary-control", "/v1/mentions")
        # The button is drawn before the example, and does nothing until that is there.
        until(lambda: tab.value("one('.opblock textarea')?.value ?? ''"), 60)
        click("button.execute")
        answer = until(lambda: "".join(tab.texts(".live-responses-table .highlight-code")), 60)
        assert '"text": "her bicycle"' in answer


def test_chains_come_with_quotations_and_each_requests_own_narrator(client):
    text = '"I am late," I said to Tom.'
    for name in ("Ann", None, "Bo"):
        request = {"texts": [text], "chains": True, "narrator": name}
        (record,) = client("/v1/mentions", request).json["documents"]
        assert [q["speaker"] for q in record["quotations"]] == [record["narrator"]] == [0]
        assert record.get("narrator_name") == name


def test_what_cannot_be_served_is_refused_at_the_start(tfmd, client, monkeypatch):
    monkeypatch.delenv("TFMD_TOKEN", raising=False)
    Path("notes").mkdir()
    Path("notes/a.txt").touch()
    for arguments, cause in {
        "--host 0.0.0.0": "give --token",
        "--token ''": "token is empty",
        f"--port {client.port}": "(Address already in use); give another",
        "--port 70000": "no port 70000",
        "--map person": "write TYPE=LABEL",
        f"--model {EXPORTED} --map persn=PER": "did you mean 'person'?",
        "--learn-every 3": "add --learn",
        "--learn notes": "is no folder of --learn",
        "--learn new --set max_epoch=1": "did you mean 'max_epochs'?",
        "--learn new --model english-1": "before exports could be trained",
    }.items():
        assert cause in tfmd("serve", "--port", 0, *shlex.split(arguments)).error
    assert not Path("new").exists()
    for module, extra in (("official", "train"), ("uvicorn", "serve")):
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, module, None)
            if module == "uvicorn":  # as if it had never been imported
                patch.delitem(sys.modules, "tfmd.integrations.server.running")
                patch.delattr("tfmd.integrations.server.running")
            assert f"pip install '.[{extra}]'" in tfmd("serve", "--port", 0, "--learn", "new").error


def test_the_command_answers_a_request_that_is_under_way_before_it_stops():
    body = json.dumps({"texts": [STORY]}).encode()
    head = "POST /v1/mentions HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    with (
        as_a_command("--model", EXPORTED, "--ratio", 1) as client,
        socket.create_connection(("127.0.0.1", client.port), PATIENCE) as connection,
        connection.makefile("rb") as answer,
    ):
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        assert b"100 Continue" in answer.readline()
        if (maps := Path(f"/proc/{client.process.pid}/maps")).exists():
            assert "/tensorflow/" not in maps.read_text()
        client.process.send_signal(signal.SIGTERM)
        until(lambda: not is_listening(client.port))
        connection.sendall(body)
        (found,) = json.loads(answer.read().splitlines()[-1])["documents"]
        assert found["text"] == STORY and found["mentions"]
        assert client.process.wait(PATIENCE) == 0
        assert client.process.stderr.read().endswith("\nStopped\n")


def test_the_manuals_commands_work(client):
    from tfmd.cli import _parser

    page = (ROOT / "docs" / "server.md").read_text("utf-8")
    blocks = re.findall(r"(?ms)^~~~sh\n(.*?)^~~~$", page)
    lines = [shlex.split(line) for block in blocks for line in block.splitlines()]
    starts = [_parser().parse_args(words[1:]) for words in lines if words[0] == "tfmd"]
    assert {options.run.__name__ for options in starts} == {"serve"}
    if not shutil.which("curl"):
        pytest.skip("curl is not on the PATH")
    (curl,) = (words for words in lines if words[0] == "curl")
    asked = [word.replace("localhost:9090", f"127.0.0.1:{client.port}") for word in curl]
    printed = subprocess.run([*asked, "--noproxy", "*"], capture_output=True, check=True).stdout
    assert json.loads(printed)["documents"][0]["mentions"][0]["text"] == "Ada"
