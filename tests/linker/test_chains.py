"""Chains, heads and entities with the bundled linker, as a user meets them."""

import csv
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from samples import Terminal

import tfmd as package
from tfmd import Document, Mention, TfmdError
from tfmd.formats import read_documents, write_documents

STORY = (
    "Ada Byrne sold her bicycle to the owner of the old\nmill. She missed it badly. Mr. Kemp "
    "bought a boat, and he sailed it to Galway. Later Ada wrote to him."
)


@pytest.fixture(scope="module")
def linking():
    return package.load(chains=True)


def wordings(document):
    text = {mention.span: " ".join(mention.text.split()) for mention in document.mentions}
    return [[text[span] for span in cluster] for cluster in document.clusters]


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"))))


def test_every_mention_is_in_one_cluster_and_is_otherwise_as_without_chains(linking):
    document = linking(STORY)
    assert document.mentions == package.load()(STORY).mentions
    assert sorted(s for c in document.clusters for s in c) == [m.span for m in document.mentions]
    chains = wordings(document)
    assert ["Ada Byrne", "her", "She", "Ada"] in chains and ["Mr. Kemp", "he", "him"] in chains
    assert ["a boat", "it"] in chains and ["Galway"] in chains
    found = {m.text: (document.tokens[m.head], m.kind) for m in document.mentions}
    assert found["the owner of the old\nmill"] == ("owner", "nominal")
    assert found["Galway"] == ("Galway", "name") and found["She"] == ("She", "pronoun")


def test_an_entity_has_its_names_type_and_counts(linking):
    ada, kemp, *rest = linking(STORY).entities
    assert (ada.id, ada.name, ada.other_names, ada.label) == (0, "Ada Byrne", ["Ada"], "person")
    assert ada.kinds == {"name": 2, "nominal": 0, "pronoun": 2} and ada.pronouns == ["her", "she"]
    assert (kemp.name, len(kemp.mentions)) == ("Mr. Kemp", 3)
    assert "the owner of the old mill" in [entity.name for entity in rest]


def test_an_entitys_type_is_by_vote_and_its_name_is_bare():
    words = "my dear Ada , who ran ; Ada 's ; she".split()  # noqa: SIM905
    mentions = [
        Mention(0, 5, label="person", extra={"head": 2, "kind": "name"}),
        Mention(7, 8, label="place", extra={"head": 7, "kind": "name"}),
        Mention(10, 10, label="person", extra={"head": 10, "kind": "pronoun"}),
    ]
    document = Document("a", [words], clusters=[[m.span for m in mentions]])
    (entity,) = document.with_mentions(mentions).entities
    assert (entity.name, entity.other_names, entity.label) == ("Ada", [], "person")


def test_someone_who_was_long_away_comes_back_and_a_couple_stays_two(linking):
    opening = (
        "Miss Ada Byrne lived with Mr. Byrne and his wife. Mrs. Byrne was ill, and she slept all "
        "day. Mr. Byrne read his paper. Ada was bored. Mr. and Mrs. Byrne did not notice.\n\n"
    )
    away = "The rain fell on the roof. A cart went down the lane to the market.\n\n" * 250
    document = linking(opening + away + "Miss Ada came home. Mrs. Byrne met Mr. Byrne there.")
    counts = {e.name: (e.kinds["name"], e.other_names) for e in document.entities}
    assert counts["Miss Ada Byrne"] == (3, ["Ada", "Miss Ada"])
    assert counts["Mr. Byrne"] == (3, []) and counts["Mrs. Byrne"][0] in (2, 3)
    assert counts["Mrs. Byrne"][1] == []


def test_a_sister_who_is_seldom_named_is_not_her_brother(linking):
    text = "Mr. Kemp rode out, and Kemp was late. " * 3 + "Susan Kemp stayed in. Susan was ill."
    names = {e.name: e.other_names for e in linking(text).entities}
    assert names["Mr. Kemp"] == ["Kemp"] and names["Susan Kemp"] == ["Susan"]


