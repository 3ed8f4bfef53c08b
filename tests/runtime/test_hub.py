"""Fetching an encoder, from a hub that the test serves itself."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from tfmd.corpora.bert_files import find_bert
from tfmd.errors import TfmdError
from tfmd.features.subwords import subwords_of

PINNED, LATEST = "a" * 40, "b" * 40


@pytest.fixture
def hub(tiny_bert, monkeypatch, request):
    """Gives the statuses to answer for some files. Only the latest revision is lower-cased."""
    statuses, is_mirror = {}, getattr(request, "param", "") == "mirror"

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            *_, revision, name = ("", *self.path.split("/"))
            commit, file = PINNED if revision == PINNED else LATEST, Path(tiny_bert, name)
            content = file.read_bytes() if file.is_file() else b""
            if name == "tokenizer_config.json":
                content = json.dumps({"do_lower_case": commit == LATEST}).encode()
            self.send_response(status := statuses.get(name, 200 if content else 404))
            if status == 404 and not is_mirror:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("hub").resolve()))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the client's retries
        yield statuses
        server.shutdown()


def test_a_pinned_revision_is_fetched_once(hub):
    assert not find_bert(f"our/bert@{PINNED}").vocabulary.lowercase
    assert find_bert("our/bert").vocabulary.lowercase
    hub["config.json"] = 500
    assert PINNED in find_bert(f"our/bert@{PINNED}").weights.parts


@pytest.mark.parametrize("name", ["tokenizer_config.json", "vocab.txt", "model.safetensors"])
def test_a_servers_failure_is_not_taken_for_a_missing_file(hub, name):
    hub[name] = 503
    with pytest.raises(TfmdError, match="our/bert: is no folder and cannot be fetched"):
        find_bert("our/bert")
    del hub[name]
    assert find_bert("our/bert").vocabulary.lowercase


@pytest.mark.parametrize("hub", ["hub", "mirror"], indirect=True)
def test_a_missing_tokenizer_configuration_is_not_needed(hub):
    hub["tokenizer_config.json"] = 404
    assert find_bert("our/bert").vocabulary.pieces


@pytest.mark.parametrize(("splits", "wanted"), [(True, ["中", "文"]), (False, ["中文"])])
def test_chinese_characters_are_split_only_if_the_model_says_so(tiny_bert, splits, wanted):
    folder = Path(shutil.copytree(tiny_bert, "own"))
    pieces = [*(folder / "vocab.txt").read_text("utf-8").splitlines()[:-3], "中", "文", "中文"]
    (folder / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenize_chinese_chars": splits}))
    assert [pieces[n] for n in subwords_of(find_bert("own").vocabulary)("中文")] == wanted
