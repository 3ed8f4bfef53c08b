"""Runs the manual's code blocks, on the sample corpus and with every experiment made tiny."""

import json
import re
import runpy
import shlex
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import book_files
import pytest
import stand_ins
from conftest import ROOT
from defusedxml import ElementTree

import tfmd as package
from tfmd.corpora.sample import read_sample
from tfmd.corrections.syntax import parse
from tfmd.formats import parse_files, read_documents, write_documents
from tfmd.settings.experiments import PACKAGED, load_experiment
from tfmd.workflows.setup import choose_embeddings

DOCS = runpy.run_path(str(ROOT / "scripts" / "make_docs.py"))
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```\n")
PAGES = {str(page.relative_to(ROOT)): page for page in DOCS["PAGES"]}
SCRIPTS = {"train.py": "train", "evaluate.py": "evaluate", "cache_elmo.py": "cache"}
# These install software; scripts/check_install.sh and test_setup.py run what they stand for.
INSTALLING = re.compile(r"make demo|\. \.venv/bin/activate|pip install .*|\./setup_all\.sh")
STORY = "Ada sold her bicycle. The miller greeted his niece."
NORWEGIAN = "CorefUD_Norwegian-BokmaalNARC"
SMALLER = """
paper { contextualization_layers = 1, contextualization_size = 8, ffnn_size = 8, max_step = 2 }
bert { bert_model = BERT }
minilm { bert_model = BERT, warmup_steps = 0, learning_rate = 0.01 }
multilingual { embedder = BERT }
haagsma { max_step = 2 }
lee2018 { max_step = 2, coref_depth = 1 }
small_budget { contextualization_size = 8, ffnn_size = 8, span_size = 8 }
from_biaffine { folds = 0 }
biaffine_gum_types { max_step = 60, learning_rate = 0.03, average_decay = 0 }
english_2_chains { max_step = 2, left_out_documents = [], word_model = "" }
english_large { embedder = BERT, max_epochs = 60, learning_rate = 0.03 }
english_large_chains { max_step = 2, left_out_documents = [], word_model = "", vector_size = 8 }
english_2_speakers { max_step = 2 }
english_3_linking { start_from = logs/english_2, teacher = logs/english_2_teacher }
english_3_linking { unlabelled_paths = [], left_out_documents = [], max_step = 2 }
english_3_linking { gold_last = false }
english_3 { more_labels = "", unlabelled_paths = [], unlabelled_words = [], learning_rate = 0.001 }
english_3_chains { token_model = english-3, teacher = "", unlabelled_paths = [], vector_size = 8 }
english_2_teacher { embedder = BERT, max_epochs = 60 }
english_2 { max_step = 60, max_epochs = 60, warmup_steps = 0, eval_frequency = 60 }
english_2 { learning_rate = 0.01, gold_repeats = 1 }
"""


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory, tiny_bert):
    """The files that the manual speaks of. The pages share it, so each model is trained once."""
    from pyhocon import ConfigFactory

    with chdir(tmp_path_factory.mktemp("manual")):
        for split, documents in read_sample().items():
            typed = [d.with_mentions(replace(m, label="a") for m in d.mentions) for d in documents]
            for corpus in ("gum", "gum_heads", "ontogum", "conll", "litbank", "genia81", "narc"):
                write_documents(typed, f"data/{corpus}/{split}.jsonlines")
            for corpus in ("gap", "winobias", "pdnc_pronouns"):
                write_documents(typed, f"data/{corpus}/{split}.jsonlines")
            write_documents(typed, f"recipes/{split}.iob", "iob")
        talk = package.load(chains=True)('"I am late," said Ada to Tom.\n\n"You are," said Tom.')
        for name in ("pdnc/train", "pdnc/dev", "pdnc/test", "litbank_quotations/train"):
            write_documents([talk], f"data/{name}.jsonlines")
        for format in ("conllu", "conll"):
            write_documents(typed, f"corpus.{format}", format)
        for name in ("novel.txt", "shelf/a.txt", "texts/a.txt", "data/text/a.txt"):
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(STORY)
        for split in ("train", "dev"):
            stand_ins.write_norwegian(Path(NORWEGIAN, f"no_bokmaalnarc-corefud-{split}.conllu"), 4)
        chapter = (
            "<h1>Chapter 1</h1>" + "<p>“Come in, Tom,” said Ada to Tom.</p><p>Tom sat.</p>" * 9
        )
        Path("novel.epub").write_bytes(book_files.epub([chapter, chapter.replace("1<", "2<")]))
        Path("bok.txt").write_text("Kari kjøpte en liten båt. Hun solgte en rød bok.", "utf-8")
        vectors = stand_ins.write_vectors(Path("vectors.txt"), STORY.split())
        choose_embeddings(bert=str(tiny_bert), word_vectors=str(vectors))
        smaller = SMALLER.replace("BERT", json.dumps(str(tiny_bert)))
        blocks = ConfigFactory.parse_string(PACKAGED.read_text("utf-8") + smaller)
        Path("experiments.conf").write_text(json.dumps(blocks, indent=1)[1:-1])
        return Path.cwd()


def commands(block):
    for line in block.splitlines():
        words = shlex.split(line, comments=True)
        if not INSTALLING.fullmatch(" ".join(words)):
            assert words[0] in ("tfmd", "python"), line
            yield words[1:] if words[0] == "tfmd" else [SCRIPTS[words[1]], *words[2:]]


def as_an_annotator_would(arguments, tiny_bert):
    """Keeps only the persons."""
    lines = Path("corrected/a.ann").read_text().splitlines(keepends=True)
    Path("corrected/a.ann").write_text("".join(line for line in lines if "\tperson" in line))
    shutil.copytree("corrected", "gold")
    return quickly(arguments, tiny_bert, 150)


def quickly(arguments, tiny_bert, epochs):
    """Gives `adapt` an encoder that needs no download."""
    settings = "learning_rate=0.01 scorer_learning_rate=0.01 eval_frequency=150"
    settings += f" max_epochs={epochs}"
    return [*arguments, "--encoder", tiny_bert, *(f"--set={s}" for s in settings.split())]


@pytest.mark.parametrize(
    "name", [n for n, page in PAGES.items() if "```" in page.read_text("utf-8")]
)
def test_a_pages_code_runs_and_prints_what_it_shows(
    name, request, tfmd, capsys, monkeypatch, tiny_bert
):
    monkeypatch.chdir(request.getfixturevalue("dali_md" if "dali" in name else "readers_folder"))
    if "corenlp" in name:
        request.getfixturevalue("parser_stand_in")
        for needed in ("find_java", "class_path"):
            monkeypatch.setattr(f"tfmd.resolvers.stanford.train.{needed}", str)
    names, printed = {}, None
    for language, block in BLOCK.findall(PAGES[name].read_text("utf-8")):
        if language == "sh":
            for arguments in commands(block):
                if arguments[:2] == ["adapt", NORWEGIAN]:
                    arguments = quickly(arguments, tiny_bert, 60)
                elif arguments[0] == "adapt":
                    arguments = as_an_annotator_would(arguments, tiny_bert)
                outcome = tfmd(*arguments)
                assert outcome.status == 0, (arguments, outcome.err)
        elif language == "python":
            capsys.readouterr()
            exec(block, names)
            printed = capsys.readouterr().out
        elif language == "text":
            assert printed == block
        elif language == "hocon":
            with Path("experiments.conf").open("a") as config:
                config.write(block)
            assert load_experiment(block.split()[0]).settings.train_path
        elif language == "corrections":
            assert list(parse(block, name))
            Path("corrections.txt").write_text(block, "utf-8")
        elif language == "json":
            assert parse_files({"block": block.encode()}, name)[0].mentions
        else:
            labels = [label.get("value") for label in ElementTree.fromstring(block).iter("Label")]
            assert labels == package.load().description.labels
    if "networks" in name:
        assert sorted(dict(names["graph"].nodes(data="label")).values()) == ["Ada", "Tom"]
        assert Path("network.png").exists() and '"speaks_to"' in Path("novel.html").read_text(
            "utf-8"
        )
        assert ",2,Chapter 2" in Path("chapters.csv").read_text("utf-8")
    if "languages" in name:
        (book,) = read_documents("bok.conllu")
        assert [m.text for m in book.mentions] == ["Kari", "en liten båt", "Hun", "en rød bok"]
    if "round-trip" in name:
        assert tfmd("score", "gold", "found.jsonlines", "--labels", "--json").json["f1"] == 1
        assert "The miller,person" in Path("mentions.csv").read_text("utf-8")
        for other in ("inception", "tasks.json"):
            assert tfmd("score", "gold", other, "--json").json["recall"] == 1


def test_the_example_of_a_stage_is_under_30_lines():
    blocks = BLOCK.findall(PAGES["docs/python.md"].read_text("utf-8"))
    assert 0 < max(code.count("\n") for _, code in blocks if "(tfmd.Stage)" in code) < 30


@pytest.mark.parametrize("name", PAGES)
def test_tables_and_reference_are_up_to_date_and_links_lead_somewhere(name):
    page = PAGES[name]
    text = page.read_text("utf-8")
    assert DOCS["updated"](page) == text, "run make docs"
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_result_is_shown_and_every_exported_name_is_in_the_reference():
    shown = {
        m[2] for page in PAGES.values() for m in DOCS["MADE"].finditer(page.read_text("utf-8"))
    }
    results = ROOT.glob("results/*.toml")
    shown = {name for name in shown if not name.startswith("reproduce:")}
    assert shown == {"docstrings", *(f"results/{path.name}" for path in results)}
    assert set(package.__all__) <= set(DOCS["PUBLIC"]["tfmd"].split())