@pytest.mark.parametrize(
    ("text", "chain"),
    [
        ("Tom saw Mary. She ran.", ["Mary", "She"]),
        ("Mary saw Tom. He ran.", ["Tom", "He"]),
        ("Anna thanked her brother. He smiled.", ["her brother", "He"]),
    ],
)
def test_gender_outweighs_being_the_subject(linking, text, chain):
    assert chain in wordings(linking(text))


def test_i_changes_with_the_speaker_of_a_quotation(linking):
    text = (
        "Ada met Mr. Kemp at the gate.\n\n“I have lost a glove,” said Ada.\n\n"
        "“I am sorry to hear that,” said Mr. Kemp."
    )
    chains = wordings(linking(text))
    assert ["Ada", "I", "Ada"] in chains and ["Mr. Kemp", "I", "Mr. Kemp"] in chains


@pytest.mark.parametrize(("speakers", "together"), [("aba", [0, 8]), ("abb", [4, 8])])
def test_the_inputs_speakers_decide_who_i_is(linking, speakers, together):
    sentences = [["I", "like", drink, "."] for drink in ("tea", "coffee", "milk")]
    extra = {"speakers": [[name] * 4 for name in speakers]}
    assert [(n, n) for n in together] in linking(Document("talk", sentences, extra=extra)).clusters


@pytest.mark.parametrize("text", ["", " ", ".", "Run!", "I", '"', "“ ” ' ‘ \"", "and & or"])
def test_texts_with_next_to_nothing_in_them(linking, text):
    document = linking(text)
    assert len(document.entities) == len(document.clusters) == len(document.mentions)


def test_results_depend_on_no_neighbour_thread_or_process(linking):
    long = f"{STORY}\n\n" * 60
    wanted = [linking(text).clusters for text in (STORY, long)]
    other = pickle.loads(pickle.dumps(package.load(chains=True, threads=1)))
    assert [d.clusters for d in other.pipe([STORY, "", long])] == [wanted[0], [], wanted[1]]


def test_another_detector_gets_the_bundled_linker_by_a_second_pass():
    document = package.load("english-1", chains=True)(STORY)
    assert document.mentions == package.load("english-1")(STORY).mentions
    assert ["Mr. Kemp", "he", "him"] in wordings(document)


def test_types_and_dropped_singletons_leave_no_span_behind():
    for options in ({"types": "person"}, {"drop_singletons": 0.5}):
        document = package.load(chains=True, **options)(STORY)
        spans = sorted(span for cluster in document.clusters for span in cluster)
        assert spans == [m.span for m in document.mentions]
        assert "Galway" not in [m.text for m in document.mentions]


def test_given_mentions_are_linked_and_keep_their_heads(tfmd):
    words = [["Susan", "Byrne", "ran", "."], ["She", "fell", "."]]
    given = [Mention(0, 1, extra={"head": 1}), Mention(4, 4)]
    write_documents([Document("a", words).with_mentions(given)], "given.jsonlines")
    record = tfmd("predict", "given.jsonlines", "--given-mentions", "--chains").json
    assert record["clusters"] == [[[0, 1], [4, 4]]]
    assert [(m["head"], m["kind"]) for m in record["mentions"]] == [(1, "name"), (4, "pronoun")]
    with pytest.raises(TfmdError, match="not within"):
        package.load(chains=True, given_mentions=True)(Document("a", words, [Mention(5, 9)]))


@pytest.mark.parametrize(
    "format", ["jsonlines", "conll", "conllu", "crac", "brat", "webanno", "xmi", "labelstudio"]
)
def test_chains_reach_every_format_that_holds_them(tfmd, linking, format):
    Path("story.txt").write_text(STORY)
    assert tfmd("predict", "story.txt", "--chains", "--to", format, "-o", "out/").status == 0
    (found,), wanted = read_documents("out"), linking(STORY)
    assert sorted(map(sorted, found.chains)) == wanted.chains
    if format in ("jsonlines", "conllu"):
        assert [m.head for m in found.mentions] == [m.head for m in wanted.mentions]


