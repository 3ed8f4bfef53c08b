import pickle
import shutil
from dataclasses import replace
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest
from conftest import FIXTURES
from hypothesis import given as for_any
from hypothesis import strategies as st
from stand_ins import with_invisible_tokens

import tfmd as package
from tfmd import Document, Mention
from tfmd.features.inputs import Featurizer
from tfmd.formats import read_documents, write_documents
from tfmd.languages.english.words import ENGLISH_LISTS
from tfmd.languages.heads import guess_heads
from tfmd.models.folder import read_description
from tfmd.resolvers.end_to_end.features import (
    DOUBTFUL,
    END,
    FACTS,
    HEAD,
    START,
    WORDING,
    PassageBatches,
    PassageFeaturizer,
    genre_of,
)
from tfmd.resolvers.end_to_end.linking import Linking
from tfmd.resolvers.end_to_end.passages import Passages
from tfmd.resolvers.end_to_end.settings import EndToEndDescription, EndToEndSettings
from tfmd.runtime.options import RunOptions
from tfmd.runtime.scoring import make_featurizer
from tfmd.settings.experiments import load_experiment

EXPERIMENTS = """
resolver = ${tiny} {
  task = coreference, scorer = ffnn, model_heads = true, feature_size = 4, max_span_width = 8
  lexical_dropout_rate = 0, lstm_dropout_rate = 0, average_decay = 0, mention_loss_weight = 1
  eval_path = train.jsonlines, max_step = 300, eval_frequency = 100, learning_rate = 0.01
}
singles = ${tiny} { task = singletons, singleton_model = context, token_model = bundled }
pipeline = ${resolver} {
  mention_source = logs/tiny, source_mode = high_recall, folds = 0, max_step = 60, coref_depth = 1
  singleton_source = logs/singles, singleton_features = [probability, mentions, pairs]
}
"""
SMALL = EndToEndSettings(
    scorer="ffnn",
    model_heads=True,
    feature_size=3,
    max_span_width=4,
    ffnn_size=5,
    contextualization_size=4,
    contextualization_layers=1,
    char_embedding_size=3,
    filter_size=2,
    max_top_antecedents=3,
    max_sentence_tokens=8,
)
TEXT = Document(
    "bc/text",
    [
        s.split()
        for s in ("Ada ran", "she fell and then she got up and the dog ran too", "it barked")
    ],
    clusters=[[(0, 0), (2, 2), (6, 6)], [(10, 11), (14, 14)]],
)


@pytest.fixture
def experiments(workspace):
    with Path("experiments.conf").open("a") as file:
        file.write(EXPERIMENTS)


def build(settings):
    from tfmd.resolvers.end_to_end.network import ResolverNetwork

    description = EndToEndDescription(settings, characters=sorted(set("".join(TEXT.tokens))))
    featurizer = PassageFeaturizer(Featurizer(description, {}), description, settings)
    return ResolverNetwork(description), featurizer, description


@pytest.mark.parametrize("window", [300, 8])
def test_its_own_mentions_are_those_of_lee_md_with_the_same_weights(window):
    from tfmd.detection.candidates import find_mentions
    from tfmd.detection.decoding import Selection
    from tfmd.detection.network import build_network
    from tfmd.nn.network import assign, values_of
    from tfmd.runtime.scoring import network_runner

    network, featurizer, description = build(replace(SMALL, max_sentence_tokens=window))
    detector = build_network(description)
    weights = values_of(network.named_weights())
    assign(detector.named_weights(), {n: weights[n] for n in detector.named_weights()}, "")
    runner = network_runner(detector, description, RunOptions(), lambda _: None)
    (wanted,) = find_mentions(runner, [TEXT], Selection("high_recall", ratio=0.4))
    (passage,) = Passages(TEXT, 100)
    _, spans = network.spans(featurizer.arrays(passage, None), finds_mentions=True)
    assert spans.facts.numpy()[:, [START, END]].tolist() == [list(m.span) for m in wanted.mentions]
    close = 1e-5 if window == 300 else 0.02  # a span's two ends may come from two windows
    scores = 1 / (1 + np.exp(-spans.scores.numpy()))
    assert scores == pytest.approx([mention.score for mention in wanted.mentions], abs=close)


