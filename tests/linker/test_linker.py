"""The linker's parts, and its training."""

import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tfmd as package
from tfmd import Document, Mention
from tfmd.detection.links.taught import gold_links
from tfmd.formats import read_documents, write_documents
from tfmd.formats.corpora.trees import with_tree_heads
from tfmd.languages.english.agreement import PRONOUN_CLASSES
from tfmd.languages.english.phrases import is_coordinated
from tfmd.linker.decoding import decode
from tfmd.linker.heads.features import head_inputs
from tfmd.linker.lexicon import Lexicon
from tfmd.linker.links.candidates import find_candidates
from tfmd.linker.links.features import PAIR_CODE_SIZES, link_inputs
from tfmd.linker.links.table import Links, make_table
from tfmd.linker.links.targets import LinkBatches, covered_types, make_example
from tfmd.linker.numpy_network import NumpyNetwork
from tfmd.linker.settings import LinkerDescription, LinkerSettings
from tfmd.linker.tokens import Tokens
from tfmd.metrics.report import coreference_report

SMALL = LinkerSettings(span_size=12, hidden_size=8, near_candidates=4, max_top_antecedents=3)
DESCRIPTION = LinkerDescription(SMALL, words=["the", "she"])
LEXICON = Lexicon(["ada", "she"], np.array([[0], [-40], [-90]], np.int8))
LINKER = """
chains { task = chains, log_root = logs/tiny, token_model = "..", train_path = train.jsonlines
  eval_path = train.jsonlines, test_path = train.jsonlines, span_size = 64, hidden_size = 32
  learning_rate = 0.01, max_gradient_norm = 200, max_epochs = 25, head_epochs = 25, word_model = ""
  eval_frequency = 1000, lexical_dropout_rate = 0, dropout_rate = 0 }
"""


def table_of(*phrases):
    """Each phrase is a sentence and a mention, whose head is its first capital or last word."""
    sentences, mentions, start = [phrase.split() for phrase in phrases], [], 0
    for words in sentences:
        is_pronoun = words[0].lower() in PRONOUN_CLASSES
        kind = "pronoun" if is_pronoun else "name" if words[0].istitle() else "nominal"
        head = start if kind == "name" else start + len(words) - 1
        mentions.append(Mention(start, start + len(words) - 1, extra={"head": head, "kind": kind}))
        start += len(words)
    document = Document("a", sentences)
    vectors = np.random.default_rng(0).normal(size=(start, 4)).astype(np.float16)
    return make_table(
        document, mentions, Tokens.of(document.tokens, vectors, DESCRIPTION.words, LEXICON)
    )


def decoded(phrases, links, people=True):
    """`links` gives a mention's antecedents with their probabilities."""
    table = table_of(*phrases)
    found = Links(*(np.zeros((len(phrases), 4), kind) for kind in (np.int32, "f", "f")))
    found.agreement[:] = [0.5, 0.5, 0, 0] if people else [0, 0, 1, 0]
    for row, antecedents in links.items():
        found.antecedents[row, : len(antecedents)] = list(antecedents)
        found.probabilities[row, : len(antecedents)] = list(antecedents.values())
    return rows_by_entity(decode(table, found, 0.5))


def rows_by_entity(scene):
    return [np.flatnonzero(scene.entity == n).tolist() for n in range(len(scene.is_named))]


def test_a_mention_joins_the_entity_that_holds_most_together():
    links = {2: {1: 0.9}, 3: {0: 0.4, 1: 0.25, 2: 0.25}, 4: {0: 0.3, 1: 0.3}}
    assert decoded(["a cup", "a jug", "it", "it", "it"], links) == [[0], [1, 2, 3], [4]]


def test_one_wrong_pronoun_welds_no_two_people():
    links = {1: {0: 0.99}, 2: {1: 0.99}, 3: {2: 0.99}}
    assert decoded(["Ada", "she", "Nora", "she", "Ada"], links) == [[0, 1, 4], [2, 3]]


