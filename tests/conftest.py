import functools
import gc
import http.server
import json
import os
import shutil
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
import stand_ins
from browser import Browser, Tab
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tfmd.cli import main
from tfmd.corpora.sample import read_sample
from tfmd.formats import write_documents
from tfmd.models.names import BUNDLED_MODELS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:
    # Each core has a worker, and the networks are too small to gain from threads or optimised code.
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1", OMP_NUM_THREADS="1")
    os.environ.update(XLA_FLAGS="--xla_backend_optimization_level=0")
    threadpool_limits(1)

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
EXPORTED = FIXTURES / "export_version_1" / "litert"
TINY = """
tiny {
  train_path = train.jsonlines
  eval_path = dev.jsonlines
  test_path = test.jsonlines
  embedder = none
  context_embeddings { path = vectors.txt }
  contextualization_size = 16
  contextualization_layers = 1
  ffnn_size = 16
  learning_rate = 0.02
  batching = length
  batch_words = 150
  average_decay = 0.5
  max_step = 12
  eval_frequency = 4
  mention_selection_method = high_f1
}
"""


EVERY_MODEL = [
    pytest.param(name, marks=[pytest.mark.encoders] * (name == "english-large"))
    for name in BUNDLED_MODELS
]


@pytest.fixture(scope="session")
def shared():
    if "TFMD_TEST_DATA" not in os.environ:
        pytest.skip("TFMD_TEST_DATA does not name the folder of corpora and reference outputs")
    return Path(os.environ["TFMD_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module", autouse=True)
def short_garbage_collections():
    """Udapi collects after each file, and a walk over all of TensorFlow takes a second."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return stand_ins.write_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def tiny_elmo(tmp_path_factory):
    import tfmd.nn.backend  # noqa: F401  (sets TensorFlow's options)

    return stand_ins.write_elmo(tmp_path_factory.mktemp("elmo") / "module")


@pytest.fixture
def workspace(tmp_path):
    """The sample corpus, labelled by width, with word vectors and the experiment `tiny`."""
    words = set()
    for split, documents in read_sample().items():
        words |= {token for document in documents for token in document.tokens}
        labelled = (
            d.with_mentions(
                replace(m, label="word" if m.start == m.end else "phrase") for m in d.mentions
            )
            for d in documents
        )
        write_documents(labelled, f"{split}.jsonlines")
    stand_ins.write_vectors(tmp_path / "vectors.txt", sorted(words), size=12)
    (tmp_path / "experiments.conf").write_text(TINY)
    return tmp_path


@pytest.fixture
def dali_md(shared, tmp_path):
    """The working folder of a user of the original code."""
    source = shared / "reference" / "dali-md"
    for path in source.rglob("*"):
        if path.is_file():
            (tmp_path / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, tmp_path / path.relative_to(source))
    return tmp_path


@dataclass
class Outcome:
    _status: int
    out: str
    err: str
    is_checked: bool = field(default=False, compare=False)

    @property
    def status(self):
        self.is_checked = True
        return self._status

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The refusal, which must be the last line and the only one of its kind."""
        assert self.status != 0
        assert self.err.count("error: ") == 1
        line = self.err.splitlines()[-1]
        assert line.startswith("error: ")
        return line


@pytest.fixture
def tfmd(capsys):
    """Runs a command; keywords become `--set`. `tfmd.must` is for one that has to succeed."""
    outcomes = []

    def run(*arguments, **overrides):
        sets = [word for key, value in overrides.items() for word in ("--set", f"{key}={value}")]
        capsys.readouterr()
        status = main([*map(str, arguments), *sets])
        outcomes.append(Outcome(status, *capsys.readouterr()))
        return outcomes[-1]

    def must(*arguments, **overrides):
        outcome = run(*arguments, **overrides)
        assert outcome.status == 0, outcome.err
        return outcome

    run.must = must
    yield run
    unseen = [outcome.err for outcome in outcomes if not outcome.is_checked and outcome.status]
    assert not unseen, "a command failed, and the test did not look"


@pytest.fixture
def parser_stand_in(monkeypatch):
    """Takes the place of CoreNLP's process, and lists the requests that it gets."""
    from tfmd.runtime.corenlp.process import bridge

    requests = []

    def ask(request, doc_key):
        requests.append(request)
        return stand_ins.corenlp_answer(request)

    monkeypatch.setattr(bridge, "ask", ask)
    return requests


@pytest.fixture(scope="module")
def shared_tab(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield Tab(browser)
    browser.close()


@pytest.fixture
def tab(shared_tab):
    yield shared_tab
    assert shared_tab.take_errors() == []


@pytest.fixture
def server(tmp_path_factory):
    """A web server on this machine: its folder and its address."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    folder = tmp_path_factory.mktemp("served")
    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{running.server_port}"
        running.shutdown()
