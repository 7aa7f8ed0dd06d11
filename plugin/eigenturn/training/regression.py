"""Fitting a `QuadraticLogistic`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Bools, Floats
from eigenturn.numeric.feature_table import Classifier, FeatureTable
from eigenturn.numeric.logistic import QuadraticLogistic

Rows = tuple[FeatureTable, Bools, Floats]
"""Features, the right answers, and what each counts for."""


def fit_rows(
    rows: Sequence[Rows], penalty: float, initial: Classifier | None = None
) -> QuadraticLogistic | None:
    """By `fit_logistic`; or the `initial` model, if the rows are too few to hold both answers."""
    if len({answer for _, answers, _ in rows for answer in np.unique(answers)}) < 2:
        return initial if isinstance(initial, QuadraticLogistic) else None
    tables, answers, importance = zip(*rows, strict=True)
    table = FeatureTable.concatenate(tables)
    return fit_logistic(table, np.concatenate(answers), np.concatenate(importance), penalty, initial)


def fit_logistic(
    table: FeatureTable,
    answers: Bools,
    importance: Floats,
    penalty: float,
    initial: Classifier | None = None,
) -> QuadraticLogistic:
    """Given an `initial` logistic model, only the slope and offset of its log odds are fitted."""
    if answers.all() or not answers.any():
        raise EigenturnError("the held-out voices are too few or too short to make conversations of")
    if isinstance(initial, QuadraticLogistic):
        line = LogisticRegression(C=1 / penalty)
        line.fit(initial.log_odds(table)[:, None], answers, importance / importance.mean())
        weights = initial.weights * line.coef_[0, 0]
        weights[0, 0] += line.intercept_[0]
        return replace(initial, weights=weights)
    lowest, highest = np.percentile(table.values, [0.05, 99.95], axis=0)
    model = QuadraticLogistic(table.names, lowest, highest, np.zeros((len(lowest) + 1,) * 2))
    terms, (rows, columns) = model.terms(table), np.triu_indices(len(lowest) + 1)
    # Scaled up, plain terms are penalised less than products.
    scale = np.where(rows == 0, 3, 1)
    regression = LogisticRegression(C=1 / penalty, fit_intercept=False, solver="newton-cholesky")
    regression.fit(terms[:, rows] * terms[:, columns] * scale, answers, importance / importance.mean())
    weights = model.weights.copy()
    weights[rows, columns] = regression.coef_[0] * scale
    return replace(model, weights=weights)
