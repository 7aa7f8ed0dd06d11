import tracemalloc

import numpy as np

from eigenturn import Turn
from eigenturn.activity import NOBODY, Activity
from eigenturn.turns import FrameClock

CLOCK = FrameClock(1)
OVERLAPPING = (Turn(0, 4, "SPEAKER_00"), Turn(2, 3, "SPEAKER_01"), Turn(5, 6, "SPEAKER_01"))


def test_overlap_by_hand():
    activity = CLOCK.activity(OVERLAPPING, 7)
    assert activity.counts().tolist() == [1, 1, 2, 1, 0, 1, 0]
    assert activity.labels().tolist() == [0, 0, NOBODY, 0, NOBODY, 1, NOBODY]
    assert np.flatnonzero(activity.column(1)).tolist() == [2, 5]
    assert CLOCK.turns(activity, 7) == OVERLAPPING


def test_entries_may_come_in_any_order_and_twice():
    frames, speakers = np.array([[5, 2, 3, 0, 1, 2, 2], [4, 4, 9, 9, 9, 9, 4]])
    assert CLOCK.turns(Activity.of_entries(7, frames, speakers), 7) == OVERLAPPING


def test_nobody_speaks():
    assert CLOCK.turns(CLOCK.activity([], 3), 3) == ()
    assert CLOCK.labels([], 3).tolist() == [NOBODY] * 3


def test_memory_does_not_grow_with_the_speakers():
    n_frames = 3600 * 50
    labels = np.arange(n_frames) // 250 % 200
    tracemalloc.start()
    turns = FrameClock(0.02).turns(Activity.of_labels(labels), 3600)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(turns) == n_frames // 250
    assert peak < 100 * n_frames
