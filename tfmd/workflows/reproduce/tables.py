"""The rows of both papers' tables, and the experiment that makes each."""

from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Row:
    name: str
    experiment: str = ""
    """A row without one is quoted: the paper took it from others' work."""
    against: str = ""
    """The name of the row that it is tested against."""
    overrides: tuple[str, ...] = ()
    """For evaluation alone."""
    paper: tuple[float, ...] = ()
    """The paper's figures for its table's measures, or for the last of them."""
    mode: str | None = None
    singletons: bool = True
    label: str = ""
    seeds: int = 1
    timed: bool = False


def _detector(experiment: str, mode: str, *paper: float, singletons: bool = True) -> Row:
    return Row(mode, experiment, paper=paper, mode=mode, singletons=singletons)


def _quoted(name: str, *paper: float) -> Row:
    return Row(name, paper=paper)


def _by_label(experiment: str, **figures: tuple[float, ...]) -> list[Row]:
    return [Row(k, experiment, paper=v, mode="high_f1", label=k) for k, v in figures.items()]


def _timed(experiment: str, *paper: float) -> Row:
    return Row("high_recall", experiment, paper=paper, mode="high_recall", timed=True)


def _resolver(name: str, experiment: str, against: str, *paper: float, seeds: int = 1) -> Row:
    return Row(name, experiment, against, paper=paper, seeds=seeds)


def _filters(experiment: str, against: str, paper: tuple[float, ...] = ()) -> list[Row]:
    rows: list[Row] = []
    for what, names, below in product(("mentions", "pairs"), (True, False), (0.5, 0.15)):
        name = f"filter {what} below {below}, {'with' if names else 'not'} names"
        values = {"singleton_filter": what, "filter_names": names, "likely_singleton_below": below}
        overrides = tuple(f"{key}={str(value).lower()}" for key, value in values.items())
        rows.append(Row(name, experiment, against, overrides, paper[len(rows) : len(rows) + 1]))
    return rows


def _end_to_end(conll: str, crac: str) -> list[Row]:
    """These carry the paper's claims, and the noise of training is as large as their effects."""
    rows = [
        ("2018, own", f"coref_{conll}", "", 73.0),
        ("2018, high_recall", f"coref_{conll}_high_recall", "2018, own", 72.3),
        ("2018, joint", f"coref_{conll}_joint", "2018, own", 72.6),
        ("2017, own", f"coref2017_{conll}", "", 67.2),
        ("2017, high_recall", f"coref2017_{conll}_high_recall", "2017, own", 67.7),
        ("CRAC, own", f"coref_{crac}", "", 68.4),
        ("CRAC, high_recall", f"coref_{crac}_high_recall", "CRAC, own", 68.3),
        ("CRAC, joint", f"coref_{crac}_joint", "CRAC, own", 69.1),
    ]
    return [_resolver(*row, seeds=3) for row in rows]


