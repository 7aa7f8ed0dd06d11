import numpy as np
import pytest

from eigenturn.identity.matcher import Matcher


@pytest.fixture
def matcher():
    """Its log-likelihood ratio is -2 - 5 log(1.02 - cosine): 0 at 0.35, 5 at 0.77, and 10 at 0.93."""
    return Matcher(np.zeros(64), np.eye(64), np.eye(64), 5.0, np.array([-1.0, 0, 0]))
