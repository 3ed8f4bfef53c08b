"""What a release stored must open in every later one. Never regenerate these fixtures."""

import shutil
from pathlib import Path

import pytest

from tfmd.formats import read_documents

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(FIXTURES / "version_1", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["words", "pieces"])
def test_version_1_models_give_their_mentions_from_a_version_1_cache(tfmd, name):
    assert tfmd("evaluate", name, "--ratio", 1, "--output", "found").status == 0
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