def test_a_link_is_judged_by_the_whole_entitys_gender_and_number():
    phrases = ["Mrs. Kemp", "Mr. Kemp", "the baker", "she", "Mr. and Mrs. Kemp"]
    links = {2: {1: 0.9}, 3: {2: 0.8, 0: 0.19}, 4: {1: 0.9}}
    assert decoded(phrases, links) == [[0, 3], [1, 2], [4]]


def test_no_one_is_their_own_uncle():
    words = ["Tom", "saw", "his", "uncle"]
    found = [(0, 0, 0, "name"), (2, 3, 3, "nominal"), (2, 2, 2, "pronoun")]
    mentions = [Mention(a, b, extra={"head": head, "kind": kind}) for a, b, head, kind in found]
    tokens = Tokens.of(words, np.zeros((4, 1), np.float16), [], LEXICON)
    table = make_table(Document("a", [words]), mentions, tokens)
    both_to_tom = np.zeros((3, 1), np.int32), np.array([[0], [0.6], [0.9]], "f")
    scene = decode(table, Links(*both_to_tom, np.zeros((3, 4), "f")), 0.5)
    assert rows_by_entity(scene) == [[0, 2], [1]]


def test_well_known_places_are_joined_only_by_their_names():
    phrases = ["Holm"] * 20 + ["Galway"] * 20 + ["Holm Island"] * 2
    links = {row: {row - 1: 0.9} for row in range(1, 42)} | {40: {39: 0.6, 19: 0.39}}
    assert list(map(len, decoded(phrases, links, people=False))) == [22, 20]


@pytest.mark.parametrize(
    ("phrase", "head", "wanted"),
    [
        ("Ada and her aunt", 0, True),
        ("Mr. and Mrs. Byrne", 0, True),
        ("Mr. and Mrs. Byrne", 3, True),
        ("Ada , Nora , and Tom", 0, True),
        ("Ada , who sang and danced", 0, False),
        ("the tall and gentle Ada", 4, False),
    ],
)
def test_coordination(phrase, head, wanted):
    assert is_coordinated(phrase.split(), head) == wanted


def test_candidates_are_the_near_ones_and_the_latest_of_each_wording_that_shares_a_word():
    rng = np.random.default_rng(1)
    phrases = rng.choice(["a cup", "the red cup", "a red hat", "the dog", "a mill"], 80).tolist()
    found = find_candidates(table_of(*phrases), SMALL)
    words = [set(phrase.split()[1:]) for phrase in phrases]
    for row, candidates in enumerate(found.tolist()):
        far = {phrases[n]: n for n in range(max(0, row - 4)) if words[n] & words[row]}
        wanted = {*range(max(0, row - 4), row), *far.values()}
        assert [n for n in candidates if n >= 0] == sorted(wanted, reverse=True)


def test_each_code_stays_in_its_own_rows_of_the_table():
    document = package.load(chains=True)(
        '"I know you, Mr. Kemp," said Ada of the BBC. He ran. ' * 40
    )
    tokens = Tokens.of(
        document.tokens, np.zeros((document.token_count, 2), np.float16), [], LEXICON
    )
    table = make_table(document, sorted(document.mentions, key=lambda m: (m.start, -m.end)), tokens)
    candidates = find_candidates(table, LinkerSettings())
    codes = link_inputs(table, np.arange(len(table)), candidates, 0)["pair_codes"]
    stops = np.cumsum(list(PAIR_CODE_SIZES.values()))
    assert (np.searchsorted(stops, codes, "right") == np.arange(len(stops))).all()


