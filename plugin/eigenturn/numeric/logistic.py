"""Logistic regression on a few features and their products."""

from dataclasses import dataclass

import numpy as np

from eigenturn.numeric.arrays import Floats
from eigenturn.numeric.feature_table import FeatureTable


@dataclass(frozen=True)
class QuadraticLogistic:
    """The log odds are tᵀWt, for the `terms` t and the `weights` W.

    Features are held to the range seen in training, so that no product runs away outside it.
    """

    features: tuple[str, ...]
    lowest: Floats
    highest: Floats
    weights: Floats  # (n_features + 1, n_features + 1)

    def terms(self, table: FeatureTable) -> Floats:
        """A constant, and then each feature scaled to run from -1 to 1."""
        within = np.clip(table.select(self.features), self.lowest, self.highest) - self.lowest
        return np.column_stack([np.ones(len(within)), 2 * within / (self.highest - self.lowest + 1e-6) - 1])

    def log_odds(self, table: FeatureTable) -> Floats:
        terms = self.terms(table)
        return ((terms @ self.weights) * terms).sum(1)