def by_the_paper(w, settings, g, mention_scores, speakers):
    """Lee et al.'s equations, a pair at a time. Returns each span's `{antecedent: score}`."""

    def linear(name, x):
        return x @ w[f"{name}/kernel"] + w[f"{name}/bias"]

    def coarse(i, j):
        bilinear = linear("coarse", g[i]) @ g[j] if settings.coarse_to_fine else 0
        return mention_scores[i] + mention_scores[j] + bilinear

    def fine(g, i, j):
        bucket = i - j if i - j < 5 else min(9, int(np.log2(i - j)) + 3)
        same = int(speakers[i] == speakers[j])
        x = np.r_[
            g[i], g[j], g[i] * g[j], w["distances"][bucket], w["speakers"][same], w["genres"][1]
        ]
        for name in ("hidden_0", "hidden_1"):
            x = np.maximum(linear(name, x), 0)
        return linear("output", x)[0]

    kept = []
    for i in range(len(g)):
        order = sorted(range(i), key=lambda j: coarse(i, j) if settings.coarse_to_fine else j)
        kept.append({j: coarse(i, j) for j in order[-settings.max_top_antecedents :]})
    for depth in range(settings.coref_depth):
        scores = [{j: s + fine(g, i, j) for j, s in own.items()} for i, own in enumerate(kept)]
        if depth + 1 < settings.coref_depth:
            refined = []
            for i, own in enumerate(scores):
                expected = np.average(g[[i, *own]], axis=0, weights=np.exp([0, *own.values()]))
                gate = 1 / (1 + np.exp(-linear("gate", np.r_[g[i], expected])))
                refined.append(gate * g[i] + (1 - gate) * expected)
            g = np.array(refined)
    return scores


@pytest.mark.parametrize(
    "settings",
    [SMALL, replace(SMALL, coarse_to_fine=False, coref_depth=1, max_top_antecedents=9)],
    ids=["2018", "2017"],
)
def test_antecedent_scores_are_the_papers_equations(settings):
    import tensorflow as tf

    from tfmd.nn.network import values_of
    from tfmd.nn.parts import Randomness
    from tfmd.resolvers.end_to_end.network import AntecedentScorer, Spans

    rng, linker = (
        np.random.default_rng(0),
        AntecedentScorer(Randomness(0), settings, inputs=6, genres=2),
    )
    g, mention_scores = rng.normal(size=(12, 6)).astype("f"), rng.normal(size=12).astype("f")
    facts = np.zeros((12, FACTS), np.int64)
    facts[:, 0] = rng.integers(2, size=12)
    wanted = by_the_paper(
        values_of(linker.named_weights()), settings, g, mention_scores, facts[:, 0]
    )
    facts[[3, 4], DOUBTFUL] = 0, 1  # one doubtful span alone changes nothing

    def linked():
        spans = Spans(*map(tf.constant, (g, mention_scores, facts, np.ones(12, "f"))))
        rows = zip(*(side.numpy().tolist() for side in linker(spans, tf.constant(1))), strict=True)
        return [{j: s for j, s in zip(*row, strict=True) if s > -1e9} for row in rows]

    for found, own in zip(linked(), wanted, strict=True):
        assert found == pytest.approx(own, abs=1e-4)
    facts[3, DOUBTFUL] = 1
    assert set(linked()[4]) == {0, 1, 2}


def test_the_loss_is_the_marginal_likelihood_and_reaches_every_weight():
    import tensorflow as tf

    settings = replace(SMALL, mention_source="gold", max_top_antecedents=50, span_size=4)
    network, featurizer, _ = build(settings)
    spans = [(0, 0), (0, 8), (2, 2), (6, 6), (10, 11), (14, 14)]
    document = TEXT.with_mentions(Mention(*span) for span in spans)
    batch = next(PassageBatches([document], settings, featurizer, None).starting_at(0))
    batch = {name: tf.constant(value) for name, value in batch.items()}
    with tf.GradientTape() as tape:
        loss = network.summed_loss(batch, training=False)
    antecedents, scores = network.linker(network.spans(batch, False)[1], batch["genre"])
    wanted = 0
    for i, right in enumerate([[], [], [0], [0, 2], [], [4]]):
        odds = dict(zip(antecedents[i].numpy(), np.exp(scores[i].numpy()), strict=True))
        wanted -= np.log((sum(odds[j] for j in right) or 1) / (1 + sum(odds.values())))
    assert float(loss) == pytest.approx(wanted, abs=1e-4)
    gradients = tape.gradient(loss, network.named_weights())
    assert not [n for n, g in gradients.items() if not np.any(tf.convert_to_tensor(g))]


