"""The HTML page, as a reader uses it in headless Chromium."""

import csv
import html
import io
import re
import textwrap
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import EXPORTED
from marked_texts import linked
from pages import book, marked, rows, selected_in_view, show
from PIL import Image, ImageStat

from tfmd import Mention
from tfmd.document.voices import Speech, Voices
from tfmd.formats import write_documents
from tfmd.formats.texts.text import from_text

COUNTS = "[role=status]"
TYPES = ["person", "place", "object", "time", "event", "animal", "plant", "abstract", "gene", "law"]
PROSE = (
    "The miller rose before the sun and walked down to the river, where his niece was already "
    "mending the nets that the storm had torn, and neither of them spoke until the bell rang "
    "across the water and the first cart came over the bridge."
)


def outcomes(tab):
    return tab.value("all('mark').map(mark => [mark.textContent, mark.dataset.outcome])")


def styles(tab, property, pseudo=""):
    return tab.value(f"all('mark').map(mark => getComputedStyle(mark, '{pseudo}').{property})")


def lines_of(tab):
    lines = {}
    for box in tab.value("all('p').flatMap(wordBoxes)"):
        lines.setdefault(box["top"], []).append(box["word"])
    return [" ".join(words) for words in lines.values()]


def test_mentions_nest_follow_the_slider_and_text_stays_text(tab):
    text = "🦊 Ada sold her bicycle.\r\n\r\n</script><b>&amp; <!-- /*DATA*/ /*text.js*/"
    mentions = [
        Mention(1, 1, score=0.9, label="<i>"),
        Mention(3, 3, score=0.57, label="person"),
        Mention(3, 4, score=0.4999996, label="object"),
    ]
    show(tab, from_text(text, "</title><b>").with_mentions(mentions), threshold=0.5)
    assert "".join(tab.texts("p")) == text and tab.value("document.title") == "</title><b>"
    assert tab.texts("mark") == ["Ada", "her"]
    assert styles(tab, "content", "::after") == ['"<i>"', '"person"']
    tab.slide("#slider", 0.49)
    assert tab.texts("mark") == ["Ada", "her bicycle", "her"] and tab.texts("mark mark") == ["her"]
    assert "".join(tab.texts("p")) == text
    tab.slide("#slider", 0.57)
    assert tab.text(COUNTS) == "2 mentions"
    tab.slide("#slider", 0.58)
    assert (tab.texts("mark"), tab.text(COUNTS)) == (["Ada"], "1 mention")
    assert not re.search(r"\b(src|href)=|url\(|@import", Path("page.html").read_text("utf-8"))


def test_names_and_keys_stay_text_in_the_lists_and_the_footer(tab):
    document = from_text("<b>Ada</b> hid her", "<i>key</i>")
    last = document.token_count - 1
    spans = [(0, last - 2), (last, last)]
    document = document.with_mentions(Mention(*span, label="<u>") for span in spans)
    document.clusters = [spans]
    show(tab, document, document)
    tab.click("#entities .row")
    assert rows(tab, "entities")[0][:3] == ["2", "<b>Ada</b>", "<u> #0 · <i>key</i>"]
    assert tab.text("#details") == "<b>Ada</b> · <u> · entity #0: <b>Ada</b>"
    assert tab.texts("b, i, u") == []


@pytest.mark.parametrize("texts", [[], [""], ["", " \n\n "]])
def test_a_page_with_nothing_on_it_says_so(tab, texts):
    show(tab, *(from_text(text) for text in texts))
    tab.press("End")
    assert tab.text(COUNTS) == "0 mentions"


