from itertools import groupby, product

import numpy as np
import pytest

from eigenturn.numeric.viterbi import viterbi


@pytest.mark.parametrize("min_frames", [1, 2, 3, 7, 20])
@pytest.mark.parametrize("seed", range(4))
def test_matches_exhaustive_search(min_frames, seed):
    generator = np.random.default_rng(seed)
    scores, costs = generator.normal(size=(7, 3)), generator.uniform(0, 1, 7)

    def worth(path):
        return scores[range(7), path].sum() - costs[1:][np.diff(path) != 0].sum()

    allowed = [
        path
        for path in product(range(3), repeat=7)
        if min(len(list(run)) for _, run in groupby(path)) >= min(min_frames, 7)
    ]
    assert tuple(viterbi(scores, costs, min_frames)) == max(allowed, key=worth)


def test_no_frames():
    assert len(viterbi(np.zeros((0, 2)), 1.0)) == 0
