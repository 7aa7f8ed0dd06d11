"""What SciPy's agglomerative hierarchical clustering (AHC) needs around it."""

import numpy as np
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import squareform

from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.numeric.distances import chord


def condensed_distances(directions: Floats) -> Floats:
    """Between unit vectors, in the form that `linkage` takes."""
    return chord(squareform(directions @ directions.T, checks=False))


def first_merges(tree: Floats, clusters: int) -> Ints:
    """Exactly that many clusters, even where distances tie."""
    ranked = tree.copy()
    ranked[:, 2] = np.arange(1, len(tree) + 1)
    return fcluster(ranked, len(tree) + 1.5 - clusters, "distance") - 1