def test_an_annotated_inputs_chains_give_way_to_the_predicted(tfmd, linking):
    wanted = linking(STORY)
    spans = [m.span for m in wanted.mentions]
    gold = Document("a", wanted.sentences, clusters=[spans]).with_mentions(
        Mention(*s) for s in spans
    )
    write_documents([gold], "gold.conllu")
    tfmd.must("predict", "gold.conllu", "--chains", "-o", "found.conllu")
    assert read_documents("found.conllu")[0].clusters == wanted.clusters


def test_the_pages_doubtful_mentions_change_no_chain(tfmd, linking, monkeypatch):
    from tfmd.formats import catalogue

    shown = []
    keep = catalogue.Writable(lambda documents, *_, **__: shown.extend(documents), ".html")
    monkeypatch.setitem(catalogue.WRITERS, "html", keep)
    text = f"{STORY} There the sailing of boats to and fro was a thing that all knew well."
    tfmd.must("predict", "--text", text, "--chains", "-o", "page.html")
    assert len(shown[0].mentions) > len(linking(text).mentions)
    assert shown[0].chains == linking(text).chains


def test_a_table_of_mentions_has_entity_head_and_kind_on_one_line(tfmd, linking):
    rows = rows_of(tfmd("predict", "--text", STORY, "--chains", "--to", "csv").out)
    (owner,) = (row for row in rows if row["head_text"] == "owner")
    assert (owner["text"], owner["kind"]) == ("the owner of the old mill", "nominal")
    for entity in linking(STORY).entities:
        own = [int(row["start"]) for row in rows if row["entity"] == str(entity.id)]
        assert own == [mention.start for mention in entity.mentions]
    assert list(package.to_pandas(linking(STORY)).columns) == list(rows[0])


def test_a_choice_of_types_leaves_the_entities_their_numbers(tfmd):
    def numbers(*command):
        rows = rows_of(tfmd.must(*command, "--types", "person", "--to", "csv").out)
        return {(row.get("start") or row["first_token"], row["entity"]) for row in rows}

    tfmd.must("predict", "--text", STORY, "--chains", "-o", "story.jsonlines")
    listed = numbers("entities", "--text", STORY)
    assert max(int(number) for _, number in listed) >= len(listed)  # the bicycle leaves a gap
    assert listed < numbers("predict", "--text", STORY, "--chains")
    assert listed < numbers("convert", "story.jsonlines")


def test_chains_that_change_after_a_choice_of_types_are_numbered_anew():
    people = package.load(chains=True, types="person")(STORY)
    first, second, third = people.clusters
    people.clusters = [first, second + third]
    assert sorted(entity.id for entity in people.entities) == [0, 1]
    people.clusters = [first[:1], first[1:], second, third]
    assert sorted(entity.id for entity in people.entities) == [0, 1, 2, 3]


def test_the_table_of_entities(tfmd):
    Path("story.txt").write_text(STORY)
    assert tfmd("entities", "story.txt", "--types", "person", "-o", "people.csv").status == 0
    ada, kemp, owner = rows_of(Path("people.csv").read_text("utf-8"))
    assert list(ada.values()) == [
        *("story", "0", "Ada Byrne", "Ada", "person"),
        *("4", "2", "0", "2", "her; she", "0", "0", "0", "0", "0"),
    ]
    assert (kemp["first_sentence"], kemp["first_char"]) == ("2", str(STORY.index("Mr.")))
    assert owner["name"] == "the owner of the old mill"
    often = rows_of(tfmd("entities", "story.txt", "--min-mentions", 3).out)
    assert often == [ada, kemp]


def test_entities_keep_a_tables_columns_in_every_kind_of_table(tfmd):
    import pandas

    Path("rows.csv").write_text("id,text,name\n7,Ada ran and she fell.,=x\n8,Run!,y\n")
    for name, read in {"a.tsv": pandas.read_table, "a.parquet": pandas.read_parquet}.items():
        outcome = tfmd("entities", "rows.csv", "--text-column", "text", "-o", name)
        assert "documents without such entities: 1" in outcome.err
        (row,) = read(name).to_dict("records")
        assert (str(row["doc_key"]), row["name"], row["mentions"]) == ("7", "Ada", 2)
        assert {"=x", "'=x"} & set(row.values())


