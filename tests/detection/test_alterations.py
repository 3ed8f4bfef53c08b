import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfmd import Document, Mention
from tfmd.detection.distillation.alterations import Alterations, Sentence, altered_copies


def marked(text):
    """`[label` opens a mention, and `]` closes it."""
    tokens, mentions, opened = [], [], []
    for word in text.split():
        if word.startswith("["):
            opened.append((len(tokens), word[1:]))
        elif word == "]":
            start, label = opened.pop()
            mentions.append(Mention(start, len(tokens) - 1, score=1.0, label=label))
        else:
            tokens.append(word)
    return Sentence(tokens, mentions)


def texts(sentence):
    return sorted(" ".join(sentence.tokens[m.start : m.end + 1]) for m in sentence.mentions)


def outcomes(name, sentence, *others):
    alterations = Alterations(list(map(marked, (sentence, *others))), np.random.default_rng(0))
    copies = (getattr(alterations, name)(marked(sentence)) for _ in range(200))
    return {" ".join(copy.tokens): texts(copy) for copy in copies if copy}


@given(st.lists(st.integers(0, 6), min_size=2, max_size=2).map(sorted), st.integers(0, 3))
def test_a_splice_keeps_just_the_mentions_that_it_does_not_cut(place, size):
    letters, new = "abcdef", "XYZ"[:size]
    spans = [(start, end) for start in range(6) for end in range(start, 6)]
    first, stop = place
    expected = []
    for start, end in spans:
        if end < first or start >= stop:
            expected.append(letters[start : end + 1])
        elif start <= first and end + 1 >= stop:
            expected.append(letters[start:first] + new + letters[stop : end + 1])
    sentence = Sentence(list(letters), [Mention(*span) for span in spans])
    found = texts(sentence.spliced(first, stop, Sentence(list(new))))
    assert found == sorted(" ".join(text) for text in expected if text)


def test_a_name_gives_way_to_another_of_its_label_with_what_that_nests():
    donors = "See [o Bank of [p Holm ] ] .", "Ask [x Ida ] ."
    found = outcomes("other_name", "We met [x the head of [o Acme ] ] .", *donors)
    assert found == {
        "We met the head of Acme .": ["Acme", "the head of Acme"],
        "We met the head of Bank of Holm .": ["Bank of Holm", "Holm", "the head of Bank of Holm"],
    }


def test_any_word_can_become_a_name_in_the_names_case():
    assert outcomes("word_as_name", "Ask [x Ida ] will") == {"Ask Will will": ["Will"]}
    assert outcomes("word_as_name", "Ask [x NATO ] us") == {"Ask US us": ["US"]}


def test_a_phrase_becomes_a_title_with_and_without_quotation_marks():
    found = outcomes("other_title", "[x We ] read [abstract Big Rain ]", "go with [o the wind ] .")
    for title in ("The Wind", "Go with the Wind"):
        assert found[f"We read “ {title} ”"] == found[f"We read {title}"] == [title, "We"]
    assert not outcomes("other_title", "[x We ] met [x Ida Holm ]", "go with [o the wind ] .")


def test_a_coordination_grows_with_the_mention_around_it():
    found = outcomes("longer_coordination", "Ask [g [x Ida ] and [y us ] ] .", "See [x Ola ] .")
    assert found["Ask Ida , Ola and us ."] == ["Ida", "Ida , Ola and us", "Ola", "us"]


def test_markup_changes_no_mention():
    found = outcomes("markup", "Ask [x the porter ] .")
    assert "Ask < b > the porter < / b > ." in found and "# # Ask the porter ." in found
    assert all(mentions == ["the porter"] for mentions in found.values())


def test_copies_are_seeded_and_their_mentions_fit_them():
    one = marked("Then [x Ida ] and [x Ola ] read [abstract Big Rain ] in [p the mill ] .")
    document = Document("d", [one.tokens], list(one.mentions))
    copies, again = (altered_copies([document] * 40, 0.5, np.random.default_rng(1)) for _ in "ab")
    assert copies == again and 12 <= len(copies.sentences) <= 20
    places = [copies.tokens[m.start : m.end + 1] for m in copies.mentions if m.label == "p"]
    assert places == [["the", "mill"]] * len(copies.sentences)
