import numpy as np
import pytest

from eigenturn import EigenturnError, Turn
from eigenturn.activity import Activity
from eigenturn.turns import FrameClock, SpeakerCount


def test_labels_become_turns_numbered_by_first_word_and_cut_at_the_end():
    assert FrameClock(0.1).turns(Activity.of_labels(np.array([-1, 5, 5, 2, -1, 5])), 0.55) == (
        Turn(0.1, 0.3, "SPEAKER_00"),
        Turn(0.3, 0.4, "SPEAKER_01"),
        Turn(0.5, 0.55, "SPEAKER_00"),
    )


def test_a_count_within_its_bounds_wins():
    assert SpeakerCount.from_options(3, 2, 5) == SpeakerCount(3, 3)
    assert SpeakerCount.from_options(None, None, None) == SpeakerCount(1, None)


@pytest.mark.parametrize(
    "options", [(0, None, None), (2.5, None, None), (None, 3, 2), (2, 3, None), (4, None, 3)]
)
def test_impossible_counts(options):
    with pytest.raises(EigenturnError, match="number of speakers"):
        SpeakerCount.from_options(*options)
