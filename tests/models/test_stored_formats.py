"""What a release stored must open in every later one. Never regenerate these fixtures."""

import shutil

import pytest
from conftest import FIXTURES

from tfmd.formats import read_documents


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(FIXTURES / "version_1", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["words", "pieces"])
def test_version_1_models_give_their_mentions_from_a_version_1_cache(tfmd, name):
    assert tfmd("evaluate", name, "--ratio", 1, "--output", "found").status == 0
    assert_as_expected(name)


@pytest.mark.parametrize("runtime", ["litert", "savedmodel"])
def test_version_1_exports_give_their_mentions(tfmd, runtime):
    model = FIXTURES / "export_version_1" / runtime
    assert (
        tfmd("predict", "text.jsonlines", "--model", model, "--ratio", 1, "-o", "found").status == 0
    )
    assert_as_expected("pieces")


def assert_as_expected(name):
    (found,), (wanted,) = read_documents("found"), read_documents(f"expected.{name}.jsonlines")
    assert [(m.span, m.label) for m in found.mentions] == [
        (m.span, m.label) for m in wanted.mentions
    ]
    scores = [m.score for m in wanted.mentions]
    assert [m.score for m in found.mentions] == pytest.approx(scores, abs=1e-4)


def test_a_version_1_checkpoint_resumes(tfmd):
    outcome = tfmd("train", "words", max_step=21)
    assert outcome.status == 0
    assert "Resuming at step 20" in outcome.err


@pytest.mark.parametrize("name", ["words", "context", "resolver"])
def test_version_1_singleton_models_and_resolvers_give_what_they_gave(tfmd, monkeypatch, name):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "downstream_version_1", "downstream"))
    model = ["--model"] if name == "resolver" else ["--given-mentions", "--singleton-model"]
    assert tfmd("predict", "text.jsonlines", *model, f"logs/{name}", "-o", "found").status == 0
    (found,), (wanted,) = read_documents("found"), read_documents(f"expected.{name}.jsonlines")
    assert found.chains == wanted.chains != []
    probabilities = [mention.singleton_probability for mention in wanted.mentions]
    assert [m.singleton_probability for m in found.mentions] == pytest.approx(
        probabilities, abs=1e-3
    )