def test_a_predicted_page_has_the_whole_text_and_every_mention(tab, tfmd):
    text = "The miller greeted his niece.\n\n" * 600
    Path("book.txt").write_text(text)
    tfmd.must("predict", "book.txt", "-o", "book.html", "--model", EXPORTED, "--ratio", 0.5)
    tab.open("book.html")
    assert ("".join(tab.texts("p")), tab.text(COUNTS)) == (text, "1,800 mentions")
    assert len(tab.texts("mark")) == 1800 and tab.value("one('aside').hidden")


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("He wrote مرحبا بكم في القاهرة and שלום עולם to Ada.", "ltr"),
        ("زار محمد مدينة New York في عام 2020 مع أخته.", "rtl"),
        ("דוד met the miller.", "ltr"),
        ("Ada went home.\nאני הולך לבית Ada שלי.", "plaintext"),
    ],
)
def test_words_keep_their_order_in_arabic_and_hebrew(tab, text, direction):
    show(tab, marked(text, dict.fromkeys(text.replace(".", "").split(), "place")))
    style = "unicode-bidi: plaintext" if direction == "plaintext" else f"direction: {direction}"
    typed = f"<meta charset=utf-8><p style='white-space: pre; {style}'>{text}</p>"
    Path("typed.html").write_text(typed, "utf-8")

    def order():
        boxes = tab.value("wordBoxes(one('p'))")
        return [box["word"] for box in sorted(boxes, key=lambda box: (box["top"], box["left"]))]

    drawn, pieces = order(), tab.value("all('mark').map(mark => mark.getClientRects().length)")
    tab.open("typed.html")
    assert drawn == order()
    assert set(pieces) == {1}  # no note has left its mention


def test_verse_and_lists_keep_their_lines_and_wrapped_prose_flows(tab):
    verse = ["The fox ran down the hill", "the miller shut his door", "And all was still"]
    items = ["Buy", "two pears", "a map"]
    show(tab, marked("\n".join(verse) + "\n\n" + "\r".join(items), {"fox": "animal"}))
    assert lines_of(tab) == verse + items
    wrapped = textwrap.wrap(PROSE.replace(",", "")[:-1], 60)
    sung = [line.capitalize() for line in wrapped]
    show(tab, from_text("\n\n".join("\n".join(part) for part in (sung, items, wrapped, wrapped))))
    kept, lines = sung + items, lines_of(tab)
    assert lines[: len(kept)] == kept and len(lines[len(kept) :]) < 2 * len(wrapped)
    tab.click("#join-lines")
    assert lines_of(tab) == kept + 2 * wrapped


def test_what_is_found_far_down_stays_highlighted(tab):
    show(tab, book(300))
    assert tab.value("find('met Quillon there')")
    tab.value("getSelection().anchorNode.parentNode.scrollIntoView({block: 'center'})")
    tab.settle(9)
    assert tab.value("getSelection().toString()") == "met Quillon there"
    assert tab.value("isInView(getSelection().getRangeAt(0))")
    assert "Quillon" in tab.value("all('mark').filter(isInView).map(mark => mark.textContent)")


@pytest.mark.parametrize("width", [400, 1100])
def test_end_and_home_take_one_press(tab, width):
    show(tab, book(300), width=width)
    tab.press("End")
    tab.settle(15)
    assert tab.value("document.documentElement.scrollHeight - innerHeight - scrollY") <= 1
    assert tab.value("isInView(all('mark').at(-1))")
    tab.press("Home")
    assert tab.value("scrollY") == 0


def test_back_restores_the_controls_the_text_and_the_place_together(tab):
    document = book(300)
    mentions = (
        replace(m, score=0.6 if m.text == "miller" else 0.9).with_singleton_probability(0.4)
        for m in document.mentions
    )
    show(tab, replace(document.with_mentions(mentions), clusters=[]), threshold=0.5)
    tab.middle_of("mark", "Quillon")
    tab.slide("#slider", 0.7)
    tab.slide("#singleton-slider", 0.3)
    tab.settle(9)
    tab.click("#legend label", "plant")
    tab.settle(9)
    in_view = "all('mark').filter(isInView).map(mark => mark.textContent)"
    assert tab.value(in_view) == ["she", "Quillon"]  # the text is shorter now, but has not moved
    Path("elsewhere.html").write_text("Elsewhere")
    tab.open("elsewhere.html")
    tab.back()
    tab.settle(9)
    assert tab.value("all('input[type=range]').map(slider => slider.value)") == ["0.7", "0.3"]
    assert tab.value("all('#legend input').map(box => box.checked)") == [False, True]
    assert tab.texts("mark") == tab.texts("mark.singleton") == ["Ada", "she", "Quillon", "her"]
    assert tab.value(in_view) == ["she", "Quillon"]