class ByWording:
    """Stands in for the network: links a span to the latest with the same words."""

    most = 0

    def spans(self, inputs):
        return {"facts": inputs["facts"]}

    def link(self, spans, genre):
        words = spans["facts"][:, WORDING].tolist()
        self.most = max(self.most, len(words))
        earlier = ([j for j in range(i) if words[j] == word] for i, word in enumerate(words))
        return np.array([max(own, default=-1) for own in earlier])


def resolved(document, **chosen):
    settings = replace(SMALL, mention_source="gold", **chosen)
    network, _, description = build(settings)
    linking = Linking(network, description, RunOptions(), settings)
    linking._functions = ByWording()
    return linking.resolve_cached(document, None, 0).chains, linking._functions.most


def test_a_chain_outlasts_many_passages_in_bounded_memory():
    tokens = ["Ada", "Ada", *(f"w{n}" for n in range(200)), "w199", "w0", "Ada"]
    mentions = [Mention(token, token) for token in range(len(tokens))]
    chains, most = resolved(Document("d", [tokens], mentions), passage_words=10, remembered_spans=8)
    assert chains == [[(0, 0), (1, 1), (204, 204)], [(201, 201), (202, 202)]]
    assert most == 18


@pytest.mark.parametrize(("names", "wanted"), [(True, [3]), (False, [1, 3])])
def test_the_mention_filter_drops_likely_singletons_with_or_without_names(names, wanted):
    tokens = ["so", "Ada", "tea", "it"] * 2
    mentions = [
        Mention(token, token).with_singleton_probability(p)
        for token, p in {1: 0.9, 2: 0.86, 3: 0.84, 5: 0, 6: 0, 7: 0}.items()
    ]
    document = Document("d", [tokens], mentions)
    chains, _ = resolved(document, singleton_filter="mentions", filter_names=names)
    assert [chain[0][0] for chain in chains] == wanted


@pytest.mark.parametrize(
    ("key", "genre"), [("bc/cctv/00/a_0", "bc"), ("GUM_news_iodine", "news"), ("novel", "")]
)
def test_the_genre_is_in_the_key(key, genre):
    assert genre_of(Document(key, []), SMALL) == genre


def test_it_learns_its_corpus_end_to_end_and_its_chains_reach_every_format(tfmd, experiments):
    assert tfmd("train", "resolver").status == 0
    report = tfmd("evaluate", "resolver", "--split", "dev", "--output", "scored", "--json").json
    assert report["conll_f1"] > 0.6 and report["kept"]["recall"] > 0.65
    scored = tfmd("score", "train.jsonlines", "scored", "--coref", "--no-singletons", "--json").json
    assert scored["conll_f1"] == report["conll_f1"]
    resolver = package.load("logs/resolver")
    gold = read_documents("train.jsonlines")
    found = list(resolver.pipe(gold))
    assert [d.clusters for d in found] == [d.clusters for d in read_documents("scored")]
    raw = resolver(gold[0].with_text().text)
    assert raw.chains == found[0].chains != []
    for format in ("jsonlines", "conll", "conllu", "crac", "brat", "webanno", "labelstudio"):
        write_documents([raw], f"{format}/", format) if format == "brat" else write_documents(
            [raw], format, format
        )
        assert read_documents(format)[0].chains == raw.chains, format
    assert [resolver(text).clusters for text in ("", "Hi")] == [[], []]
    given = package.load("logs/resolver", given_mentions=True)(gold[0])
    assert given.mentions == gold[0].mentions and given.chains
    assert (
        "is a resolver"
        in tfmd("predict", "--text", "A", "--model", "logs/resolver", "--ratio", 1).error
    )


