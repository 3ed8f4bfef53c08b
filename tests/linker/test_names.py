"""Which names are one person's or thing's, and who tells the story."""

import numpy as np
import pytest

import tfmd as package
from tfmd.languages.english.names import parse_name
from tfmd.linker.names.forms import Form
from tfmd.linker.names.people import find_people

FILLER = "The rain fell on the roof. A cart went down the lane to the market.\n\n"


@pytest.fixture(scope="module")
def linking():
    return package.load(chains=True)


def entity_of(document, words, occurrence=-1):
    """That of the shortest mention which holds those words."""
    text = document.text
    start = text.rindex(words) if occurrence < 0 else text.index(words)
    holding = [
        m for m in document.mentions if m.start_char <= start < start + len(words) <= m.end_char
    ]
    return document.entity_numbers()[min(holding, key=lambda m: len(m.text)).span]


@pytest.mark.parametrize(
    "groups",
    [
        [["Ada", "Miss Ada", "Ada Byrne"], ["Mr. Byrne"], ["Mrs. Byrne"]],
        [["Mr. Kemp", "Kemp", "Mr. Lloyd Kemp"], ["Colonel Lloyd"], ["Miss Kemp"]],
        [["Mrs. Dane", "Joy Dane"], ["Lady Moss"], ["Ivy", "Ivy Moss", "Miss Moss"]],
        [["Okafor", "Chidi", "Chidi Okafor"]],
        [["Lady Moss"], ["Sir Hugh", "Sir Hugh Moss"], ["Mr. Hugh Dane"]],
        [["Dr. Lee", "Mr. Lee"], ["Jo Park"], ["Jo Chen"]],
        [["Ann B. Roe", "Ann Beth Roe", "Ann Roe"], ["Beth Roe"], ["Roe Ann"]],
        [["Louis XIV"], ["Louis XV"], ["Louis Dane"]],
        [["Major Finn"], ["Judge Finn"]],
        [["Zoë Hart", "Zoe Hart", "Prime Minister Hart"]],
        [["Katherine Moss", "Kate"]],
    ],
)
def test_which_names_are_one_persons(groups):
    """Shorter names are the commoner ones, as in a book."""
    phrases, forms, owners = [phrase for group in groups for phrase in group], {}, []
    for number, phrase in enumerate(phrases):
        name = parse_name(phrase.split(), 0)
        uses = 100 // len(name.words) - number - 20 * (name.title == "miss")
        form = forms.setdefault(name, Form(name, [], name.gender))
        form.rows += range(len(owners), len(owners) + uses)
        owners += [phrase] * uses
    people = find_people(list(forms.values()), np.arange(len(owners), dtype=np.int32))
    found = [sorted({owners[row] for row in person.rows}) for person in people]
    assert sorted(found) == sorted(map(sorted, groups))


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("Nadia Ferro chaired the meeting. Later Consul Ferro resigned.", "Nadia", "Consul"),
        ("Owen Pratt, also known as Ferret, kept the inn. All feared Ferret.", "Owen", "Ferret"),
        ("The Harbour Safety Board (HSB) met today. The HSB closed the pier.", "Board", "HSB"),
        ("Robert Lisle sold the farm. His neighbours miss Bob.", "Robert", "Bob"),
        ("Amos Reed Jr. runs the shop. Amos Reed is proud of it.", "Amos", "Amos"),
        ("Admiral Moss came aboard. The crew saluted the Admiral.", "Moss", "the Admiral"),
    ],
)
def test_names_that_meet(linking, text, first, last):
    document = linking(text)
    assert entity_of(document, first, 0) == entity_of(document, last)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("Amos Reed dug the well. Amos Reed Jr. filled it in.", "Amos", "Amos"),
        ("Group 1 got the drug. Group 2 got a placebo. Group 1 improved.", "Group 1", "Group 2"),
        ("Mice in cage 3 slept. Mice in cage 4 ran.", "cage 3", "cage 4"),
        ("Delta Foods made a loss. Harbour Foods made a profit.", "Delta", "Harbour"),
        ("John the cooper quarrelled with John the carter.", "John", "John"),
    ],
)
def test_names_that_stay_apart(linking, text, first, last):
    document = linking(text)
    assert entity_of(document, first, 0) != entity_of(document, last)


def test_a_shared_surname_goes_by_its_context_and_joins_nobody(linking):
    part = "{} Quarles opened a shop. In May Quarles sold it.\n\n"
    document = linking(part.format("Peter") + FILLER * 30 + part.format("Simon"))
    names = {e.name: e.kinds["name"] for e in document.entities if "Quarles" in e.name}
    assert names == {"Peter Quarles": 2, "Simon Quarles": 2}


def test_a_name_meets_the_one_who_answers_to_it(linking):
    talk = '"Is the boat ready, Mr. Hale?" asked Nora.\n\n"It is ready," said Duncan.\n\n'
    document = linking((talk + FILLER) * 4)
    assert entity_of(document, "Mr. Hale") == entity_of(document, "Duncan")


def test_an_entity_has_its_full_name_and_a_form_of_address_is_none(tfmd):
    text = (
        'Ada rose early. Ada Byrne was the miller, and Ada was proud of it.\n\n"Sir, the wheel is '
        'broken," said a boy.'
    )
    rows = tfmd.must("entities", "--text", text, "--named", "--to", "csv").out.splitlines()
    assert [row.split(",")[2:4] for row in rows[1:]] == [["Ada Byrne", "Ada"]]


def test_the_narrator_is_one_entity_with_the_name_that_others_call_out(linking):
    scene = (
        'I walked to the mill, and my boots were wet.\n\n"You are late, Hester," said Mr. Kemp.'
        '\n\n"I know it, Mr. Kemp," I said.\n\n'
    )
    document = linking((scene + FILLER * 8) * 6)
    assert document.narrator.name == "Hester" and document.narrator.speeches == 6
    told = [m for m in document.mentions if m.text in ("I", "my", "You")]
    assert len(told) == 30 and set(told) <= set(document.narrator.mentions)


@pytest.mark.parametrize(
    ("narrator", "wanted"), [(None, ("I", 3)), ("Ann Poe", ("Ann Poe", 3)), ("Tom", ("Tom", 4))]
)
def test_a_narrator_is_unnamed_unless_the_text_or_the_user_says(narrator, wanted):
    text = "I sold my boat. Tom never forgave me."
    found = package.load(chains=True, narrator=narrator)(text).narrator
    assert (found.name, len(found.mentions)) == wanted and found.is_named == bool(narrator)


def test_a_letter_and_an_aside_make_no_narrator(linking):
    letter = "Dear Ada, I am well, and my work goes on. I shall come in May. My name is Tom.\n\n"
    text = FILLER * 120 + letter + FILLER * 120 + "I will not describe the wedding."
    assert linking(text).narrator is None