def test_every_mention_is_printed(tab):
    def notes_in(pdf):
        """Only the notes are set at 10 pixels, and the file names the font anew for each."""
        streams = re.findall(rb"(?s)/FlateDecode\n/Length \d+>> stream\n(.*?)\nendstream", pdf)
        return sum(zlib.decompress(stream).count(b" 10 Tf") for stream in streams)

    document = replace(book(150), clusters=[])
    show(tab, document)
    assert notes_in(tab.pdf()) == len(document.mentions)
    tab.click("#legend label", "plant")
    assert notes_in(tab.pdf()) == sum(m.label == "person" for m in document.mentions)


def test_the_counts_follow_the_hidden_types(tab):
    document = marked("Ada took pears and figs to Leeds", {"Ada": "person", "Leeds": "place"})
    fruit = [Mention(at, at, label="plant").with_singleton_probability(0.8) for at in (2, 4)]
    show(
        tab, document.with_mentions([*document.mentions, *fruit]), marked("Eve", {"Eve": "person"})
    )
    tab.click("#legend label", "plant")
    assert (tab.text(COUNTS), tab.texts("mark")) == ("3 of 5 mentions", ["Ada", "Leeds", "Eve"])
    assert tab.text("#singleton-slider + output") == "0.50: 0 marked ○"
    assert [count for _, count in rows(tab, "documents")] == ["2 mentions", "1 mention"]
    tab.click("#legend button", "All")
    assert tab.text(COUNTS) == "5 mentions"
    tab.click("#legend button", "None")
    tab.click("#legend label", "place")
    assert (tab.text(COUNTS), tab.texts("mark")) == ("1 of 5 mentions", ["Leeds"])


def scored(tab, tfmd, gold, ours):
    """Opens the errors page, and returns what `tfmd score --labels` says."""
    write_documents(gold, "gold")
    write_documents(ours, "ours")
    report = tfmd("score", "gold", "ours", "--labels", "--html", "page.html", "--json").json
    tab.open("page.html")
    return report


def in_words(report):
    recall, precision, f1 = (100 * report["spans"][key] for key in ("recall", "precision", "f1"))
    spans = f"spans: recall {recall:.2f}, precision {precision:.2f}, F1 {f1:.2f}"
    return f"{spans} · with labels: F1 {100 * report['f1']:.2f}"


def test_against_gold_it_shows_what_the_scorer_counts(tab, tfmd):
    document = from_text("Ada met the old miller of Leeds")
    gold = [Mention(0, 0, label="person"), Mention(2, 4), Mention(6, 6, label="place")]
    ours = [Mention(*span, score=0.8, label="person") for span in [(0, 0), (4, 5), (6, 6)]]
    report = scored(tab, tfmd, [document.with_mentions(gold)], [document.with_mentions(ours)])
    assert tab.text("p") == document.text
    assert tab.text(COUNTS) == f"3 mentions · {in_words(report)}"
    assert outcomes(tab) == [
        ["Ada", "hit"],
        ["the old miller", "miss"],
        ["miller", "false alarm"],  # it crosses the miss, so it is drawn in two parts
        [" of", "false alarm"],
        ["Leeds", "wrong label"],
    ]
    tab.click("#legend label", "hit")
    assert tab.text(COUNTS) == f"2 of 3 mentions · {in_words(report)}"
    tab.click("#legend button", "None")
    tab.click("#legend label", "person")
    assert tab.text(COUNTS).endswith(f"labels: F1 {100 * report['labels']['person']['f1']:.2f}")
    tab.click("#legend button", "All")
    tab.slide("#slider", 0.9)
    assert [outcome for _, outcome in outcomes(tab)] == ["miss"] * 3