def test_a_pipeline_trains_what_it_needs_and_then_needs_only_its_own_folder(
    tfmd, experiments, tiny_bert
):
    with Path("experiments.conf").open("a") as file:
        file.write(f'tiny {{ embedder = "{tiny_bert}" }}')
    outcome = tfmd("train", "pipeline")
    assert "needs tiny" in outcome.err and "needs singles" in outcome.err
    assert "not cross-validated" in outcome.err
    report = tfmd("evaluate", "pipeline", "--split", "dev", "--output", "scored", "--json").json
    given = tfmd(
        "evaluate", "tiny", "--data", "train.jsonlines", "--ratio", 0.4, "--no-singletons", "--json"
    ).json
    assert report["kept"] == {key: given[key] for key in report["kept"]}
    joint = tfmd(
        "evaluate", "pipeline", "--split", "dev", "--json", source_ratio=0.5, select_mentions="true"
    ).json
    assert joint["kept"]["predicted"] == report["kept"]["predicted"]
    shutil.move("logs/pipeline", "moved")
    shutil.rmtree("logs")
    resolver = pickle.loads(pickle.dumps(package.load("moved")))
    found = [document.clusters for document in resolver.pipe(read_documents("train.jsonlines"))]
    assert any(found) and found == [document.clusters for document in read_documents("scored")]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("singleton_filter=pairs", "needs given mentions"),
        ("singleton_features=[probabilty]", "did you mean 'probability'"),
        ("context_words=2", "needs task = singletons"),
        ("folds=1", "2 or more"),
        ("genre_pattern=(", "genre_pattern"),
    ],
)
def test_settings_that_cannot_work_are_refused(setting, message):
    with pytest.raises(package.TfmdError, match=message):
        load_experiment("coref_ontogum", overrides=[setting])


def test_table_5_trains_resumes_and_tests_as_compare_does(
    tfmd, experiments, tiny_bert, monkeypatch
):
    from tfmd.workflows.reproduce import tables

    with Path("experiments.conf").open("a") as file:
        file.write(
            f"""tuned = ${{resolver}} {{
              encoder = bert, bert_model = "{tiny_bert}", learning_rate = 0.001, max_step = 100
              scorer_learning_rate = 0.02, match_features = true, test_path = train.jsonlines
              mention_source = gold, singleton_source = bundled, folds = 0, coref_depth = 1
            }}"""
        )
    filtering = "singleton_filter=mentions", "likely_singleton_below=0.99"
    rows = [
        tables.Row("plain", "tuned"),
        tables.Row("filtered", "tuned", against="plain", overrides=filtering),
    ]
    monkeypatch.setitem(tables.TABLES, "5", rows)
    printed = tfmd("reproduce", "5").out.splitlines()[2].split()
    assert "Training had finished" in tfmd("train", "tuned").err
    tfmd.must("evaluate", "tuned", "--output", "plain")
    tfmd.must(
        "evaluate", "tuned", "--output", "filtered", "--set", filtering[0], "--set", filtering[1]
    )
    tested = tfmd(
        "compare", "train.jsonlines", "filtered", "plain", "--coref", "--no-singletons", "--json"
    ).json
    assert tested["difference"] < 0
    assert printed[-5::4] == [f"{100 * tested['difference']:+.2f}", f"{tested['bootstrap_p']:.2g}"]
    assert "--given-mentions" in tfmd("predict", "--text", "A", "--model", "logs/tuned").error


def test_the_rows_of_table_5_have_one_budget_and_the_papers_corpora_its_sizes():
    from tfmd.workflows.reproduce.tables import TABLES

    trained = {r.experiment: r.overrides for r in TABLES["5"] if r.experiment.startswith("coref")}
    rows = [load_experiment(name, overrides=more).settings for name, more in trained.items()]
    assert (
        len({(s.max_epochs, s.max_training_sentences, s.ffnn_size, s.patience) for s in rows}) == 1
    )
    for corpus in ("conll", "crac"):
        settings = load_experiment(f"coref_{corpus}").settings
        assert settings.train_path == f"data/{corpus}/train.jsonlines"
        assert (settings.contextualization_size, settings.ffnn_size, settings.span_size) == (
            200,
            150,
            0,
        )
        assert not settings.match_features