TABLES = {
    "2": [
        Row("Lee et al. (2018)", "coref_ontogum", paper=(96.6, 28.2, 43.7), seeds=3),
        _detector("lee_conll", "high_recall", 97.3, 28.4, 44.0),
        _detector("biaffine_conll", "high_recall", 97.5, 28.5, 44.1),
        _detector("bert_conll", "high_recall", 97.3, 28.4, 44.0),
        Row("Lee et al. (2018)", "coref_gum", paper=(95.4, 34.4, 50.6), seeds=3),
        _detector("lee_crac", "high_recall", 96.9, 35.0, 51.4, singletons=False),
        _detector("biaffine_crac", "high_recall", 97.2, 35.0, 51.5, singletons=False),
        _detector("bert_crac", "high_recall", 96.2, 34.7, 51.0, singletons=False),
    ],
    "3": [
        Row("Lee et al. (2013)", "rules_conll", paper=(89.5, 40.4, 55.7)),
        _quoted("Poesio et al. (2018), CONLL", 74.0, 73.5, 73.8),
        _detector("biaffine_conll", "high_recall", 97.5, 28.5, 44.1),
        _detector("biaffine_conll", "high_f1", 76.0, 82.6, 79.1),
        _detector("biaffine_conll", "balance", 90.6, 53.0, 66.9),
        Row("Lee et al. (2013)", "rules_crac", paper=(67.3, 71.6, 69.4)),
        _quoted("Poesio et al. (2018), CRAC", 86.2, 79.3, 82.6),
        _detector("biaffine_crac", "high_recall", 95.3, 74.2, 83.5),
        _detector("biaffine_crac", "high_f1", 87.9, 89.7, 88.8),
    ],
    "4": [
        _timed("lee_conll", 4.0, 6.8),
        _timed("biaffine_conll", 3.4, 8.3),
        _timed("bert_conll", 110.0, 3.3),
        _timed("lee_crac", 4.0, 5.5),
        _timed("biaffine_crac", 3.4, 6.7),
        _timed("bert_crac", 110.0, 4.3),
    ],
    "5": [
        *_end_to_end("ontogum", "gum"),
        _resolver("Clark and Manning, own", "clark_conll", "", 65.7),
        *(
            _resolver(f"Clark and Manning, {m}", f"clark_conll_{m}", "Clark and Manning, own", f1)
            for m, f1 in {"high_recall": 66.5, "balance": 67.4}.items()
        ),
        _resolver("2018, balance", "coref_ontogum_balance", "2018, own"),
        _resolver("2018, gold", "coref_ontogum_gold", "2018, own"),
        *_filters("coref_ontogum_balance", "2018, balance"),
        _resolver("singleton features", "coref_ontogum_features", "2018, balance"),
    ],
    "5-full": _end_to_end("conll", "crac"),
    "6": [
        _detector("biaffine_genia81", "high_f1", 78.5, 77.8, 78.2),
        _detector("biaffine_genia81_boundary", "high_f1", 80.0, 82.3, 81.1),
        _quoted("Zheng et al. (2019)", 74.7),
        _quoted("Sohrab and Miwa (2018)", 77.1),
    ],
    "7": _by_label(
        "biaffine_genia81",
        DNA=(74.0, 75.3, 74.6),
        RNA=(85.3, 84.5, 84.9),
        protein=(82.6, 78.5, 80.5),
        cell_line=(70.1, 77.4, 73.6),
        cell_type=(72.1, 78.3, 75.1),
    ),
    "8": [
        _detector("biaffine_genia90", "high_f1", 78.0, 79.1, 78.6),
        _quoted("Ju et al. (2018)", 71.3, 78.5, 74.7),
        _quoted("Lin et al. (2019)", 73.9, 75.8, 74.8),
        _quoted("Straková et al. (2019)", 78.3),
    ],
    "9": _by_label(
        "biaffine_genia90",
        DNA=(72.4, 78.9, 75.5),
        RNA=(88.1, 86.5, 87.3),
        protein=(82.2, 79.5, 80.8),
        cell_line=(67.4, 80.0, 73.2),
        cell_type=(74.4, 75.4, 74.9),
    ),
    "haagsma-1": [
        Row("test", "singleton_rules_conll", paper=(80.08, 81.57, 83.78, 82.66)),
        _quoted("De Marneffe et al. (2015), dev", 79.0, 81.1, 80.8, 80.9),
    ],
    "haagsma-2": [
        _resolver("baseline", "sieve_conll", "", 56.44),
        _resolver("Recasens et al. (2013)", "sieve_conll_recasens", "baseline", 56.90),
        *_filters(
            "sieve_conll", "baseline", (50.41, 56.73, 53.64, 56.71, 55.46, 57.17, 55.96, 56.92)
        ),
    ],
    "haagsma-3": [
        _resolver("baseline", "berkeley_conll", "", 61.71, seeds=5),
        _resolver("Prob", "berkeley_conll_prob", "baseline", 61.83, seeds=5),
        _resolver("Prob + Mentions", "berkeley_conll_mentions", "baseline", 61.81, seeds=5),
        _resolver("Prob + Pairs", "berkeley_conll_pairs", "baseline", 62.02, seeds=5),
        _resolver("Prob + Both", "berkeley_conll_both", "baseline", 62.02, seeds=5),
    ],
}
RESOLVER_TABLES = "5", "5-full", "haagsma-2", "haagsma-3"
