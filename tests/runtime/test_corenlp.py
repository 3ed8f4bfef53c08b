"""Fetching, starting and feeding CoreNLP, without it. test_real_corenlp.py runs the real one."""

import hashlib
import sys
from pathlib import Path

import pytest

import tfmd as package
from tfmd.document import Document
from tfmd.runtime.corenlp import jars, process
from tfmd.runtime.corenlp.requests import analyse, link
from tfmd.settings.experiments import load_experiment

STORY = Document("nw/story", [["Ada", "’s", "a b", ""], [], ["“", "Ada", "ran", "”"]])


@pytest.fixture
def repository(server, monkeypatch):
    folder, address = server
    (folder / "tool.jar").write_bytes(b"classes")
    monkeypatch.setattr(jars, "REPOSITORY", address)
    monkeypatch.setattr(jars, "JARS", {"tool.jar": hashlib.sha256(b"classes").hexdigest()})
    monkeypatch.setenv("TFMD_CORENLP", "jars")
    return folder


@pytest.fixture
def java(repository, monkeypatch, tmp_path):
    """Makes `java` a Python program, which has the modules that it is given."""

    def install(program, modules="jdk.compiler"):
        path = tmp_path / "bin" / "java"
        path.parent.mkdir(exist_ok=True)
        listing = f"if '--list-modules' in sys.argv: sys.exit(print('{modules}'))"
        path.write_text(f"#!{sys.executable}\nimport sys\n{listing}\n{program}\n")
        path.chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    yield install
    process.bridge.stop()


def test_a_jar_is_fetched_once_and_never_run_with_another_checksum(repository):
    (repository / "tool.jar").write_bytes(b"others")
    with pytest.raises(package.TfmdError, match=r"checksum; put http.*/tool.jar into .*jars"):
        jars.class_path()
    assert not Path("jars/tool.jar").exists()
    (repository / "tool.jar").write_bytes(b"classes")
    assert jars.class_path() == str(Path("jars/tool.jar").resolve())
    (repository / "tool.jar").unlink()
    assert Path(jars.class_path()).read_bytes() == b"classes"
    Path("jars/tool.jar").write_bytes(b"changed")
    with pytest.raises(package.TfmdError, match=r"tool.jar: is not the file .* delete it"):
        jars.class_path()


def test_without_a_jdk_the_message_says_what_to_install_and_nothing_is_fetched(
    java, workspace, tfmd
):
    Path("experiments.conf").write_text("sieve { task = corenlp, train_path = train.jsonlines }")
    assert "needs Java, which is not on the PATH; install a JDK" in tfmd("train", "sieve").error
    java("", modules="java.base")
    assert "has no compiler" in tfmd("train", "sieve").error
    assert not Path("jars").exists()


def test_one_process_answers_until_it_dies_and_then_another_is_started(java):
    java(
        "for n, line in enumerate(sys.stdin):\n"
        "    if n == 3: sys.exit('java.lang.OutOfMemoryError\\n\\tat a place')\n"
        "    print('[warning] from the machine')\n"
        """    print('{"error": "a fault"}' if n == 1 else '{"count": %d}' % n, flush=True)"""
    )
    assert process.bridge.ask({}, "a") == {"count": 0}
    with pytest.raises(package.TfmdError, match=r"'b': .* failed \(a fault\)"):
        process.bridge.ask({}, "b")
    assert process.bridge.ask({}, "c") == {"count": 2}
    with pytest.raises(package.TfmdError, match=r"'d': .* status 1 \(java.lang.OutOfMemoryError\)"):
        process.bridge.ask({}, "d")
    assert process.bridge.ask({}, "e") == {"count": 0}


def test_a_request_keeps_every_tokens_place_and_reports_what_it_cannot_take(
    parser_stand_in, caplog
):
    assert link("sieve", STORY, [(5, 5), (0, 0), (3, 4), (0, 0)]) == [[(0, 0), (5, 5)]]
    (request,) = parser_stand_in
    assert request["sentences"] == [["Ada", "'s", "a_b", "_"], ['"', "Ada", "ran", '"']]
    assert (request["spans"], request["genre"]) == ([(0, 0), (5, 5)], "nw")
    assert "1 mentions cross sentences" in caplog.text


def test_an_analysis_is_cached_by_its_text_and_spans(parser_stand_in):
    own = analyse(STORY, None, Path("cache"))
    assert analyse(Document("other key", STORY.sentences), None, Path("cache")) == own
    assert len(parser_stand_in) == 1
    assert list(analyse(STORY, [(0, 1)], Path("cache")).mentions) == [(0, 1)]
    assert list(own.mentions) == [(0, 0), (5, 5)]


@pytest.mark.parametrize(
    ("sentences", "message"),
    [([["a"] * 100] * 101, "has 10,100 tokens"), ([["a"], ["a"] * 501], "sentence 2 of 'long'")],
)
def test_a_text_past_the_limits_is_refused_before_java_starts(sentences, message, parser_stand_in):
    with pytest.raises(package.TfmdError, match=message):
        analyse(Document("long", sentences), None, None)
    assert not parser_stand_in


def test_the_rules_score_as_a_detector_and_feed_a_system(java, workspace, tfmd, parser_stand_in):
    java("")
    Path("experiments.conf").write_text(
        "sieve { task = corenlp, train_path = train.jsonlines, test_path = story.jsonlines }"
    )
    Path("story.jsonlines").write_text(
        '{"doc_key": "a", "sentences": [["Ada", "met", "Bo", "and", "Ada", "ran", "home"]], '
        '"clusters": [[[0, 0], [4, 4]], [[6, 6]]]}'
    )
    assert tfmd("train", "sieve").status == 0
    rules = tfmd("evaluate", "sieve", "--json", corenlp_system="mentions").json
    assert (rules["gold"], rules["predicted"], rules["correct"]) == (3, 3, 2)
    linked = tfmd("evaluate", "sieve", "--json").json
    assert (linked["conll_f1"], linked["trained_on"]) == (1, "its makers' data (not retrained)")
    cached = set(Path("corenlp_cache").iterdir())
    assert package.load("logs/sieve")("Bo saw Bo.").chains == [[(0, 0), (2, 2)]]
    assert set(Path("corenlp_cache").iterdir()) == cached


@pytest.mark.parametrize(
    ("experiment", "setting", "message"),
    [
        ("sieve_conll", "mention_source=own", "write corenlp"),
        ("sieve_conll", "singleton_features=[pairs]", "learns no features"),
        ("clark_conll", "singleton_filter=pairs", "only the sieve"),
        ("clark_retrained_conll", "singleton_filter=pairs", "filters no pairs"),
        ("clark_retrained_conll", "singleton_features=[pairs]", "features are CoreNLP's"),
        ("rules_conll", "mention_source=gold", "the rules alone"),
        ("berkeley_conll", "max_epochs=0", "above 0"),
    ],
)
def test_settings_that_cannot_work_are_refused(experiment, setting, message):
    with pytest.raises(package.TfmdError, match=message):
        load_experiment(experiment, overrides=[setting])