def test_numpy_gives_what_keras_gives_and_the_loss_reaches_every_weight():
    from tfmd.linker.network import HeadNetwork, LinkNetwork
    from tfmd.nn.backend import tf
    from tfmd.nn.network import values_of

    table = table_of(*["Ada Byrne", "the red cup", "she", "it", "the cup"] * 3)
    spans = [mention.span for mention in table.mentions]
    gold = Document("a", [], clusters=[spans[0::5] + spans[2::5], spans[1::5]])
    example = make_example(table, gold_links(gold), {}, None, DESCRIPTION)
    links = next(LinkBatches([example], DESCRIPTION).starting_at(0))
    heads = head_inputs(table.tokens, table.spans, 2)
    heads |= {"heads": table.head, "kinds": table.kind}
    for network, batch in (
        (HeadNetwork(DESCRIPTION, 5), heads),
        (LinkNetwork(DESCRIPTION, 5), links),
    ):
        weights, tensors = network.named_weights(), {k: tf.constant(v) for k, v in batch.items()}
        for weight in weights.values():
            weight.assign_add(np.random.default_rng(0).normal(0, 0.1, weight.shape))
        ours, theirs = NumpyNetwork(values_of(weights)), network.scorer(tensors)
        if batch is heads:
            np.testing.assert_allclose(ours.heads(batch), theirs, atol=1e-4)
        else:
            for name in ("scores", "agreement"):  # the first rows have too few real candidates
                np.testing.assert_allclose(
                    ours.links(batch, 3)[name][3:], theirs[name][3:], atol=1e-3
                )
        with tf.GradientTape() as tape:
            loss = network.summed_loss(tensors, training=False)
        for name, gradient in tape.gradient(loss, weights).items():
            assert np.any(tf.convert_to_tensor(gradient)), name


def test_no_loss_comes_from_the_types_that_a_corpus_leaves_out():
    table = table_of("Ada", "a cup", "she", "it", "Tom", "Nora")
    labels = ["person", "object", "person", "object", "person", "person"]
    found = [replace(m, label=label) for m, label in zip(table.mentions, labels, strict=True)]
    marked = [found[n] for n in (0, 2, 4)]
    gold = Document("a", [], marked, [[found[0].span, found[2].span], [found[4].span]])
    covered = covered_types([(gold, Document("a", [], found))])
    example = make_example(
        replace(table, mentions=found), gold_links(gold), {}, covered, DESCRIPTION
    )
    assert example.taught.tolist() == [0, 2, 4, 5]
    assert covered_types([(gold.without_singletons(), Document("a", [], found))]) is None


def test_a_partial_corpus_teaches_only_the_links_among_what_it_marks():
    whole, passage = table_of("a cup", "it"), table_of("Ada", "Nora", "the baker", "she")
    ada, nora, _, she = (mention.span for mention in passage.mentions)
    links = [gold_links(Document("a", [], clusters=own)) for own in ([], [[ada, she], [nora]])]
    examples = [
        make_example(whole, links[0], {}, None, DESCRIPTION),
        make_example(passage, links[1], {}, set(), DESCRIPTION),
    ]
    batches = LinkBatches(examples, DESCRIPTION)
    batch = next(batches.starting_at(0))
    assert batches.per_epoch == 1 and len(batch["anaphors"]) == 2 + 3

    def heads(wanted):
        return batch["vectors"][batch["candidates"][-1, wanted], :5].tolist()

    assert heads(batch["real"][-1]) == passage.tokens.at(passage.head[[1, 0]]).tolist()
    assert heads(batch["right"][-1, 0]) == passage.tokens.at(passage.head[[0]]).tolist()


@pytest.mark.usefixtures("workspace")
def test_a_linker_learns_its_teachers_links_on_unlabelled_text(tfmd):
    known, other = read_documents("train.jsonlines")[:2]
    write_documents([known], "known")
    write_documents([Document("bare", other.sentences)], "bare")
    with Path("experiments.conf").open("a") as config:
        config.write(LINKER)
    chosen = {"token_model": "english-2", "train_path": "known", "eval_path": "", "test_path": ""}
    chosen |= {"teacher": "labels", "unlabelled_paths": "bare", "max_epochs": 60, "head_epochs": 10}
    tfmd.must("label", "bare", "--model", "english-2", "-o", "labels")
    assert "tfmd label --chains" in tfmd("train", "chains", **chosen).error
    shutil.rmtree("labels")
    tfmd.must("label", "bare", "--model", "english-2", "--chains", "-o", "labels")
    assert "words that english-2" in tfmd.must("train", "chains", **chosen).err
    teacher, student = (
        package.load("english-2", chains=linker)(other) for linker in (True, "logs/tiny/chains")
    )
    assert coreference_report([(teacher, student)], singletons=False)["conll_f1"] > 0.9


