import json
import random
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
from conftest import FIXTURES
from hypothesis import given
from hypothesis import strategies as st

from tfmd import Document, Mention
from tfmd.formats import read_documents, write_documents
from tfmd.metrics.report import coreference_report

OFFICIAL_NAMES = {"muc": "muc", "b_cubed": "bcub", "ceaf_e": "ceafe", "lea": "lea"}
# What the CorefUD scorer (4fd7b0e) printed for the file that `write_widened` makes.
WIDENED = FIXTURES / "corefud-widened.json"


def write_widened(key, path, seed=0):
    """The key with mentions widened or narrowed, heads moved, and links cut."""
    rng, documents = random.Random(seed), []
    for document in read_documents(key):
        starts = document.sentence_starts
        sentence = [
            range(a, a + len(s)) for a, s in zip(starts, document.sentences, strict=True) for _ in s
        ]
        chain_of = {span: n for n, cluster in enumerate(document.clusters) for span in cluster}
        mentions, clusters = {}, {}
        for mention in document.mentions:
            words, head = sentence[mention.start], mention.head
            start = min(head, max(words[0], mention.start + rng.choice([0, 0, 0, -1, -2, 1])))
            end = max(head, min(words[-1], mention.end + rng.choice([0, 0, 0, 1, 2, -1])))
            head = rng.randint(start, end) if rng.random() < 0.15 else head
            chain = chain_of[mention.span] if rng.random() < 0.9 else mention.span
            if (start, end) not in mentions:
                mentions[start, end] = Mention(start, end, extra={"head": head})
                clusters.setdefault(chain, []).append((start, end))
        changed = replace(document, clusters=list(clusters.values()))
        documents.append(changed.with_mentions(mentions.values()))
    write_documents(documents, path)


def assert_official(tfmd, key, response, expected):
    assert len(expected) == 6
    for case, wanted in expected.items():
        match, singletons = case.split(", ")
        flags = ["--match", match, *["--no-singletons"] * singletons.startswith("without")]
        found = tfmd("score", key, response, "--coref", "--json", *flags).json
        assert found["match"] == match
        assert 100 * found["conll_f1"] == pytest.approx(wanted["conll_f1"], abs=0.0051), case
        for ours, theirs in OFFICIAL_NAMES.items():
            percent = {name: 100 * value for name, value in found[ours].items()}
            assert percent == pytest.approx(wanted[theirs], abs=0.0051), (case, ours)


def test_the_corefud_scorers_results(tfmd, shared):
    folder = shared / "reference" / "corefud-scorer"
    expected = json.loads((folder / "expected.json").read_text())
    assert_official(tfmd, folder / "key.conllu", folder / "response.conllu", expected)


def test_its_results_where_the_matches_differ_and_through_jsonlines(tfmd, shared):
    key = shared / "reference" / "corefud-scorer" / "key.conllu"
    expected = json.loads(WIDENED.read_text())
    assert len({scores["conll_f1"] for scores in expected.values()}) == 6
    write_widened(key, "response.conllu")
    assert_official(tfmd, key, "response.conllu", expected)
    tfmd.must("convert", key, "-o", "key.jsonlines")
    tfmd.must("convert", "response.conllu", "-o", "response.jsonlines")
    tfmd.must("convert", "response.jsonlines", "-o", "back.conllu")
    assert_official(tfmd, "key.jsonlines", "back.conllu", expected)


def test_heads_are_udapis_also_after_empty_nodes(shared):
    import udapi

    path = shared / "samples" / "czech-corefud.conllu"
    theirs = {
        (" ".join(word.form for word in mention.words if not word.is_empty()), mention.head.form)
        for mention in udapi.Document(str(path)).coref_mentions
        if "," not in mention.span and not mention.head.is_empty()
    }
    ours = {(m.text, d.tokens[m.head]) for d in read_documents(path) for m in d.mentions}
    assert len(theirs) > 30 and theirs <= ours


partitions = st.lists(st.integers(0, 4), min_size=8, max_size=8)  # 0 is no mention


@given(partitions, partitions)
def test_lea_is_its_definition(gold, predicted):
    def links(entity):
        return set(combinations(entity, 2)) or {(entity[0], entity[0])}

    key, response = (
        [[(t, t) for t, e in enumerate(side) if e == n] for n in set(side) - {0}]
        for side in (gold, predicted)
    )
    found = set().union(*map(links, response))
    resolved = sum(len(k) * len(links(k) & found) / len(links(k)) for k in key)
    pair = (Document("d", [["a"] * 8], clusters=clusters) for clusters in (key, response))
    wanted = resolved / (sum(map(len, key)) or 1)
    assert coreference_report([tuple(pair)])["lea"]["recall"] == pytest.approx(wanted)


def write_chain(path, words, *mentions):
    record = {
        "doc_key": "d",
        "sentences": [words.split()],
        "clusters": [[[start, end] for start, end, _ in mentions]],
        "mentions": [{"start": start, "end": end, "head": head} for start, end, head in mentions],
    }
    Path(path).write_text(json.dumps(record))


@pytest.mark.parametrize(
    ("words", "mention", "matches"),
    [
        ("the old mill-house fell and it burnt", (1, 2, 2), {"head", "partial"}),
        ("the old mill-house fell and it burnt", (0, 3, 2), {"head"}),
        ("the old mill-house fell and it burnt", (0, 2, 1), {"exact", "partial"}),
        ("the old mill-house fell and it burnt", (0, 1, 1), set()),
        ("th e old mill-house fell and it burnt", (2, 3, 3), {"head", "partial"}),
        ("th e old mill-house fell and it burnt", (2, 3, 2), {"partial"}),
    ],
)
def test_each_match_also_across_tokenisations(tfmd, words, mention, matches):
    write_chain("gold", "the old mill-house fell and it burnt", (0, 2, 2), (5, 5, 5))
    write_chain("found", words, mention, (words.split().index("it"),) * 3)
    for match in ("exact", "head", "partial"):
        flags = ["--coref", "--match", match]
        assert tfmd("score", "gold", "found", *flags, "--json").json["muc"]["f1"] == (
            match in matches
        )
        alone = tfmd("score", "gold", "found", "--match", match, "--json").json
        assert (alone["gold"], alone["correct"]) == (2, 1 + (match in matches))
        compared = tfmd("compare", "gold", "found", "gold", *flags, "--measure", "lea_f1", "--json")
        assert (compared.json["a"], compared.json["match"]) == (match in matches, match)


def test_the_match_and_missing_heads_are_said(tfmd):
    write_chain("gold", "the mill fell and it burnt", (0, 1, 1), (4, 4, 4))
    write_chain("found", "the mill fell and it burnt", (0, 1, "mill"), (4, 4, None))
    assert "by exact match" in tfmd("score", "gold", "found", "--coref").out
    said = tfmd("score", "gold", "found", "--coref", "--match", "head").out
    assert (
        "by head match" in said
        and "Predicted mentions of several words that have no head: 1." in said
    )
    assert "Gold mentions of" not in said
    said = tfmd("score", "gold", "found", "--match", "head").out
    assert "by head match" in said and "that have no head: 1." in said
    assert "with --match" in tfmd("score", "gold", "found", "--match", "head", "--labels").error
    assert "does not apply" in tfmd("compare", "gold", "found", "found", "--match", "head").error
    assert read_documents("found")[0].mentions[0].extra == {"head": "mill"}
