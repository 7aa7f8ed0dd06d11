import numpy as np

from eigenturn.supervectors.segments import Segments


def test_stretches_are_cut_evenly_and_never_across_a_pause():
    speech = np.repeat([False, True, False, True], [2, 11, 3, 4])
    segments = Segments.cut(speech, longest=5)
    assert segments.starts.tolist() == [2, 5, 9, 16]
    assert segments.lengths.tolist() == [3, 4, 4, 4]
    assert segments.after_pause.tolist() == [True, False, False, True]
    np.testing.assert_array_equal(segments.frames(), np.flatnonzero(speech))