def test_heads_from_trees_are_udapis(shared):
    from udapi.block.corefud.movehead import MoveHead
    from udapi.core.document import Document as Treebank

    with tarfile.open(shared / "corpora" / "gum.tar.gz") as archive:
        member = next(m for m in archive if m.name.endswith("dep/GUM_bio_byron.conllu"))
        Path("gum.conllu").write_bytes(archive.extractfile(member).read())
    treebank = Treebank("gum.conllu")
    place = {node: n for n, node in enumerate(treebank.nodes)}
    ours = {m.span: m for m in with_tree_heads(read_documents("gum.conllu")[0]).mentions}
    MoveHead(keep_head_if_possible=False).process_document(treebank)
    for mention in treebank.coref_mentions:
        found = ours[place[mention.words[0]], place[mention.words[-1]]]
        if sum(word.parent not in mention.words for word in mention.words) > 1:
            continue  # no subtree, so that either head will do
        assert found.head == place[mention.head], found.text
        assert found.kind == {"PROPN": "name", "PRON": "pronoun"}.get(mention.head.upos, "nominal")
    assert len(ours) > 150


@pytest.mark.usefixtures("workspace")
def test_a_linker_learns_for_any_detector_and_is_exported(tfmd):
    calm = dict.fromkeys(("lexical_dropout_rate", "lstm_dropout_rate", "dropout_rate"), 0)
    tfmd.must("train", "tiny", max_step=150, eval_frequency=150, **calm)
    with Path("experiments.conf").open("a") as config:
        config.write(LINKER)
    assert "with the heads of english-3" in tfmd("train", "chains").err
    report = tfmd("evaluate", "chains", "--json").json
    assert report["conll_f1"] > 0.95 * report["f1"] > 0.8
    document = read_documents("train.jsonlines")[0]
    wanted = package.load("logs/tiny", chains=True)(document).clusters
    assert wanted != package.load("logs/tiny", chains="english-2")(document).clusters
    assert tfmd("export", "logs/tiny", "-o", "light").status == 0
    exported = package.load("light", chains=True)
    assert exported(document).clusters == wanted and "encode" not in vars(exported.stages[1])

    assert tfmd("export", "logs/tiny/chains", "-o", "linker").status == 0
    assert tfmd("evaluate", "linker", "--json").json["conll_f1"] == report["conll_f1"]
    assert "give it as --linker" in tfmd("predict", "--text", "Ada", "--model", "linker").error
    assert package.load(chains="linker")(document).chains  # by a second pass
    tfmd.must("train", "tiny", "--restart")
    assert "no longer the model" in tfmd("predict", "--text", "Ada", "--linker", "linker").error


@pytest.mark.usefixtures("workspace")
def test_adapt_trains_a_linker_onward_that_moves_with_its_detector(tfmd, monkeypatch):
    monkeypatch.setattr("tfmd.workflows.adapt.linker._MOST_EPOCHS", 40)
    documents = read_documents("train.jsonlines")[:2]
    mine = [replace(d, clusters=[sorted(m.span for m in d.mentions)]) for d in documents]
    write_documents(mine, "mine.jsonlines")  # a scheme in which everything corefers
    arguments = ["adapt", "mine.jsonlines", "--dev", "mine.jsonlines", "-o", "new"]
    outcome = tfmd(*arguments, max_step=1, bfloat16="false")
    assert "has a linker of its own" in outcome.out and "worse than the bundled" not in outcome.err
    shutil.move("new", "moved")
    detector = package.load("moved", chains=True)
    assert (
        len(detector(mine[0]).clusters) < 5 < 8 < len(package.load(chains=True)(mine[0]).clusters)
    )
    assert "onward from english-3" in detector.stages[1].description.trained_on
