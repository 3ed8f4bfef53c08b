"""The recommender, asked through the Java libraries that INCEpTION uses: make check-inception."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from served import STORY, as_a_command

from tfmd.formats import read_documents

pytestmark = pytest.mark.inception


def test_uima_reads_the_suggestions_and_its_annotations_are_kept():
    Path("story.txt").write_bytes((text := STORY.replace("\n", "\r\n")).encode())
    java = [
        "java",
        "-cp",
        f"{os.environ['TFMD_TEST_TOOL']}/jars/*",
        ROOT / "tests/uima/Client.java",
    ]
    with as_a_command("--token", "secret", "--map", "person=PER", "--learn", "learning") as client:
        address = f"http://127.0.0.1:{client.port}/token/secret/inception"
        subprocess.run([*java, address, "story.txt", "outcome.json"], check=True)
    outcome = json.loads(Path("outcome.json").read_bytes())
    assert (outcome["train"], outcome["text"]) == (204, text)
    assert [(words, label, score > 0.5) for words, label, _, score in outcome["found"]] == [
        ("Ada", "PER", True),
        ("sold", "mine", False),
        ("her bicycle", "object", True),
        ("her", "PER", True),
        ("The miller", "PER", True),
        ("Galway", "place", True),
    ]
    assert [words for words, _, is_suggested, _ in outcome["found"] if not is_suggested] == ["sold"]
    (kept,) = read_documents("learning/corrections")
    assert [(mention.text, mention.label) for mention in kept.mentions] == [("sold", "mine")]
