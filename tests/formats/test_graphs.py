"""`tfmd network`, as networkx reads it."""

import csv
import io
from dataclasses import replace

import networkx
import pytest
from marked_texts import linked

from tfmd import Section
from tfmd.formats import write_documents

STORY = """{Ada Byrne|ada} met {Tom Kemp|tom}.

“<<Come in.|ada tom>>”

“<<Thanks.|tom ada>>”

Later {Ada Byrne|ada} saw {Eve|eve}.

“<<Go.|ada tom>>”"""
READERS = {"gexf": networkx.read_gexf, "graphml": networkx.read_graphml}


@pytest.fixture(autouse=True)
def story(own_folder):
    document = linked(STORY, "story")
    cut, end = document.text.index("Later"), len(document.text)
    chapters = [Section("chapter", 1, "One", 0, cut), Section("chapter", 2, "Two", cut, end)]
    write_documents([replace(document, sections=chapters)], "story.jsonlines")


def edges(graph, *keys):
    name = dict(graph.nodes(data="label"))
    return sorted((name[a], name[b], *map(data.get, keys)) for a, b, data in graph.edges(data=True))


@pytest.mark.parametrize("format", READERS)
def test_a_graph_has_an_edge_each_way_with_both_weights(tfmd, format):
    tfmd.must("network", "story.jsonlines", "-o", f"g.{format}")
    graph = READERS[format](f"g.{format}")
    assert type(graph) is networkx.DiGraph
    assert edges(graph, "weight", "speaks_to", "named_with") == [
        ("Ada Byrne", "Eve", 1, 0, 1),
        ("Ada Byrne", "Tom Kemp", 3, 2, 1),
        ("Eve", "Ada Byrne", 1, 0, 1),
        ("Tom Kemp", "Ada Byrne", 2, 1, 1),
    ]
    assert (graph.nodes["n0"]["mentions"], graph.nodes["n0"]["speeches"]) == (2, 2)
    tfmd.must("network", "story.jsonlines", "--kind", "named_with", "-o", f"g.{format}")
    graph = READERS[format](f"g.{format}")
    assert type(graph) is networkx.Graph and graph.size("weight") == 2


@pytest.mark.parametrize("format", READERS)
def test_by_chapter_each_chapter_has_its_edges(tfmd, format):
    tfmd.must("network", "story.jsonlines", "--by-chapter", "--kind=speaks_to", "-o", f"g.{format}")
    assert edges(READERS[format](f"g.{format}"), "chapter", "chapter_title", "weight") == [
        ("Ada Byrne", "Tom Kemp", 1, "One", 1),
        ("Ada Byrne", "Tom Kemp", 2, "Two", 1),
        ("Tom Kemp", "Ada Byrne", 1, "One", 1),
    ]


@pytest.mark.parametrize("format", READERS)
def test_any_name_stays_text_and_an_empty_network_opens(tfmd, format, tmp_path):
    (tmp_path / "c.txt").write_text('rename Eve | <Ève> & "co"\x01', "utf-8")
    outcome = tfmd.must("network", "story.jsonlines", "--corrections=c.txt", "-o", f"g.{format}")
    assert '<Ève> & "co"\ufffd' in dict(READERS[format](f"g.{format}").nodes(data="label")).values()
    assert "characters that XML forbids: 1" in outcome.err
    tfmd.must("network", "story.jsonlines", "--min-weight", 9, "-o", f"g.{format}")
    assert not READERS[format](f"g.{format}")


def test_the_table_has_a_row_for_each_kind_and_across_adds_the_documents_up(tfmd):
    write_documents([linked("{Tom Kemp|t} wrote {his|t} to {Ada Byrne|a}.", "b")], "b.jsonlines")

    def table(*flags):
        out = tfmd.must("network", "story.jsonlines", "b.jsonlines", *flags).out
        return [row[:5] for row in csv.reader(io.StringIO(out))][1:]

    assert ["Tom Kemp", "Ada Byrne", "named_with", "1", "b"] in table()
    assert table("--min-weight", 2) == [["Ada Byrne", "Tom Kemp", "speaks_to", "2", "story"]]
    assert table("--across", "--min-mentions", 2, "--kind", "named_with") == [
        ["Ada Byrne", "Tom Kemp", "named_with", "2", ""]
    ]


def test_what_cannot_be_done_is_refused(tfmd):
    assert "end the name in .gexf" in tfmd("network", "story.jsonlines", "-o", "g.png").error
    write_documents([linked(STORY)], "plain.jsonlines")
    assert "has no chapters" in tfmd("network", "plain.jsonlines", "--by-chapter").error
