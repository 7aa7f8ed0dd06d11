"""Pairing the labels of one clustering with those of another."""

import numpy as np

from eigenturn.numeric.arrays import Floats, Ints


def partners(shared: Floats) -> Ints:
    """For each row, its column in the one-to-one pairing that shares most; -1 for a row left over."""
    from scipy.optimize import linear_sum_assignment  # its import takes as long as diarizing five minutes

    paired = np.full(len(shared), -1)
    rows, columns = linear_sum_assignment(shared, maximize=True)
    paired[rows] = columns
    return paired
