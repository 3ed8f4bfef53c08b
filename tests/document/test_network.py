from dataclasses import replace

from marked_texts import linked

from tfmd.document.network import network_of
from tfmd.document.voices import Speech, Voices

STORY = """{Ada|ada} met {Tom|tom} at {Elm Hall|hall place}. {She|ada} liked {him|tom}.

“<<Come in,|ada tom>>” said {Ada|ada}, “<<and sit.|ada tom>>”

“<<Is {Nora|nora} here?|tom ada>>”

“<<No.|ada tom>>”

{{Ada|ada} and {Tom|tom}|both} waited for {a maid|maid}. {Eve|eve} slept."""


def ties(network, text):
    return {
        (e.kind, e.source.name, e.target.name): [
            text[p.start_char : p.end_char] for p in e.passages
        ]
        for e in network.edges
    }


def test_each_edge_has_the_turns_or_sentences_behind_it():
    document = linked(STORY)
    network = network_of(document)
    assert [node.name for node in network.nodes] == ["Ada", "Tom"]
    assert ties(network, document.text) == {
        ("speaks_to", "Ada", "Tom"): ["Come in,” said Ada, “and sit.", "No."],
        ("speaks_to", "Tom", "Ada"): ["Is Nora here?"],
        ("named_with", "Ada", "Tom"): [
            "Ada met Tom at Elm Hall.",
            "Ada and Tom waited for a maid.",
        ],
    }
    assert [edge.weight for edge in network.edges] == [2, 2, 1]


def test_types_and_counts_choose_the_nodes():
    network = network_of(linked(STORY), ["person", "place"])
    assert [node.name for node in network.nodes] == ["Ada", "Tom", "Elm Hall"]
    assert network_of(linked(STORY), min_mentions=4).nodes == []


def test_the_narrator_and_a_speaker_whom_nothing_mentions_are_nodes():
    document = linked("{I|me} saw {Tom|tom}. Sit down.", narrator="me")
    turn = Speech(4, 6, None, (2, 2), 1.0, "Chair")
    document = replace(document, voices=Voices([turn], document.voices.narrator))
    assert ties(network_of(document), document.text) == {
        ("speaks_to", "Chair", "Tom"): ["Sit down."],
        ("named_with", "I", "Tom"): ["I saw Tom."],
    }


def test_a_long_list_of_names_ties_nobody_and_says_so(caplog):
    names = ", ".join(f"{{Name{n}|n{n}}}" for n in range(51))
    assert network_of(linked(f"Present were {names}.")).edges == []
    assert "names more than 50" in caplog.text
