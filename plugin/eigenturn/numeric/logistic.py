"""Logistic regression on a few measures and their products."""

from dataclasses import dataclass

import numpy as np

from eigenturn.numeric.arrays import Floats


@dataclass(frozen=True)
class QuadraticLogistic:
    """Measures are held to the range seen in training, so that no product runs away outside it."""

    lowest: Floats
    highest: Floats
    weights: Floats  # (n_measures + 1, n_measures + 1)

    def terms(self, measures: Floats) -> Floats:
        """Each measure scaled to run from -1 to 1, after a constant."""
        within = np.clip(measures, self.lowest, self.highest) - self.lowest
        return np.column_stack([np.ones(len(measures)), 2 * within / (self.highest - self.lowest + 1e-6) - 1])

    def log_odds(self, measures: Floats) -> Floats:
        terms = self.terms(measures)
        return ((terms @ self.weights) * terms).sum(1)
