"""Scores a retrained resolver on a corpus."""

from functools import partial

from tfmd.resolvers.parsed import evaluate_parsed
from tfmd.resolvers.stanford.retrained.predict import open_ranker

evaluate = partial(evaluate_parsed, open_ranker)