@for_any(st.lists(st.sampled_from(["Ada", "'s", "’s", "of", ",", "dog"]), min_size=1, max_size=7))
def test_a_head_is_the_last_word_before_a_preposition_or_a_possessive_ending(tokens):
    def head(start, end):
        last = end - (end > start and tokens[end] in ("'s", "’s"))
        return next((n for n in range(start, end) if tokens[n + 1] in ("of", ",")), last)

    spans = list(combinations_with_replacement(range(len(tokens)), 2))
    assert guess_heads(ENGLISH_LISTS, tokens, spans).tolist() == [head(*span) for span in spans]


def shares_a_head_with_its_possessive(folder):
    description = read_description(Path(folder))
    settings = replace(description.settings, mention_source="gold", singleton_filter="none")
    featurizer = PassageFeaturizer(
        make_featurizer(description, RunOptions()), description, settings
    )
    (passage,) = Passages(Document("d", [["Ada", "'s"]], [Mention(0, 0), Mention(0, 1)]), 9)
    name, possessive = featurizer.arrays(passage, None)["facts"][:, HEAD]
    return name == possessive


def test_only_a_resolver_of_the_first_release_keeps_the_possessive_as_head(tfmd, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "downstream_version_1", "stored"))
    assert not shares_a_head_with_its_possessive("logs/resolver")
    assert tfmd("train", "resolver", max_step=1).status == 0
    assert not shares_a_head_with_its_possessive("logs/resolver"), "it goes on as it began"
    assert tfmd("train", "resolver", "--restart", max_step=1).status == 0
    assert shares_a_head_with_its_possessive("logs/resolver")


def test_a_filter_is_recorded_again_without_training_unless_features_learnt_its_threshold(
    tfmd, experiments
):
    chosen = {"mention_source": "gold", "singleton_source": "bundled", "folds": 0, "max_step": 1}
    tfmd.must("train", "resolver", **chosen)
    weights = Path("logs/resolver/weights.safetensors").read_bytes()
    for below in (0.15, 0.4):
        filtering = {"singleton_filter": "pairs", "likely_singleton_below": below}
        assert "Training had finished" in tfmd("train", "resolver", **chosen, **filtering).err
        settings = package.load("logs/resolver", given_mentions=True).description.settings
        assert (settings.likely_singleton_below, settings.singleton_source) == (below, "english-3")
    assert Path("logs/resolver/weights.safetensors").read_bytes() == weights
    flagged = chosen | {"singleton_features": "[pairs]"}
    tfmd.must("train", "resolver", "--restart", **flagged)
    refusal = tfmd("train", "resolver", **flagged, likely_singleton_below=0.4).error
    assert "likely_singleton_below = 0.15, not 0.4" in refusal


def test_its_network_does_not_see_invisible_tokens():
    network, featurizer, _ = build(replace(SMALL, top_span_ratio=9))

    def spans(document):
        (passage,) = Passages(document, 100)
        found = network.spans(featurizer.arrays(passage, None), finds_mentions=True)[1]
        return found.facts.numpy()[:, [START, END]], found.scores.numpy()

    (places, scores), (wanted_places, wanted) = spans(with_invisible_tokens(TEXT)), spans(TEXT)
    assert places.tolist() == (2 * wanted_places + 1).tolist()
    assert scores == pytest.approx(wanted, abs=1e-5)
    assert spans(Document("d", [["\u00ad"]]))[0].tolist() == [[0, 0]]


def test_spacy_gets_the_chains_under_the_keys_of_its_own_resolver(monkeypatch):
    import spacy
    from spacy.tokens import Doc

    monkeypatch.chdir(shutil.copytree(FIXTURES / "downstream_version_1", "stored"))
    (wanted,) = read_documents("expected.resolver.jsonlines")
    nlp = spacy.blank("en")
    nlp.add_pipe("tfmd", config={"model": "logs/resolver"})
    starts = [not n for sentence in wanted.sentences for n in range(len(sentence))]
    doc = Doc(nlp.vocab, wanted.tokens, sent_starts=starts)
    doc.spans["coref_clusters_99"] = [doc[:1]]
    doc = nlp(doc)
    found = {k: [(s.start, s.end - 1) for s in g] for k, g in doc.spans.items() if k != "mentions"}
    chains = enumerate(sorted(wanted.chains, key=min), 1)
    assert found == {f"coref_clusters_{number}": chain for number, chain in chains} != {}