def test_a_files_own_chains_are_listed_as_they_are(tfmd):
    words = [["Mary", "saw", "Tom", "."], ["He", "ran", "."]]
    odd = Document("a", words, clusters=[[(0, 0), (4, 4)], [(2, 2)]])
    write_documents([odd.with_mentions(Mention(n, n) for n in (0, 2, 4))], "odd.conll")
    first = rows_of(tfmd("entities", "odd.conll").out)[0]
    assert (first["name"], first["names"], first["pronouns_used"]) == ("Mary", "1", "he")
    assert rows_of(tfmd("entities", "odd.conll", "--model", "english-2").out)[0]["name"] == "Tom"


def test_a_terminal_gets_a_screenful_that_gives_no_orders(monkeypatch):
    from tfmd.cli import main

    words = [["a\x1b[2Jb" + "c" * 90, f"w{n}"] for n in range(40)]
    mentions = [Mention(n, n, extra={"kind": "nominal"}) for n in range(80)]
    document = Document("a", words, clusters=[[(0, 0), (2, 2)]]).with_mentions(mentions)
    write_documents([document], "many.jsonlines")
    terminal = io.TextIOWrapper(Terminal(), "utf-8")
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setenv("COLUMNS", "80")
    assert main(["entities", "many.jsonlines"]) == 0
    lines = terminal.buffer.getvalue().decode().splitlines()
    assert lines[1].startswith("Name") and lines[-1].startswith("There are 49 more")
    assert max(map(len, lines)) <= 80 and "\x1b" not in "".join(lines)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("entities story.txt -o story.txt", "story.txt"),
        ("entities story.txt -o people.html", "end the name in .csv"),
        ("entities story.txt --types persn", "person"),
        ("entities story.txt --min-mentions 0", "1 or more"),
        ("predict story.txt --linker english-1", "no linker of its own"),
        ("predict story.txt --linker nowhere", "nowhere"),
        ("predict story.txt --chains --given-mentions --ratio 0.4", "leave out"),
    ],
)
def test_mistakes_are_named(tfmd, arguments, message):
    Path("story.txt").write_text(STORY)
    assert message in tfmd(*arguments.split()).error
    assert Path("story.txt").read_text() == STORY


def test_spacy_gets_chains_heads_and_kinds():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("tfmd", config={"chains": True})
    doc = nlp("Ada  sold the old mill. She missed it.")
    assert [span.text for span in doc.spans["coref_clusters_2"]] == ["the old mill", "it"]
    attrs = doc.spans["mentions"].attrs
    assert [doc[head].text for head in attrs["heads"]] == ["Ada", "mill", "She", "it"]
    assert attrs["kinds"] == ["name", "nominal", "pronoun", "pronoun"]


def test_chains_need_no_tensorflow_and_one_pass():
    program = (
        "import json, sys, tfmd; from tfmd.runtime.litert import LiteRtFunction as F;"
        "calls, run = [], F.outputs; F.outputs = lambda *a: calls.append(1) or run(*a);"
        "chains = tfmd.load(chains=True, singletons=True)('Ada ran and she fell.').chains;"
        "print(json.dumps([chains, len(calls), 'tensorflow' in sys.modules]))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert json.loads(printed.stdout) == [[[[0, 0], [3, 3]]], 1, False]


def test_the_bundled_linker_is_under_5_mb_and_never_saw_the_sample_novel():
    model = package.load(chains=True).stages[1].model
    assert sum(path.stat().st_size for path in model.folder.rglob("*")) < 5e6
    assert "1342_" in model.description.trained_on.partition("without")[2]


def test_vectors_that_wait_on_the_disk_change_nothing(linking, monkeypatch):
    text = f"{STORY}\n\n" * 400
    wanted = linking(text).clusters
    monkeypatch.setattr("tfmd.io.paged._LARGEST_IN_MEMORY", 1000)
    assert linking(text).clusters == wanted
