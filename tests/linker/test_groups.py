from dataclasses import replace

import pytest

import tfmd as package


def chains(document):
    texts = {mention.span: mention.text for mention in document.mentions}
    return [[texts[span] for span in chain] for chain in document.chains]


@pytest.fixture(scope="module")
def detector():
    return package.load("english-2", chains=True, singletons=True)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Ada and Tom left the house. They were late.", [["Ada and Tom", "They"]]),
        ("Ada, Nora, and Tom came in. Their boots were wet.", [["Ada, Nora, and Tom", "Their"]]),
        ("Ada and Tom left. It rained. A bell rang. They were late.", []),
        ("We saw Ada, and Tom left. They say so.", []),
        ("Ada and Tom left the house.", []),
    ],
)
def test_a_coordination_is_the_antecedent_of_a_near_they(detector, text, wanted):
    document = detector(text)
    assert [chain for chain in chains(document) if " and " in chain[0]] == wanted
    assert sorted(sum(document.clusters, [])) == [mention.span for mention in document.mentions]
    for mention in document.mentions:
        assert text[mention.start_char : mention.end_char] == mention.text
        assert mention.kind and mention.singleton_probability is not None
        assert (mention.link_score is not None) == (mention.span in document.linked_spans)


def test_unsure_mentions_have_no_bearing_on_a_coordination(detector):
    text = "Ada and Tom left. They were late. The baker and his wife came. They sang."
    wider = package.load("english-2", chains=True, singletons=True, unsure_down_to=0.001)(text)
    sure = detector(text)
    assert len(wider.mentions) > len(sure.mentions) and wider.chains == sure.chains
    assert [m for m in wider.mentions if m.score >= 0.5] == sure.mentions


@pytest.mark.parametrize("score", [None, 0.9])
def test_given_mentions_get_no_further_ones(score):
    found = package.load("english-2")("Ada and Tom left the house. They were late.")
    given = found.with_mentions(replace(mention, score=score) for mention in found.mentions)
    linked = package.load("english-2", chains=True, given_mentions=True)(given)
    assert [m.span for m in linked.mentions] == [m.span for m in given.mentions]
