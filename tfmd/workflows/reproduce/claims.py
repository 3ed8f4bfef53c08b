"""The papers' claims about accuracy, each as the rows that test it."""

from dataclasses import dataclass, replace

from tfmd.workflows.reproduce.tables import CLARK_ONWARD, TABLES, Row, row_named

CLAIMS_TABLE = "claims"


@dataclass(frozen=True)
class Claim:
    text: str
    measure: str
    row: Row
    against: Row | None
    """Without one, the claim is that the row reaches the paper's figure."""
    expects: str
    """`gain`, `loss` or `no gain`."""


def _claim(text: str, table: str, row: str, against: str = "", expects: str = "gain") -> Claim:
    """It is tested against the row that its table names, unless another is given."""
    measure = {"2": "recall", "3": "f1", "6": "f1", "8": "f1"}.get(table, "conll_f1")
    other = against or row_named(table, row).against
    return Claim(
        text, measure, row_named(table, row), row_named(table, other) if other else None, expects
    )


def _against_baseline(text: str) -> Claim:
    """The paper compares the two on dev alone."""
    ours, baseline = (
        replace(row_named("haagsma-1", name), paper=row_named("haagsma-1", on_dev).paper)
        for name, on_dev in (
            ("Stanford's mentions", "Haagsma, on dev"),
            ("Stanford's mentions, baseline", "The baseline, on dev"),
        )
    )
    return Claim(text, "singleton_accuracy", ours, baseline, "gain")


_BIAFFINE = "2", "CONLL, BIAFFINE MD"
_PAIRS = "haagsma-2", "Filter pairs below 0.15"

CLAIMS = [
    _claim(
        "BIAFFINE MD has a higher recall than a resolver's own spans",
        *_BIAFFINE,
        "CONLL, Lee et al. (2018)",
    ),
    _claim("It has a higher recall than LEE MD", *_BIAFFINE, "CONLL, LEE MD"),
    _claim("It has a higher recall than BERT MD", *_BIAFFINE, "CONLL, BERT MD"),
    _claim(
        "Its F1 is above that of Stanford's rules",
        "3",
        "CONLL, high_f1",
        "CONLL, the rules of Lee et al. (2013)",
    ),
    _claim("Its mentions do not help the 2018 resolver", "5", "2018, high_recall", "", "no gain"),
    _claim("Joint learning wins back some of that loss", "5", "2018, joint", "2018, high_recall"),
    _claim("Its mentions help the 2017 resolver", "5", "2017, high_recall"),
    _claim("With joint learning they help the 2018 resolver on CRAC", "5", "CRAC, joint"),
    _claim(
        "In high_recall they help Clark and Manning's resolver, trained onward on each kind",
        "5",
        f"{CLARK_ONWARD}, high_recall",
    ),
    _claim("In balance they help it", "5", f"{CLARK_ONWARD}, balance"),
    _claim("F1 on GENIA81, with categories", "6", "With categories"),
    _claim("F1 on GENIA81, for boundaries", "6", "Boundaries (section 5.3)"),
    _claim("F1 on GENIA90, with categories", "8", "With categories"),
    _against_baseline("Haagsma's model is more accurate than the pronoun baseline"),
    _claim("Filtering pairs at 0.15 helps the sieve", *_PAIRS),
    _claim("It helps more than the detector of Recasens et al.", *_PAIRS, "Recasens et al. (2013)"),
    _claim("It helps more than filtering mentions", *_PAIRS, "Filter mentions below 0.15"),
    _claim(
        "Filtering mentions at 0.5 harms the sieve",
        "haagsma-2",
        "Filter mentions below 0.5",
        expects="loss",
    ),
    _claim(
        "Singleton features give the Berkeley resolver no significant gain",
        "haagsma-3",
        "Prob + Both",
        expects="no gain",
    ),
]


def rows_of(table: str) -> list[Row]:
    if table != CLAIMS_TABLE:
        return TABLES[table]
    return list(dict.fromkeys(row for c in CLAIMS for row in (c.row, c.against) if row))
