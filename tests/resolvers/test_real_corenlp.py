"""Against the real CoreNLP. Its own pipeline, run from its own command line, is the reference."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import tfmd as package
from tfmd.corpora.sample import read_sample
from tfmd.document import Document, Mention
from tfmd.formats import read_documents, write_documents
from tfmd.resolvers.resolution import chains_of
from tfmd.resolvers.stanford.retrained.features import inputs_of, released_weights
from tfmd.resolvers.stanford.retrained.ranking import best_antecedents, choices_of
from tfmd.runtime.corenlp.jars import class_path
from tfmd.runtime.corenlp.process import JAVA_OPTIONS, bridge
from tfmd.runtime.corenlp.requests import analyse, link

pytestmark = pytest.mark.corenlp

STORY = Document(
    "story",
    [
        line.split()
        for line in (
            "Mary Jones bought a house in Boston last year .",
            "She painted the house herself , and her brother helped her .",
            "He told the neighbours that Boston was cold .",
            "They laughed at him .",
        )
    ],
)


def words(document, chains):
    return [[" ".join(document.tokens[a : b + 1]) for a, b in chain] for chain in chains]


def own_pipeline(documents, annotator, *properties):
    for number, document in enumerate(documents):
        Path(f"{number}.txt").write_text("\n".join(map(" ".join, document.sentences)))
    Path("files").write_text("\n".join(f"{number}.txt" for number in range(len(documents))))
    options = (
        f"-annotators tokenize,pos,lemma,ner,parse,{annotator} -tokenize.whitespace true "
        "-ssplit.eolonly true -ner.useSUTime false -ner.applyFineGrained false -filelist files "
        "-parse.model edu/stanford/nlp/models/srparser/englishSR.ser.gz -outputFormat json"
    )
    main = "edu.stanford.nlp.pipeline.StanfordCoreNLP"
    bridge.stop()  # both at once would need 10 GB
    command = ["java", *JAVA_OPTIONS, "-cp", class_path(), main, *options.split(), *properties]
    subprocess.run(command, check=True, capture_output=True)
    for number, document in enumerate(documents):
        starts = [None, *document.sentence_starts]
        yield sorted(
            sorted(
                (
                    starts[m["sentNum"]] + m["startIndex"] - 1,
                    starts[m["sentNum"]] + m["endIndex"] - 2,
                )
                for m in chain
            )
            for chain in json.loads(Path(f"{number}.txt.json").read_text())["corefs"].values()
            if len(chain) > 1
        )


@pytest.mark.parametrize(
    ("system", "pipeline"),
    [
        ("sieve", ["dcoref", "-dcoref.postprocessing", "true"]),
        ("neural", ["coref", "-coref.algorithm", "neural"]),
    ],
)
def test_fed_its_own_mentions_a_system_answers_as_in_its_own_pipeline(system, pipeline):
    documents = [STORY, *read_sample()["dev"]]
    ours = [link(system, d, analyse(d, None, None).mentions) for d in documents]
    assert sum(map(len, ours)) > 8
    assert ours == list(own_pipeline(documents, *pipeline))


def test_the_analysis_has_heads_agreement_and_parents():
    analysis = analyse(STORY, [(0, 1), (3, 4), (3, 6), (10, 10)], None)
    assert analysis.mentions == {
        (0, 1): (1, "PROPER", "FEMALE", "SINGULAR"),
        (3, 4): (4, "NOMINAL", "NEUTRAL", "SINGULAR"),
        (3, 6): (4, "NOMINAL", "NEUTRAL", "SINGULAR"),
        (10, 10): (10, "PRONOMINAL", "FEMALE", "SINGULAR"),
    }
    assert analysis.tags[:3] == ["NNP", "NNP", "VBD"]
    assert analysis.parents[:5] == [1, 2, -1, 4, 2]


@pytest.mark.parametrize(
    ("system", "key"), [("sieve", "story"), ("neural", "story"), ("neural", "nw/story")]
)
def test_only_the_given_mentions_are_linked(system, key):
    chains = link(system, replace(STORY, doc_key=key), [(0, 1), (10, 10), (6, 6), (27, 27)])
    assert words(STORY, chains) == [["Mary Jones", "She"], ["Boston", "Boston"]]


def test_the_filter_on_pairs_reaches_names_and_needs_both_mentions():
    spans = [(0, 1), (10, 10), (6, 6), (27, 27)]
    chains = link("sieve", STORY, spans, doubtful=[(6, 6), (27, 27), (10, 10)])
    assert words(STORY, chains) == [["Mary Jones", "She"]]


def test_recasens_detector_keeps_mentions_out_of_the_sieves_chains(shared):
    (novel,) = read_documents(shared / "samples" / "novel.txt")
    document = Document("part", novel.sentences[1000:1120])
    spans = analyse(document, None, None).mentions
    plain, filtered = (sum(map(len, link(s, document, spans))) for s in ("sieve", "recasens"))
    assert plain > filtered > 0.8 * plain


@pytest.mark.parametrize("system", ["sieve", "recasens", "neural"])
def test_odd_tokens_and_any_spans_keep_their_places(system):
    odd = ["(", "", "a b", "😀", "\u200b", "’s", "-", "\\", '"', "<b>", ")"]
    document = Document("odd", [[], odd, ["'s"], [], *STORY.sentences])
    spans = [(a, b) for a in range(len(odd)) for b in range(a, len(odd))]
    chains = link(system, document, [*spans, (11, 11), (12, 13), (22, 22)])
    assert any({(12, 13), (22, 22)} <= set(chain) for chain in chains)
    assert link(system, Document("empty", [[]]), []) == []


def test_each_task_trains_scores_and_predicts_from_a_moved_folder(tfmd):
    for split, documents in read_sample().items():
        write_documents(documents, f"{split}.jsonlines")
    Path("experiments.conf").write_text(
        """sample { train_path = train.jsonlines, test_path = train.jsonlines }
        rules = ${sample} { task = corenlp, corenlp_system = mentions }
        sieve = ${sample} { task = corenlp, mention_source = english-2, folds = 0 }
        ranker = ${sample} { task = berkeley, singleton_source = english-2, folds = 0
                             singleton_features = [probability, mentions, pairs] }"""
    )
    for name, measure, least in (
        ("rules", "recall", 0.7),
        ("sieve", "conll_f1", 0.3),
        ("ranker", "conll_f1", 0.7),
    ):
        assert tfmd("train", name).status == 0
        assert tfmd("evaluate", name, "--json", "--output", name).json[measure] > least
        shutil.move(f"logs/{name}", f"moved_{name}")
        predicted = package.load(f"moved_{name}")(read_sample()["train"][0])
        assert predicted.chains == read_documents(name)[0].chains
        assert predicted.mentions


def test_before_it_is_retrained_our_network_links_as_corenlps_does(shared):
    (novel,) = read_documents(shared / "samples" / "novel.txt")
    texts = STORY, *read_sample()["dev"], Document("part", novel.sentences[1000:1020])
    cases = [(text, list(analyse(text, None, None).mentions)) for text in texts]
    odd = ["(", "", "a b", "😀", "’s", "-", ")"]
    spans = [(a, b) for a in range(len(odd)) for b in range(a, len(odd))]
    cases += [(Document("odd", [[], odd, *STORY.sentences]), [*spans, (7, 8), (17, 17)])]
    cases += [(STORY, []), (STORY, [(0, 1)])]
    weights, found, distances = released_weights(None), [], []
    for text, spans in cases:
        inputs = inputs_of(text.with_mentions(Mention(*span) for span in spans), None)
        assert sorted(inputs.spans) == sorted(spans)
        distances += list(inputs.pairs[:, 1] - inputs.pairs[:, 0])
        found.append(chains_of(inputs.spans, best_antecedents(choices_of(inputs, weights))))
    assert (min(distances), max(distances) > 50, sum(map(len, found)) > 8) == (1, True, True)
    assert found == [link("neural", text, spans) for text, spans in cases]


def test_retrained_on_a_detectors_mentions_it_fits_its_corpus_and_predicts_as_it_scored(tfmd):
    documents = read_sample()["train"][:3]
    write_documents(documents, "train.jsonlines")
    Path("experiments.conf").write_text(
        """sample { train_path = train.jsonlines, eval_path = train.jsonlines, folds = 0
        test_path = train.jsonlines, mention_source = english-2, source_mode = high_recall }
        released = ${sample} { task = corenlp, corenlp_system = neural }
        retrained = ${sample} { task = clark, learning_rate = 0.001, eval_frequency = 60 }"""
    )
    tfmd.must("train", "released")
    trained = tfmd.must("train", "retrained").out
    before, after = (
        tfmd("evaluate", name, "--json", "--output", name).json["conll_f1"]
        for name in ("released", "retrained")
    )
    assert after > max(0.9, before + 0.1)
    assert f"conll_f1 {100 * after:.2f}" in trained
    shutil.move("logs/retrained", "moved")
    assert package.load("moved")(documents[0]).chains == read_documents("retrained")[0].chains
