"""The rows of both papers' tables, and the experiment that makes each.

The manual shows these tables, so a row that is added here is there after `make docs`.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any


@dataclass(frozen=True)
class Row:
    name: str
    """No other row of its table has it."""
    experiment: str = ""
    """A row without one is quoted: it has only the paper's figures."""
    paper: str = ""
    """The paper's figures, with the digits that it prints."""
    against: str = ""
    """The name of the row that it is tested against."""
    settings: tuple[str, ...] = ()
    """Where its training departs from the experiment. The table shows them."""
    overrides: tuple[str, ...] = ()
    """For evaluation alone."""
    mode: str | None = None
    singletons: bool = True
    part: str = ""
    """The part of the run's report that it shows, such as `labels.DNA`."""
    seeds: int = 1
    timed: bool = False


def _recall(name: str, experiment: str, paper: str = "", **more: Any) -> Row:
    return Row(name, experiment, paper, mode="high_recall", **more)


def _f1(name: str, experiment: str, paper: str = "", **more: Any) -> Row:
    return Row(name, experiment, paper, mode="high_f1", **more)


def _by_label(experiment: str, **papers: str) -> list[Row]:
    return [_f1(label, experiment, p, part=f"labels.{label}") for label, p in papers.items()]


def _averaged(name: str, experiment: str, *partners: str) -> Row:
    folders = ", ".join(f"logs/{partner}" for partner in partners)
    return _f1(name, experiment, overrides=(f"averaged_with=[{folders}]",))


def _filters(experiment: str, against: str, papers: str = "") -> list[Row]:
    rows, figures = [], iter(papers.split())
    for what, names, below in product(("mentions", "pairs"), (True, False), (0.5, 0.15)):
        name = f"Filter {what} below {below}" + ", sparing names" * (not names)
        values = {"singleton_filter": what, "filter_names": names, "likely_singleton_below": below}
        overrides = tuple(f"{key}={str(value).lower()}" for key, value in values.items())
        rows.append(Row(name, experiment, next(figures, ""), against, overrides=overrides))
    return rows


def _end_to_end(conll: str, crac: str) -> list[Row]:
    """These carry the paper's claims, and the noise of training is as large as their effects."""
    rows = [
        Row("2018, own", f"coref_{conll}", "73.0"),
        Row("2018, high_recall", f"coref_{conll}_high_recall", "72.3", "2018, own"),
        Row("2018, joint", f"coref_{conll}_joint", "72.6", "2018, own"),
        Row("2017, own", f"coref2017_{conll}", "67.2"),
        Row("2017, high_recall", f"coref2017_{conll}_high_recall", "67.7", "2017, own"),
        Row("CRAC, own", f"coref_{crac}", "68.4"),
        Row("CRAC, high_recall", f"coref_{crac}_high_recall", "68.3", "CRAC, own"),
        Row("CRAC, joint", f"coref_{crac}_joint", "69.1", "CRAC, own"),
    ]
    return [replace(row, seeds=3) for row in rows]


def _unknown_word(name: str, paper: str, part: str) -> Row:
    return Row(name, "singleton_gum", paper, part=f"unknown_words.{part}")


# A few epochs, which is what a CPU allows, need larger steps and less dropout than the paper's.
_BERT = (
    "max_epochs=4",
    "batch_words=500",
    "learning_rate=0.00005",
    "lexical_dropout_rate=0.1",
    "bfloat16=true",
)
_ONE_EPOCH = ("max_epochs=1",)  # enough for size and speed
_CLARK = "Clark and Manning, own"
CLARK_ONWARD = "Clark and Manning (neural) trained onward"

