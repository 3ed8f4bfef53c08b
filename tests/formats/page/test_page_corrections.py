"""Correcting in the page and reading its network. `tfmd.Corrections` says what a file must do."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from marked_texts import chains, linked
from pages import rows, show

from tfmd import Corrections
from tfmd.document import Section
from tfmd.document.network import network_of
from tfmd.formats import write_documents

STORY = linked("""\
😀 {Ada Byrne|ada} met {Tom|tom} at {Longbourn|house}. {Heaven|sky} knew {Tom|tom}.

“<<{I|ada} have lost the [red] glove | again|ada tom>>,” said {Ada Byrne|ada}.

“<<Ask {Nora|nora}|tom ada>>,” said {Tom|tom}. {Mrs. Hill|tom} was out.

“<<{I|x} took it|- ->>.”

“<<Go home|nora tom>>,” said {Nora|nora}. {She|tom} left with {John|john1}.

“<<Wait|ada tom>>,” said {Ada Byrne|ada}, and {John|john2} <b>waited</b>.""")
SHE, JOHN, TOOK, LOST = map(STORY.text.index, ["She", "John", "I took", "I have"])
ENTITIES = "all('#entities .row').map(row => [0, 1, 2].map(n => row.children[n].textContent))"


def correct(tab, words, verb, typed=""):
    """By keyboard, at the first mention or speech with the words."""
    tab.tab_to("main *")
    tab.value(f"""all("main [tabindex]").find(e => (
      e.matches("mark") ? e.textContent : e.title).includes({words!r})).focus()""")
    tab.press("c")
    while tab.value("one('#verb').value") != verb:
        tab.press("ArrowDown")
    tab.tab_to("#words, #apply")
    if typed:
        tab.write(typed)
    tab.press("Enter")


def saved(tab):
    tab.press("Escape")
    tab.tab_to("#save")
    return tab.download(lambda: tab.press("Enter")).read_text("utf-8")


def in_page(tab):
    entities = [(int(n), name, about.split()[0]) for n, name, about in tab.value(ENTITIES)]
    return Counter(entities), tab.value("all('.speaker').map(label => label.dataset.name)")


def in_document(document):
    entities = [(len(e.mentions), e.name, e.label) for e in document.entities]
    return Counter(entities), [q.speaker_name or "?" for q in document.quotations]


def ties_in_page(tab, kind):
    tab.value(f"one('#network-kind').value = '{kind}'")
    tab.value("one('#network-kind').dispatchEvent(new Event('change'))")
    ties = {frozenset(names.split(" and ")): int(n) for names, n in rows(tab, "ties")}
    assert len(tab.texts(".edge")) == len(ties)
    return ties


def ties_in_document(document, kind):
    ties = Counter()
    for edge in network_of(document).edges:
        ties[frozenset([edge.source.name, edge.target.name])] += edge.weight * (edge.kind == kind)
    return dict(+ties)


@pytest.mark.parametrize(
    ("words", "verb", "typed", "line"),
    [
        ("Nora", "join", "ada", "join Ada Byrne | Nora"),
        ("Nora", "rename", "Nora [O|Neill]", r"rename Nora | Nora \[O\|Neill\]"),
        ("Longbourn", "type", "pla", "type Longbourn | place"),
        ("Heaven", "type", "deity", "type Heaven | deity"),
        ("Heaven", "drop", "", "drop Heaven"),
        ("Nora", "drop", "", "drop Nora"),
        ("She", "move", "nora", f"move “Go home,” said Nora. [She] left with John. @{SHE} | Nora"),
        ("John", "drop", "", f"drop Nora. She left with [John]. @{JOHN}"),
        ("unknown", "speaker", "nora", f"speaker I took it @{TOOK} | Nora"),
        (
            "to Tom",
            "speaker",
            "nora",
            rf"speaker I have lost the \[red\] glove \| again @{LOST} | Nora",
        ),
    ],
)
def test_the_saved_file_does_what_the_page_showed(tab, caplog, words, verb, typed, line):
    show(tab, STORY)
    correct(tab, words, verb, typed)
    text = saved(tab)
    corrected = Corrections(text).apply(STORY)
    assert (text, caplog.text) == (f"{line}\n", "")
    assert in_page(tab) == in_document(corrected) != in_document(STORY)
    tab.press("w")
    for kind in ("speaks_to", "named_with"):
        assert ties_in_page(tab, kind) == ties_in_document(corrected, kind)
    tab.press("Escape", "Ctrl+z")
    assert in_page(tab) == in_document(STORY)


def test_a_name_is_kept_apart_and_later_lines_build_on_earlier_ones(tab, caplog):
    show(tab, STORY)
    correct(tab, "Tom", "apart", "hill")
    correct(tab, "Mrs. Hill", "rename", "Housekeeper")
    correct(tab, "Nora", "join", "housekeeper")
    correct(tab, "John", "join", "john")
    corrected = Corrections(saved(tab)).apply(STORY)
    assert caplog.text == ""
    assert chains(corrected)["Housekeeper"][:3] == ["Nora", "Mrs. Hill", "Nora"]
    assert chains(corrected)["John"] == ["John", "John"]
    assert {name for _, name, _ in in_page(tab)[0]} == chains(corrected).keys()


def test_unsaved_corrections_bring_a_warning_and_come_back_with_the_page(tab):
    show(tab, STORY)
    tab.click("mark", "Heaven")
    assert not tab.is_warned_on_leaving()
    tab.back()
    correct(tab, "Heaven", "drop")
    assert tab.is_warned_on_leaving()
    tab.back()
    assert "Heaven" not in tab.texts("mark") and tab.text("#save") == "Save 1 correction"
    assert tab.download(lambda: tab.click("#save")).name == "corrections.txt"
    assert not tab.is_warned_on_leaving()
    tab.back()
    tab.click("#undo")
    assert "Heaven" in tab.texts("mark") and tab.is_warned_on_leaving()


def test_the_file_keeps_earlier_corrections_and_names_each_document(tab, tfmd):
    write_documents([replace(STORY, doc_key=key) for key in ("a|1", "b")], "two.jsonlines")
    Path("old.txt").write_text(old := "# </script> Mine\ndocument b\ndrop Heaven\n")
    tfmd.must("convert", "two.jsonlines", "--corrections", "old.txt", "-o", "two.html")
    tab.open("two.html")
    correct(tab, "Nora", "drop")
    assert saved(tab) == old + "document a\\|1\ndrop Nora\n"
    tfmd.must("convert", "two.jsonlines", "--corrections", "corrections.txt", "-o", "again.html")
    shown = tab.texts("mark")
    tab.open("again.html")
    assert tab.texts("mark") == shown and (shown.count("Nora"), shown.count("Heaven")) == (2, 1)


def passages(tab):
    return [(about, words) for about, words in rows(tab, "passages")]


def test_an_edge_leads_to_its_passages_and_a_passage_to_the_text(tab):
    middle, end = STORY.text.index("“Go"), len(STORY.text)
    sections = [Section("chapter", 1, "<i>One", 0, middle), Section("chapter", 2, "", middle, end)]
    show(tab, replace(STORY, sections=sections), width=720, height=430)
    tab.click("#open-network")
    assert sorted(tab.texts(".node text")) == ["Ada Byrne", "Nora", "Tom"]
    assert passages(tab) == [
        ("Ada Byrne to Tom · <i>One", "“I have lost the [red] glove | again"),
        ("Tom to Ada Byrne · <i>One", "“Ask Nora"),
        ("Ada Byrne to Tom · chapter 2", "“Wait"),
    ]
    place = tab.value("""(path => {
      const middle = path.getPointAtLength(path.getTotalLength() / 2);
      const {x, y} = middle.matrixTransform(path.getScreenCTM());
      return {x, y};
    })(all(".edge").find(edge => edge.textContent.includes("Nora")).lastChild)""")
    tab.click_at(place)
    assert passages(tab) == [("Nora to Tom · chapter 2", "“Go home")]
    tab.click("#passages .row")
    tab.settle(9)
    assert tab.value("getSelection().toString()") == "Go home"
    assert tab.value("isInView(getSelection().getRangeAt(0))") and tab.value("scrollY") > 0
    assert "said by Nora · to Tom" in tab.text("#details")


def test_the_network_can_be_read_by_keyboard(tab):
    show(tab, STORY)
    tab.press("w", "ArrowDown")
    assert ties_in_page(tab, "named_with") == ties_in_document(STORY, "named_with")
    tab.tab_to("#ties [type=search]")
    tab.write("longbourn ada")
    tab.press("Enter")
    tab.tab_to("#passages .row")
    tab.press("Enter")
    assert tab.value("getSelection().toString()") == "😀 Ada Byrne met Tom at Longbourn."
    assert tab.value("document.activeElement.textContent") == "Ada Byrne"
    tab.press("w")
    assert tab.value("document.activeElement.matches('#passages .row')")