def test_two_labels_on_one_span_are_one_mention(tab, tfmd):
    gold = marked("Ada left Leeds today", {"Ada": "person", "Leeds": "place", "today": "time"})
    ours = gold.with_mentions([*gold.mentions, Mention(2, 2, score=0.6, label="organization")])
    report = scored(tab, tfmd, [gold], [ours])
    assert "F1 100" in tab.text(COUNTS) and tab.text(COUNTS) == f"3 mentions · {in_words(report)}"
    report = scored(tab, tfmd, [ours], [gold])
    assert tab.text(COUNTS) == f"3 mentions · {in_words(report)}"
    show(tab, ours)
    assert (tab.text(COUNTS), tab.texts("mark")) == ("3 mentions", ["Ada", "Leeds", "today"])
    tab.click("mark", "Leeds")
    assert tab.text("#details") == "Leeds · organization · score 0.6 · place · score 0.9"
    tab.slide("#slider", 0.7)
    assert styles(tab, "content", "::after")[1] == '"place"'


def test_a_figure_that_ends_in_five_is_rounded_as_the_scorer_rounds_it(tab, tfmd):
    gold = marked("pears " * 32, {"pears": "plant"})
    report = scored(tab, tfmd, [gold], [gold.with_mentions(gold.mentions[:1])])
    assert report["recall"] == 0.03125 and tab.text(COUNTS).endswith(in_words(report))


def test_errors_and_singletons_both_show_and_not_by_colour_alone(tab):
    document = from_text("ash elm oak fir yew box bay")
    ours = [
        Mention(at, at, label="plant").with_singleton_probability(0.9 if at < 3 else 0.1)
        for at in range(6)
    ]
    labels = {0: "plant", 1: "place", 3: "plant", 4: "place", 6: "plant"}
    gold = [Mention(at, at, label=label) for at, label in labels.items()]
    show(tab, replace(document.with_mentions(ours), gold=gold))
    colours = styles(tab, "backgroundColor")
    assert colours[:3] == colours[3:6] and len(set(colours)) == 4
    assert len(set(styles(tab, "content", "::after"))) == 7


def test_the_list_of_documents_has_their_scores_and_goes_to_them(tab, tfmd):
    gold = [marked(f"Part {n}. " + "Ada ran. " * 40, {"Ada": "person"}, f"d{n}") for n in range(30)]
    ours = [d.with_mentions(d.mentions[: 1 + (7 * n + 5) % 30]) for n, d in enumerate(gold)]
    scored(tab, tfmd, gold, ours)
    f1s = {d.doc_key: 200 * len(d.mentions) / (40 + len(d.mentions)) for d in ours}
    assert rows(tab, "documents") == [[key, f"F1 {f1:.2f}"] for key, f1 in f1s.items()]
    tab.click("#documents .row", "d21")
    tab.settle(9)
    assert tab.value("all('h2').find(isInView).firstChild.textContent") == "d21"
    tab.click("#worst-first")
    assert [key for key, _ in rows(tab, "documents")] == sorted(f1s, key=f1s.get)
    tab.type("#documents [type=search]", "D29")
    assert [key for key, _ in rows(tab, "documents")] == ["d29"]
    tab.slide("#slider", 0.95)
    assert rows(tab, "documents") == [["d29", "F1 0.00"]]


def test_likely_singletons_lose_their_colour_and_a_click_lights_a_chain(tab):
    found = {0: 0.9, 2: 0.2, 3: 0.02, 5: 0.95, 7: 0.3, 8: 0.3}
    document = from_text("Ada sold pears she and figs < b > x")
    document = document.with_mentions(
        Mention(token, token).with_singleton_probability(p) for token, p in found.items()
    )
    document.clusters = [[(7, 7), (8, 8)], [(0, 0), (3, 3)]]
    show(tab, document)
    assert tab.value("one('#singleton-slider').parentNode.hidden")
    tab.click("mark", "she")
    assert tab.texts("mark.followed") == ["Ada", "she"]
    assert tab.texts("mark.singleton") == ["pears", "figs"]  # the chains decide
    assert tab.text("#alone") == "2 in no chain ○"
    assert styles(tab, "backgroundColor")[3] == "rgb(255, 255, 255)"
    assert tab.value("all('mark')[2].title") == "singleton 0.02 · entity #0: Ada"


