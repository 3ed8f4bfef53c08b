"""Each kind of line, on texts whose links are marked in them."""

import pytest
from marked_texts import chains, linked

from tfmd import Corrections, TfmdError
from tfmd.formats import read_documents, write_documents
from tfmd.formats.texts.text import from_text

SISTERS = """{Elizabeth Bennet|e} read, and {she|e} laughed. {Lizzy|l} sang. {Her|l} voice was low.

{Miss Bennet|e} came down. {She|e} was ill.

“<<{I|e} am better,|e l>>” said {she|e}.

{Elizabeth|e} and {Jane|j} went to {Longbourn|h}, and {Elizabeth|e} thanked {Heaven|e}."""
PARENTS = """{Mr. Bennet|b} sat. {Mrs. Bennet|b} came in, and {she|b} scolded {him|b}.

“<<{I|b} am cross,|b j>>” said {she|b}.

“<<Are {you|b}?|j b>>” said {Jane|j}.

“<<{I|b} am not,|b j>>” said {Mr. Bennet|b}."""
TALK = """{Ada|a} met {Tom|t} and {Eve|e}.

“<<{I|a} saw {you|t},|a t>>” {she|a} said, “<<with {my|a} dog.|a t>>”

“<<Yes.|t a>>”

“<<Yes.|a t>>”"""


def corrected(marked, lines, **options):
    return Corrections(lines).apply(linked(marked, **options))


def people(document):
    return [(q.speaker_name, q.addressee and q.addressee.name) for q in document.quotations]


def test_join_takes_a_whole_entity_by_its_main_name_and_only_the_uses_of_a_side_name():
    document = corrected(SISTERS, "join elizabeth | LIZZY\njoin Jane | Miss  Bennet")
    found = chains(document)
    assert found["Elizabeth Bennet"] == [
        *("Elizabeth Bennet", "she", "Lizzy", "Her", "Elizabeth", "Elizabeth", "Heaven")
    ]
    assert found["Miss Bennet"] == ["Miss Bennet", "She", "I", "she", "Jane"]
    assert people(document) == [("Miss Bennet", "Elizabeth Bennet")]


def test_the_same_lines_give_the_same_entities_after_a_change_of_model():
    lines = "join Elizabeth | Lizzy\njoin Jane | Miss Bennet\ndrop Heaven"
    other = SISTERS.replace("|l}", "|e}").replace("Heaven|e", "Heaven|x")
    assert corrected(other, lines).clusters == corrected(SISTERS, lines).clusters


def test_apart_takes_the_pronouns_and_turns_along():
    document = corrected(PARENTS, "apart Mr Bennet | Mrs Bennet")
    assert chains(document) == {
        "Mrs. Bennet": ["Mrs. Bennet", "she", "I", "she", "you"],
        "Mr. Bennet": ["Mr. Bennet", "him", "I", "Mr. Bennet"],
        "Jane": ["Jane"],
    }
    assert people(document) == [
        *(("Mrs. Bennet", "Jane"), ("Jane", "Mrs. Bennet"), ("Mr. Bennet", "Jane"))
    ]
    assert Corrections("apart Mr. Bennet | Mrs. Bennet").apply(document) == document


def test_apart_takes_the_names_that_are_more_like_the_second():
    marked = "{Mary|m} read. {Mary King|m} danced. {Miss King|m} left. {Mary|m} slept."
    found = chains(corrected(marked, "apart Mary | Mary King"))
    assert found == {"Mary": ["Mary", "Mary"], "Mary King": ["Mary King", "Miss King"]}


def test_a_place_tells_two_of_one_name_apart():
    marked = "{John|a} rode, and {he|a} fell. {John|b} walked, and {he|a} whistled."
    lines = "move and [he] whistled | [John] walked\nrename [John] rode | John the rider"
    assert chains(corrected(marked, lines)) == {"John the rider": ["John", "he"]} | {
        "John": ["John", "he"]
    }
    assert len(corrected(marked, "move he @15 | ?").entities) == 3


def test_rename_type_and_drop_survive_a_file():
    lines = "rename Lizzy | Eliza\ntype Longbourn | place\ndrop Heaven | Jane\njoin Eliza | Jane"
    write_documents([corrected(SISTERS, lines)], "a.jsonlines")
    (document,) = read_documents("a.jsonlines")
    assert [(e.name, e.other_names, e.label, len(e.mentions)) for e in document.entities] == [
        ("Elizabeth Bennet", ["Elizabeth", "Miss Bennet"], "person", 8),
        ("Eliza", ["Lizzy"], "person", 2),
        ("Longbourn", [], "place", 1),
    ]


def test_a_dropped_speaker_leaves_the_words_to_nobody():
    assert people(corrected(TALK, "drop Tom"))[1:] == [("Ada", None), (None, "Ada"), ("Ada", None)]


def test_a_new_speaker_takes_the_whole_turn_with_its_pronouns():
    document = corrected(TALK, 'speaker "with my dog" | Eve')
    assert people(document) == [("Eve", "Tom"), ("Eve", "Tom"), ("Tom", "Ada"), ("Ada", "Tom")]
    assert [q.score for q in document.quotations] == [1, 1, 0.8, 0.8]
    assert chains(document)["Eve"] == ["Eve", "I", "she", "my"]
    swapped = corrected(TALK, "speaker I saw you | Tom")
    assert people(swapped)[0] == ("Tom", "Ada") and chains(swapped)["Ada"] == ["Ada", "you"]


def test_words_that_stand_twice_need_their_start(caplog):
    starts = [q.start_char for q in linked(TALK).quotations[2:]]
    assert people(corrected(TALK, "speaker Yes | Eve")) == people(linked(TALK))
    assert f"2 times; give more words, or add its start_char, such as @{starts[0]}," in caplog.text
    document = corrected(TALK, f"speaker Yes @{starts[1]} | ? | Eve")
    assert people(document)[2:] == [("Tom", "Ada"), (None, "Eve")]


def test_the_narrator_is_called_i():
    marked = "{I|me} woke. “<<{Watson|w}!|- w>>” {I|me} rose."
    document = corrected(marked, "join I | Watson", narrator="me")
    assert (document.narrator.name, len(document.narrator.mentions)) == ("Watson", 3)


def test_each_line_that_matches_nothing_is_reported_and_the_others_apply(caplog):
    lines = "join Ada | Tomm | Eve\nmove [he] ran | Ada\nmove Ada [met] | Tom\ndocument b\ndrop Ada"
    assert chains(corrected(TALK, lines))["Ada"][:2] == ["Ada", "Eve"]
    assert [message.removeprefix("corrections:") for message in caplog.messages] == [
        "1: is applied only in part: nothing is called 'Tomm'; did you mean 'Tom'?",
        "2: matches nothing: the text does not have '[he] ran'; copy the words from it",
        "3: matches nothing: no mention was found at 'Ada [met]'; check it on the page",
        "5: matches nothing: no document has the doc_key 'b'",
    ]


def test_a_document_without_chains_is_refused():
    document = linked(TALK).with_input_clusters()
    with pytest.raises(TfmdError, match="not linked.*--chains"):
        Corrections("drop Ada").apply(document)
    assert Corrections("drop Ada").apply(from_text("", "empty")).mentions == []
