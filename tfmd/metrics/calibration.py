"""Whether scores are probabilities, and the line that makes them so (Platt 1999)."""

import numpy as np
from numpy.typing import NDArray

_BINS = 10
_NEWTON_STEPS = 50


def calibration_error(scores: NDArray[np.float64], correct: NDArray[np.bool_]) -> float:
    """The mean gap between score and share correct, over ten bins of equal width."""
    bins = np.minimum((scores * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, scores - correct)).sum() / max(1, len(scores)))


def fit_line(logits: NDArray[np.float64], correct: NDArray[np.bool_]) -> tuple[float, float]:
    """Return the likeliest scale and shift of the log-odds."""
    scale, shift = fit_logistic(np.stack([logits, np.ones_like(logits)], axis=1), correct)
    return float(scale), float(shift)


def fit_logistic(
    inputs: NDArray[np.floating], correct: NDArray[np.bool_], penalty: float = 0.0
) -> NDArray[np.float64]:
    """Return a weight for each column. `penalty` is on their squares."""
    hits, misses = correct.sum(), (~correct).sum()
    # Targets just inside 0 and 1 keep the line finite where the two classes do not overlap.
    targets = np.where(correct, (hits + 1) / (hits + 2), 1 / (misses + 2))
    weights, prior = np.zeros(inputs.shape[1]), penalty * np.eye(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        scores = np.exp(-np.logaddexp(0, -inputs @ weights))
        curvature = inputs.T @ (inputs * (scores * (1 - scores))[:, None]) + prior
        slope = inputs.T @ (scores - targets) + penalty * weights
        weights -= np.linalg.lstsq(curvature, slope, rcond=None)[0]
    return weights