def test_a_mention_shows_how_sure_its_link_is(tab):
    show(tab, linked("{Ada|ada} ran. {She|ada 0.875} fell, and {it|ada 0.25} rained."))
    notes = [note.replace("\xa0", " ") for note in styles(tab, "content", "::after")]
    assert notes == ['"person #0"', '"person #0"', '"person #0?"']
    tab.click("mark", "She")
    assert tab.text("#details") == "She · person · pronoun · entity #0: Ada · link 0.875"


@pytest.mark.parametrize("types", [(), ("--types", "person")])
def test_an_entity_has_the_number_that_the_tables_give_it(tab, tfmd, types):
    Path("a.txt").write_text(f"{PROSE} Then Ada came, and she met the miller. He knew her.")
    tfmd.must("predict", "a.txt", "--chains", *types, "-o", "a.html")
    tfmd.must("entities", "a.txt", *types, "-o", "a.csv")
    table = list(csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines()))
    wanted = [[row["mentions"], row["name"], f"{row['label']} #{row['entity']}"] for row in table]
    tab.open("a.html")
    sure = tab.texts("mark")
    assert [row[:3] for row in rows(tab, "entities")] == wanted
    tab.slide("#slider", 0.05)
    assert types or tab.texts("mark")[: len(sure) - 6] != sure[:-6]  # hidden ones stand before Ada
    assert [row[:3] for row in rows(tab, "entities")] == wanted


def test_the_search_ignores_case_and_punctuation_and_shows_the_name_that_matched(tab):
    text = "{Dr. Prior|p} met {Jean-Paul O’Neill|j}, {Ada Byrne|a} and {Room 2|r place}. "
    show(tab, linked(text + "{Ada Byrne|a} was {Lady Lovelace|a}."))
    for query, names in {
        "dr prior": ["Dr. Prior"],
        "PRIOR, Dr.": ["Dr. Prior"],
        "jean paul oneill": ["Jean-Paul O’Neill"],
        "o'neill": ["Jean-Paul O’Neill"],
        "lovelace": ["Ada Byrne Lady Lovelace"],
        "ada lovelace": ["Ada Byrne Lady Lovelace"],
        "#2": ["Ada Byrne"],
        "2": ["Ada Byrne", "Room 2"],
        "prior byrne": [],
    }.items():
        tab.type("#entities [type=search]", query)
        assert tab.texts("#entities .name") == names, query


def test_the_slider_starts_at_the_lowest_score_of_a_scored_file(tab, tfmd):
    gold = marked("Ada met Bo", {"Ada": "person", "Bo": "person"})
    ours = gold.with_mentions([gold.mentions[0], replace(gold.mentions[1], score=0.507)])
    scored(tab, tfmd, [gold], [ours])
    assert tab.text("#slider + output") == "0.50"
    for value, second in ((0.6, "miss"), (0.5, "hit")):
        tab.slide("#slider", value)
        assert outcomes(tab) == [["Ada", "hit"], ["Bo", second]]


@pytest.mark.parametrize(("width", "height"), [(1100, 700), (400, 700), (844, 390)])
def test_tab_enters_the_text_where_the_reader_is_and_escape_leaves_it(tab, width, height):
    show(tab, book(300), width=width, height=height)
    tab.middle_of("mark", "Quillon")
    tab.press("Tab")
    assert tab.value("document.activeElement.id == 'slider' && isUncovered(one('#slider'))")
    tab.tab_to("mark")
    assert selected_in_view(tab) and tab.value("all('mark').filter(isInView).length") > 3
    assert "Quillon" in tab.value("all('mark').filter(isInView).map(mark => mark.textContent)")
    place = tab.value("all('mark').indexOf(document.activeElement)")
    tab.press("Tab", "Escape")
    assert tab.value("document.activeElement.closest('#panel') && true")
    assert tab.value("isUncovered(document.activeElement)")
    tab.tab_to("mark")
    assert tab.value("all('mark').indexOf(document.activeElement)") == place + 1


