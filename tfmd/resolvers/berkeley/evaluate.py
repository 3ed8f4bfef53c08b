"""Scores a Berkeley resolver on a corpus."""

from functools import partial

from tfmd.resolvers.berkeley.predict import open_ranker
from tfmd.resolvers.parsed import evaluate_parsed

evaluate = partial(evaluate_parsed, open_ranker)
