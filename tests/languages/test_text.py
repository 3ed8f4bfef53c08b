"""Raw text: sentences, tokens and their offsets."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from samples import TEXTS

from tfmd import Mention, TfmdError
from tfmd.formats import read_documents, write_documents
from tfmd.formats.texts.text import from_text
from tfmd.languages.segmentation import segment


def lines(text):
    return [" ".join(sentence) for sentence in from_text(text).sentences]


@given(TEXTS)
def test_every_character_but_space_is_in_one_token_at_its_offset(text):
    document = from_text(text)
    rest = list(text)
    for token, start in zip(document.tokens, document.token_starts, strict=True):
        assert token and "".join(rest[start : start + len(token)]) == token
        rest[start : start + len(token)] = [""] * len(token)
    assert not "".join(rest).strip()
    assert document.token_starts == sorted(document.token_starts)
    assert all(document.sentences)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("She saw the old\n  mill today.", ["She saw the old mill today ."]),
        ("She saw\r\nLena. Go\r\n\r\nNow", ["She saw Lena .", "Go", "Now"]),
        ("“Go,” said Zoë. It’s hers.", ["“ Go , ” said Zoë .", "It ’s hers ."]),
        (
            '"Stop. I won\'t." "Why?" she asked.',
            ['" Stop .', "I wo n't . \"", '" Why ? " she asked .'],
        ),
        ("Five--Mr. Lee's _own_ U.S. men.", ["Five -- Mr. Lee 's _ own _ U.S. men ."]),
        ("# Tools\nYou need:\n- a saw\n- glue", ["# Tools", "You need :", "- a saw", "- glue"]),
        ("CHAPTER I\n \nIt cost $1,000.50...", ["CHAPTER I", "It cost $ 1,000.50 ..."]),
        ("See https://a.example/b_c.", ["See https://a.example/b_c ."]),
        (" \n", []),
    ],
)
def test_ordinary_text(text, wanted):
    assert lines(text) == wanted
    assert lines(unicodedata.normalize("NFD", text)) == [
        unicodedata.normalize("NFD", line) for line in wanted
    ]


@pytest.mark.parametrize(
    ("text", "span", "wanted"),
    [
        ("🦊 Mira fed the fox.", (1, 1), ("Mira", 2, 6)),
        ("Ola ran.\r\nShe fell.", (3, 3), ("She", 10, 13)),
        ("Ida left.\n\n\nShe came back.", (3, 3), ("She", 12, 15)),
        ("We met Ana  Ruiz there.", (2, 3), ("Ana  Ruiz", 7, 16)),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_offsets_fit_the_file_as_given_and_survive_jsonlines(text, span, wanted, encoding):
    Path("a.txt").write_bytes(text.encode(encoding))
    document = read_documents("a.txt")[0].with_mentions([Mention(*span)])
    assert [(m.text, m.start_char, m.end_char) for m in document.mentions] == [wanted]
    write_documents([document], "a.jsonlines")
    assert read_documents("a.jsonlines") == [document]


def test_each_line_can_be_made_one_sentence():
    text = "Ada ran. She fell\r\nand rose\n \nagain\rBen"
    found = [" ".join(text[a:b] for a, b in tokens) for tokens in segment(text, lines=True)]
    assert found == ["Ada ran . She fell", "and rose", "again", "Ben"]


def test_long_runs_are_whole():
    assert lines("x" * 200_000) == ["x" * 200_000]
    assert from_text("the cat and " * 30_000).token_count == 90_000
    assert from_text(" \n" * 100_000 + "." * 100_000).token_count == 1


@pytest.mark.parametrize(
    "prose", ["So am I", "Plan B\nVitamin E", "1 day I went to the shop and bought milk", ""]
)
def test_prose_is_not_taken_for_columns(prose):
    Path("a.txt").write_text(prose)
    assert [document.text for document in read_documents("a.txt")] == [prose]


def test_a_record_may_hold_text_alone_but_no_wrong_offsets():
    Path("a.jsonl").write_text(json.dumps({"text": "Ada ran.", "year": 1843}))
    (document,) = read_documents("a.jsonl")
    assert (document.sentences, document.extra) == ([["Ada", "ran", "."]], {"year": 1843})
    Path("a.jsonl").write_text('{"text": " Ada", "sentences": [["Ada"]], "token_starts": [0]}')
    with pytest.raises(TfmdError, match="a.jsonl:1: .* token 0 is not at character 0"):
        read_documents("a.jsonl")


def test_marked_text_nests(tfmd):
    mentions = [Mention(0, 0), Mention(2, 2, label="person"), Mention(2, 3, label="object")]
    write_documents([from_text("Ada sold her\nbicycle.").with_mentions(mentions)], "a")
    wanted = "[Ada] sold [[her|person]\nbicycle|object].\n"
    assert tfmd("convert", "a", "--to", "text").out == wanted
