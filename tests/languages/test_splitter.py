"""Where the splitter ends sentences and tokens in untidy text, and what a model then finds."""

import textwrap
import unicodedata
from itertools import pairwise

import pytest
from conftest import EXPORTED
from hypothesis import given
from hypothesis import strategies as st
from samples import TEXTS

import tfmd
from tfmd import Document, Mention
from tfmd.features.visible import VisibleTokens
from tfmd.formats.texts.text import from_text
from tfmd.languages.english import tokens
from tfmd.languages.segmentation import segment

APOSTROPHES = [*"'’‘`´ʼ′＇", "&#39;", "&rsquo;"]
# A bar stands before each sentence but the first.
STOPS = """\
The letter from É. Moreau arrived.
It was signed by A. A. Milne, George W. Bush, Ж. Иванов and J. Long.
The family moved to Ft. Collins in May.
Rep. Smith, Capt. Hook and Cllr. Jones drove from Ft. Worth to Mt. Hood.
The U.S. Supreme Court heard Roe v. Wade and Acme Corp. last year.
Okafor et al. [2011] measured the river.
Okafor et al. (2011) measured it (see Fig. 3, Eq. 4 and vol. 2, pp. 3-5).
It took approx. five days, i.e. too long, from Sept. 3 at 5 p.m. on.
We with_language_check Jeopardy! with the children.
Yahoo! bought Who's Afraid of Virginia Woolf? and Mamma Mia! (2008) too.
1. Introduction
Ask about E. traillii at the desk (Tel. 555-0100).
She loves modern art. |Peter hates it.
He ate a fig. |Maria was ill. |Anna said no. |Tom left in May. |Ben stayed.
We need plan B. |The first one failed.
He moved to the U.S. |His wife joined Acme Inc. |She sells pens, etc. |They sell well.
They went to Leeds. |30 people came.
The trial was run in Kenya.3,4 |Nurses gave the vaccine.
It was run in Kenya.3–5 |Nurses came.[3][4] |Ada left.¹² |Ben stayed.(7) |Eve ran.† |Tom hid.
It was run in 2019.3,4 |Nurses like modern art.3 |Ada does not.
The food was great.|The staff were rude.
the food was great. |the staff were rude.
Great food!!! :) |We will go again. 🦊 |So will Ada.
Great phone.<br /><br />|It works
<p>Ada ran</p>|<p>Ben fell</p>
他来了。|她走了。""".splitlines()
LINES = [
    "ANNA: I lost the key\n|BEN: Ask the porter\n",
    "anna: i lost the key and cannot find it anywhere at all\n|ben: ask the porter",
    "Storm hits Leeds\n|Police closed the bridge on Monday.",
    "Heavy storm hits the city of Leeds\n|The bridge was closed.",
    "Ada Byrne\n|Ben Okafor",
    "Maria Lopez\n|Dr. Wei Zhang\n|Martin King Jr.\n|J. Doe\n|Theresa May\n|Bill Gates",
    "Guests:\n|Ada Byrne\n|Ben Okafor\n|They all came.",
    "KITCHEN\n|NINA\n|I lost the key.",
    "eggs\n|milk\n|brown bread",
    "Dear Ada,\n|Thank you for the parcel that came on Monday.\n|Best wishes,\n|Ben",
    "We met Ana\nRuiz there.",
    "She wrote to the\nUnited Nations about the state of the river.",
    "Yesterday we spoke to Mr.\nBennet about the house and the garden behind it.",
    "She saw the old\nmill today, on her way from the station to the harbour.",
]


@pytest.fixture(scope="module")
def detector():
    return tfmd.load("english-1")


@pytest.mark.parametrize("marked", STOPS + LINES)
def test_sentences_start_at_the_bars(marked):
    for form in (marked, unicodedata.normalize("NFD", marked), marked.replace("\n", "\r\n")):
        text = form.replace("|", "")
        found = [text[sentence[0][0] : sentence[-1][1]] for sentence in segment(text)]
        assert found == [sentence.strip() for sentence in form.split("|")]


@pytest.mark.parametrize("width", range(45, 100, 3))
def test_wrapping_changes_nothing(width):
    text = (
        "On Monday the Leeds City Council heard Ada Byrne, Ben Okafor, Carla Ruiz, Dr. Wei Zhang "
        "and Mary Ann Evans, who had read The Times and come from New York. Then I spoke to Mr. "
        "Bennet of the Royal Society: he said that the United Nations would meet in May."
    )
    wanted = from_text(text).sentences
    assert len(wanted) == 2 and from_text(textwrap.fill(text, width)).sentences == wanted


