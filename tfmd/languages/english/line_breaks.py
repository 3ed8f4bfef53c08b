"""Judges by the words around a line break whether an English sentence ends there."""

import unicodedata

from tfmd.languages.english.weights import LONGEST_WORD, is_common, log_odds, shape
from tfmd.languages.layout import DOUBTFUL, UNWRAPPED, WRAPPED

_SIGNS = "\"'“‘(,.:"
_NEEDED_LOG_ODDS = {UNWRAPPED: -4.5, DOUBTFUL: -2.0, WRAPPED: 1.0}


def ends_at_line_break(last: str, first: str, line: int) -> bool:
    if line == WRAPPED and not is_common(first.strip(_SIGNS)):
        return False
    return log_odds(line_features(last, first)) > _NEEDED_LOG_ODDS[line]


def line_features(last: str, first: str) -> list[str]:
    """For a line's last word and the next line's first, each with its punctuation."""
    last = unicodedata.normalize("NFC", last[-LONGEST_WORD:])
    first = unicodedata.normalize("NFC", first[:LONGEST_WORD])
    return [
        "line",
        f"last {last.lower()}",
        f"last sign {shape(last[-1])}",
        f"first {first.strip(_SIGNS)}",
        f"first common {is_common(first.strip(_SIGNS))}",
        f"shapes {shape(last)} {shape(first)}",
    ]