TABLES = {
    "2": [
        Row("CONLL, Lee et al. (2018)", "coref_ontogum", "96.6 / 28.2 / 43.7", seeds=3),
        _recall(
            "CONLL, LEE MD", "lee_conll", "97.3 / 28.4 / 44.0", settings=("max_epochs=8",), seeds=3
        ),
        _recall("CONLL, BIAFFINE MD", "biaffine_conll", "97.5 / 28.5 / 44.1", seeds=3),
        _recall("CONLL, BERT MD", "bert_conll", "97.3 / 28.4 / 44.0", settings=_BERT, seeds=2),
        Row("CRAC, Lee et al. (2018)", "coref_gum", "95.4 / 34.4 / 50.6", seeds=3),
        _recall("CRAC, LEE MD", "lee_crac", "96.9 / 35.0 / 51.4", singletons=False),
        _recall("CRAC, BIAFFINE MD", "biaffine_crac", "97.2 / 35.0 / 51.5", singletons=False),
        _recall(
            "CRAC, BERT MD", "bert_crac", "96.2 / 34.7 / 51.0", settings=_BERT, singletons=False
        ),
        _recall("GUM, LEE MD", "lee_gum", singletons=False),
        _recall("GUM, BIAFFINE MD", "biaffine_gum", singletons=False),
    ],
    "3": [
        Row("CONLL, the rules of Lee et al. (2013)", "rules_conll", "89.5 / 40.4 / 55.7"),
        Row("CONLL, Poesio et al. (2018)", paper="74.0 / 73.5 / 73.8"),
        _f1("CONLL, high_f1", "biaffine_conll", "76.0 / 82.6 / 79.1"),
        Row("CONLL, balance", "biaffine_conll", "90.6 / 53.0 / 66.9", mode="balance"),
        Row("CRAC, the rules of Lee et al. (2013)", "rules_crac", "67.3 / 71.6 / 69.4"),
        Row("CRAC, Poesio et al. (2018)", paper="86.2 / 79.3 / 82.6"),
        _recall("CRAC, high_recall", "biaffine_crac", "95.3 / 74.2 / 83.5"),
        _f1("CRAC, high_f1", "biaffine_crac", "87.9 / 89.7 / 88.8"),
        _recall("GUM, high_recall", "biaffine_gum"),
        _f1("GUM, high_f1", "biaffine_gum"),
        _recall("GUM, LEE MD, high_recall", "lee_gum"),
        _f1("GUM, LEE MD, high_f1", "lee_gum"),
        _recall("CRAC, BERT MD, high_recall", "bert_crac", settings=_BERT),
        _f1("CRAC, BERT MD, high_f1", "bert_crac", settings=_BERT),
    ],
    "4": [
        _recall("CONLL, LEE MD", "lee_conll", "4 / 6.8", settings=_ONE_EPOCH, timed=True),
        _recall(
            "CONLL, BIAFFINE MD", "biaffine_conll", "3.4 / 8.3", settings=_ONE_EPOCH, timed=True
        ),
        _recall("CONLL, BERT MD", "bert_conll", "110 / 3.3", settings=_BERT, timed=True),
        _recall("CRAC, LEE MD", "lee_crac", "4 / 5.5", settings=_ONE_EPOCH, timed=True),
        _recall("CRAC, BIAFFINE MD", "biaffine_crac", "3.4 / 6.7", settings=_ONE_EPOCH, timed=True),
        _recall("CRAC, BERT MD", "bert_crac", "110 / 4.3", settings=_BERT, timed=True),
    ],
    "5": [
        *_end_to_end("ontogum", "gum"),
        Row(_CLARK, "clark_conll", "65.7"),
        Row("Clark and Manning, high_recall", "clark_conll_high_recall", "66.5", _CLARK),
        Row("Clark and Manning, balance", "clark_conll_balance", "67.4", _CLARK),
        Row(f"{CLARK_ONWARD}, own", "clark_retrained_conll", "65.7"),
        *(
            Row(
                f"{CLARK_ONWARD}, {mode}",
                f"clark_retrained_conll_{mode}",
                paper,
                f"{CLARK_ONWARD}, own",
            )
            for mode, paper in (("high_recall", "66.5"), ("balance", "67.4"))
        ),
        Row("2018, gold", "coref_ontogum_gold", against="2018, own"),
        Row("2018, balance", "coref_ontogum_balance", against="2018, own"),
        *_filters("coref_ontogum_balance", "2018, balance"),
        Row("Singleton features", "coref_ontogum_features", against="2018, balance"),
    ],
    "5-full": _end_to_end("conll", "crac"),
    "6": [
        _f1("With categories", "biaffine_genia81", "78.5 / 77.8 / 78.2"),
        _f1("Its spans alone", "biaffine_genia81", part="spans"),
        _f1(
            "On Zheng et al.'s test file",
            "biaffine_genia81",
            overrides=("test_path=data/genia.test.iob2",),
        ),
        _averaged("With categories, two models", "biaffine_genia81", "biaffine_genia81_joined"),
        _averaged(
            "With categories, three models",
            "biaffine_genia81",
            "biaffine_genia81_joined",
            "minilm12_genia81",
        ),
        _f1("Boundaries (section 5.3)", "biaffine_genia81_boundary", "80.0 / 82.3 / 81.1"),
        _averaged(
            "Boundaries, two models",
            "biaffine_genia81_boundary",
            "biaffine_genia81_boundary_roberta",
        ),
        Row("Zheng et al. (2019)", paper="F1 74.7"),
        Row("Sohrab and Miwa (2018)", paper="F1 77.1"),
    ],
    "7": _by_label(
        "biaffine_genia81",
        DNA="74.0 / 75.3 / 74.6",
        RNA="85.3 / 84.5 / 84.9",
        protein="82.6 / 78.5 / 80.5",
        cell_line="70.1 / 77.4 / 73.6",
        cell_type="72.1 / 78.3 / 75.1",
    ),
    "8": [
        _f1("With categories", "biaffine_genia90", "78.0 / 79.1 / 78.6"),
        _averaged("With categories, two models", "biaffine_genia90", "biaffine_genia90_joined"),
        Row("Ju et al. (2018)", paper="71.3 / 78.5 / 74.7"),
        Row("Lin et al. (2019)", paper="73.9 / 75.8 / 74.8"),
        Row("Straková et al. (2019)", paper="F1 78.3"),
    ],
    "9": _by_label(
        "biaffine_genia90",
        DNA="72.4 / 78.9 / 75.5",
        RNA="88.1 / 86.5 / 87.3",
        protein="82.2 / 79.5 / 80.8",
        cell_line="67.4 / 80.0 / 73.2",
        cell_type="74.4 / 75.4 / 74.9",
    ),
    "haagsma-1": [
        Row("Stanford's mentions", "singleton_rules_conll", "80.08 / 81.57 / 83.78 / 82.66"),
        Row("Stanford's mentions, baseline", "singleton_rules_conll", part="baseline"),
        Row("Proposed mentions", "singleton_conll"),
        Row("Proposed mentions, in context", "singleton_context_conll"),
        Row("Proposed mentions, baseline", "singleton_conll", part="baseline"),
        Row("Gold mentions", "singleton_gum"),
        Row("Gold mentions, in context", "singleton_context_gum"),
        Row("Gold mentions, baseline", "singleton_gum", part="baseline"),
        Row("Haagsma, on dev", paper="79.57 / 79.77 / 85.83 / 82.69"),
        Row("The baseline, on dev", paper="68.19 / 66.90 / 87.21 / 75.72"),
        Row("De Marneffe et al. (2015), on dev", paper="79.0 / 81.1 / 80.8 / 80.9"),
    ],
    "haagsma-unknown": [
        _unknown_word("An unknown word in the mention", "76.55", "mention.with"),
        _unknown_word("None in the mention", "79.63", "mention.without"),
        _unknown_word("An unknown word in the context", "78.73", "context.with"),
        _unknown_word("None in the context", "79.79", "context.without"),
    ],
    "haagsma-2": [
        Row("Baseline", "sieve_conll", "56.44"),
        Row("Recasens et al. (2013)", "sieve_conll_recasens", "56.90", "Baseline"),
        *_filters("sieve_conll", "Baseline", "50.41 56.73 53.64 56.71 55.46 57.17 55.96 56.92"),
    ],
    "haagsma-3": [
        Row("Baseline", "berkeley_conll", "61.71", seeds=5),
        Row("Prob", "berkeley_conll_prob", "61.83", "Baseline", seeds=5),
        Row("Prob + Mentions", "berkeley_conll_mentions", "61.81", "Baseline", seeds=5),
        Row("Prob + Pairs", "berkeley_conll_pairs", "62.02", "Baseline", seeds=5),
        Row("Prob + Both", "berkeley_conll_both", "62.02", "Baseline", seeds=5),
    ],
}


def row_named(table: str, name: str) -> Row:
    return {row.name: row for row in TABLES[table]}[name]