@pytest.mark.parametrize(
    "token",
    [
        *["www.example.org/forms/tax-2020.html", "example.org/a_(b)?x=1&y=2", "my-shop.com"],
        *["ftp://a.example:21/b", "ada@example.com", "ada.o-neil+x@mail.my-firm.co.uk"],
        *["Ada.Byrne@Example.org", "12:01", "1:02:03", "555-0100", "+1-202-555-0100"],
        *["2020-01-05", "5/1/2020", "1,000.50", "AT&T", "e-mail", "#topic", "@ada", "O'Neill"],
        *["govern-\nment", "govern\u00ad\r\n  ment", "GOVERN-\nMENT", '<a href="x y">', "👩‍🚀"],
    ],
)
def test_what_stays_one_token(token):
    assert from_text(f"See {token}, or {token}.").tokens == ["See", token, ",", "or", token, "."]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("1990-1995 well-known and/or", "1990 - 1995 well - known and / or"),
        ("Anglo-\nSaxon pre-\nand post-war", "Anglo - Saxon pre - and post-war"),
        ("I cannot, shouldn't've", "I can not , should n't 've"),
        ("if a<b and c>d", "if a < b and c > d"),
        ("Okafor et al. [2] like art.<br>", "Okafor et al. [ 2 ] like art . <br>"),
        ("Ft. Worth, the U.S.'s pride", "Ft. Worth , the U.S. 's pride"),
    ],
)
def test_what_is_cut(text, wanted):
    assert from_text(text).tokens == wanted.split()


@given(TEXTS)
def test_the_quick_way_to_plain_tokens_agrees_with_the_full_pattern(text):
    for start, end in tokens.find_tokens(text):
        assert tokens._any_token()(text, start).end() == end


@given(st.lists(TEXTS.map(lambda text: " ".join(text.splitlines()))))
def test_forced_lines_are_the_sentences_whatever_they_hold(lines):
    text = "\n".join(lines)
    found = list(segment(text, lines=True))
    assert [text[s[0][0] : s[-1][1]] for s in found] == [x.strip() for x in lines if x.strip()]
    assert all(a[1] <= b[0] for sentence in found for a, b in pairwise(sentence))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("The letter from É. Moreau arrived.", ["The letter from É. Moreau", "É. Moreau"]),
        ("The family moved to Ft. Collins in May.", ["The family", "Ft. Collins", "May"]),
        ("She loves modern art. Peter hates it.", ["She", "modern art", "Peter", "it"]),
        ("NINA:I lost the key.", ["NINA", "I", "the key"]),
        *((f"I{a}d{a}ve called the doctor.", ["I", "the doctor"]) for a in APOSTROPHES),
        ("The govern-\nment closed the hos-\npital.", ["The govern-\nment", "the hos-\npital"]),
        ("## Installation", ["Installation"]),
        ("# Tools\n* a saw\n> **the glue**\n***", ["Tools", "a saw", "the glue"]),
        ("Great phone.<br /><br />", ["Great phone"]),
        ("I like <b>the screen</b>&nbsp;a lot.", ["I", "the screen"]),
        ("Ada " + "." * 30_000 + " ran", ["Ada"]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_the_model_finds_the_mentions(detector, text, wanted):
    assert [mention.text for mention in detector(text).mentions] == wanted


@pytest.mark.parametrize(
    ("given_tokens", "read"),
    [
        (["#", "A", "<br />", "*", "b", "*", "&nbsp;", "&amp;", "**"], ["A", "b", "&"]),
        (["2", "*", "3", "-", "#", "1", ">", "0", "’s", "``", "--"], None),
        (["I", "´d", "hos-\r\n pital"], ["I", "'d", "hospital"]),
        (["https://a.example/" + "b/" * 5000], ["https://a.example/b/b/b/"]),
        (["-", "\u200b", "", "<p>"], []),
    ],
)
def test_what_a_network_reads(given_tokens, read):
    visible = VisibleTokens(Document("a", [given_tokens], text=""))
    assert visible.document.sentences == [given_tokens if read is None else read]


def test_tokens_that_came_without_a_text_are_read_as_given():
    given_tokens = [["#", "A", "*", "b", "*", "&amp;", "´d", "**"]]
    assert VisibleTokens(Document("d", given_tokens)).document.sentences == given_tokens


def test_no_model_makes_a_mention_of_punctuation_alone():
    found = tfmd.load(EXPORTED, threshold=0)("Ada , ; # ( ) !!! ran .\n\n---\n\n...").mentions
    assert found and all("Ada" in m.text or "ran" in m.text for m in found)


def test_mentions_move_with_the_tokens_that_a_network_reads():
    document = from_text("- <b>Ada</b> saw the hos-\npital")
    visible = VisibleTokens(document.with_mentions([Mention(2, 2), Mention(5, 6)]))
    assert visible.places.tolist() == [2, 4, 5, 6]
    assert [mention.span for mention in visible.document.mentions] == [(0, 0), (2, 3)]


@pytest.mark.parametrize("run", [")", ".", " .", "a-", "a.", "a@", "<a b=c ", "<br>", "中", "A\n"])
def test_long_runs_lose_nothing(run):
    text = f"Go.{run * 5000}x"
    assert "".join("".join(from_text(text).tokens).split()) == "".join(text.split())
