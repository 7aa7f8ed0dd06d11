"""Distances between every two rows of (n_vectors, n_features), as (n_vectors, n_vectors).

Each comes from one matrix product, which is many times faster than `scipy.spatial.distance`.
"""

import numpy as np

from eigenturn.numeric.arrays import Floats, unit_length


def squared_distances(vectors: Floats) -> Floats:
    """|a - b|² = |a|² + |b|² - 2 a·b."""
    products = vectors @ vectors.T
    squares = np.diag(products)
    return np.maximum(squares[:, None] + squares - 2 * products, 0)


def cosine_distances(vectors: Floats) -> Floats:
    directions = unit_length(vectors)
    return np.maximum(1 - directions @ directions.T, 0)


def chord(cosines: Floats | float) -> Floats:
    """The Euclidean distance between unit vectors that have these cosines."""
    return np.sqrt(np.maximum(2 - 2 * np.asarray(cosines), 0))