@pytest.mark.parametrize(("width", "height"), [(844, 390), (320, 480), (720, 430)])
def test_in_a_small_window_every_control_can_be_reached(tab, width, height):
    document = book(100)
    show(tab, document, replace(document, doc_key="second"), width=width, height=height)
    tab.click("mark", "she")
    if tab.value("one('#pin').checkVisibility()"):
        tab.click("#pin")
    covered = tab.value("""all(":is(#panel, footer) :is(input, button), #pin")
      .filter(control => control.checkVisibility() && !control.matches(".row + *"))
      .filter(control => { control.scrollIntoViewIfNeeded(); return !isUncovered(control); })
      .map(control => control.outerHTML)""")
    assert covered == [] and tab.value("scrollY") > 1000
    assert tab.value("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_next_and_previous_move_the_view_along_a_chain(tab):
    show(tab, book(300))
    tab.click("mark", "Ada")
    tab.click("#next")
    assert (selected_in_view(tab), tab.text("#position")) == (["she"], "2 of 3")
    tab.press("n")
    assert selected_in_view(tab) == ["her"]
    tab.press("n")
    assert selected_in_view(tab) == ["Ada"]
    tab.click("#previous")
    assert selected_in_view(tab) == ["her"]
    tab.click("#places", across=0.45)
    assert selected_in_view(tab) == ["she"]
    tab.press("Escape")
    assert tab.texts("mark.followed") == [] and tab.value("one('footer').hidden")


def test_a_key_or_a_tap_shows_type_score_and_kind(tab):
    mentions = [
        Mention(0, 0, score=0.98765, label="person", extra={"kind": "name"}),
        Mention(2, 2, score=0.75, label="person", extra={"kind": "pronoun"}),
        Mention(2, 3, score=0.5, label="object", extra={"kind": "nominal"}),
    ]
    show(tab, from_text("Ada sold her bicycle.").with_mentions(mentions))
    for _ in range(4):  # past the slider and the two types
        tab.press("Tab")
    assert "Ada · person · score 0.987 · name" in tab.value("document.body.innerText")
    tab.press("Tab")
    assert tab.text("#details") == "her bicycle · object · score 0.5 · nominal"
    tab.tap("mark mark")
    assert "her · person · score 0.75 · pronoun" in tab.value("document.body.innerText")


def test_in_a_narrow_window_nothing_covers_the_text(tab):
    words = ["Ada", "elm", "oak", "fir", "yew", "box", "bay", "fig", "rye", "oat"]
    text = "\n\n".join([" ".join(words)] * 60)
    document = marked(text, dict(zip(words, TYPES, strict=True)), chains=[["Ada"]])
    show(tab, document, replace(document, doc_key="long" * 40), width=400)
    assert tab.value("isInView(one('mark'))")
    tab.value("scrollTo(0, 1500)")
    tab.settle()
    uncovered = "Boolean(document.elementFromPoint(100, 5).closest('main'))"
    assert tab.value(uncovered)
    assert tab.value("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    tab.tap("#pin")
    assert not tab.value(uncovered)
    tab.tap("#documents .row", "long")
    tab.settle(9)
    assert tab.value(uncovered) and tab.value("isInView(all('h2')[1])")


def test_it_follows_the_systems_colours_and_stays_legible(tab):
    def luminance(colour):
        red, green, blue = ((int(n) / 255) ** 2.2 for n in re.findall(r"\d+", colour)[:3])
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    document = marked(" ".join(TYPES), {name: name for name in TYPES})
    for scheme in ("dark", "light"):
        show(tab, document, scheme=scheme)
        (brightness,) = ImageStat.Stat(Image.open(io.BytesIO(tab.screenshot())).convert("L")).mean
        assert brightness < 60 if scheme == "dark" else brightness > 200
        for inks in (styles(tab, "color"), styles(tab, "color", "::after")):
            for pair in zip(inks, styles(tab, "backgroundColor"), strict=True):
                darker, lighter = sorted(map(luminance, pair))
                assert lighter / darker >= 4.5


def test_the_entities_are_listed_with_their_places_and_a_click_goes_to_them(tab):
    document = book(300)
    show(tab, document)
    assert [row[:3] for row in rows(tab, "entities")[:3]] == [
        [f"{len(e.mentions):,}", e.name, f"{e.label} #{e.id}"] for e in document.entities[:3]
    ]
    bars = tab.value("all('#entities path')[1].getAttribute('d')")
    places = [int(bar) / 80 for bar in re.findall(r"M(\d+)", bars)]
    assert places == pytest.approx([0, 0.5, 1], abs=0.02)
    tab.type("#entities [type=search]", "quíl")
    assert tab.text("#entities .heading span") == f"1 of {len(document.entities):,}"
    tab.click("#entities .row")
    assert selected_in_view(tab) == ["Quillon"]


def test_the_list_of_entities_leaves_none_out_and_follows_the_controls(tab):
    document = book(60)
    mentions = (replace(m, score=0.6) if m.text == "she" else m for m in document.mentions)
    show(tab, document.with_mentions(mentions))
    drawn = len(rows(tab, "entities"))
    assert tab.text("#entities .more") == f"{len(document.entities) - drawn} more"
    for _ in range(len(document.entities) // drawn):
        tab.value("one('#entities .rows').scrollBy(0, 1e6)")
        tab.settle()
    assert len(rows(tab, "entities")) == len(document.entities) > drawn
    tab.click("mark", "she")
    tab.click("#legend label", "plant")
    tab.slide("#slider", 0.7)
    assert [row[:2] for row in rows(tab, "entities")[1:]] == [["2", "Ada"], ["1", "Quillon"]]
    assert (tab.texts("mark.selected"), tab.text("#position")) == (["her"], "2 of 2")
    tab.value("one('#entities [type=search]').focus()")
    for key in ("Tab", "ArrowDown", "ArrowDown", "Enter"):
        tab.press(key)
    assert selected_in_view(tab) == ["Quillon"]


def test_the_inputs_chains_are_not_listed_as_if_they_were_found(tab):
    show(tab, book(3).with_input_clusters())
    assert tab.value("one('aside').hidden") and "#" not in "".join(
        styles(tab, "content", "::after")
    )


def test_it_works_in_a_notebooks_sandbox_and_does_not_scroll_the_notebook(tab):
    document = book(200)
    framed = document._repr_html_()
    write_documents([document], "page.html", "html")
    source = html.unescape(re.search('srcdoc="([^"]*)"', framed)[1])
    assert source == Path("page.html").read_text("utf-8")
    notebook = f"<meta charset=utf-8><body style='margin: 0; height: 3000px'>{framed}"
    Path("notebook.html").write_text(notebook, "utf-8")
    tab.open("notebook.html")
    tab.enter_frame()
    tab.click("#legend label", "plant")
    tab.click("#entities .row", "Ada")
    tab.click("#next")
    assert selected_in_view(tab) == ["she"]
    tab.press("End")
    assert tab.value("isInView(all('mark').at(-1))")
    assert tab.call("Page.getLayoutMetrics")["cssLayoutViewport"]["pageY"] == 0


def test_each_line_shows_its_speaker_and_keys_step_through_ones_speeches(tab):
    text = "😀 Ada met Bo.\n\n“One,” said Ada, “two.”\n\n“Three.”\n\n“Four.”\n\n“Five.”"
    document = marked(text, {"Ada": "person", "Bo": "person"}, chains=[["Ada"], ["Bo"]])
    ada, bo = (cluster[0] for cluster in document.clusters)
    who = {"One": ada, "two": ada, "Three": bo, "Four": ada, "Five": None}
    speeches = [Speech(n, n + 1, who[w]) for n, w in enumerate(document.tokens) if w in who]
    speeches[2] = replace(speeches[2], speaker_name="<b>Bo</b>")
    show(tab, replace(document, voices=Voices(speeches)))
    labels = "all('.speaker').map(s => [s.dataset.name, s.nextSibling.textContent.slice(0, 4)])"
    assert tab.value(labels) == [
        ["Ada", "“One"],
        ["<b>Bo</b>", "“Thr"],
        ["Ada", "“Fou"],
        ["?", "“Fiv"],
    ]
    assert tab.text("main").split() == text.replace("\n\n", " \n\n").split()
    tab.click("mark", "Ada")
    for wanted in ("“One", "“Fou", "“One"):
        tab.press("s")
        assert tab.value("one('.speaker.current').nextSibling.textContent").startswith(wanted)
    tab.click("#previous-speech")
    assert tab.text("#speech-position") == "speech 2 of 2"
