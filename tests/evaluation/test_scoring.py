import tracemalloc

import numpy as np
import pytest
from pyannote.core import Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from eigenturn import Turn
from eigenturn.evaluation.scoring import DerComponents, intervals, score
from eigenturn.pyannote.annotations import annotation

REFERENCE = [Turn(0, 10, "a"), Turn(10, 20, "b")]


def test_a_timeline_scored_by_hand():
    rates = score(REFERENCE, [Turn(1, 13, "x"), Turn(13, 22, "y")], collar=0).rates()
    assert rates == pytest.approx(
        {
            "DER": 30,
            "miss": 5,
            "false alarm": 10,
            "confusion": 15,
            "SER": 100 * 3 / 19,
            "purity": 100 * ((9**2 + 3**2) / 12 + 7) / 19,
            "count right": 100,
        }
    )


def test_the_collar_lies_on_each_side():
    errors = score(REFERENCE, [Turn(0, 10.4, "x"), Turn(10.4, 20, "y")])
    assert (errors.speech, errors.confusion) == pytest.approx((19, 0.15))


def test_overlap_is_scored_on_request():
    reference, guess = [Turn(0, 6, "a"), Turn(4, 10, "b")], [Turn(0, 5, "x"), Turn(5, 10, "y")]
    assert [score(reference, guess, 0, overlap).missed for overlap in (False, True)] == [0, 2]


def test_durations_are_pooled_before_dividing():
    total = score([Turn(0, 1, "a")], [], collar=0) + score([Turn(0, 9, "a")], [Turn(0, 9, "x")], collar=0)
    assert total.rates()["DER"] == pytest.approx(10)


def test_no_speech_has_no_rate():
    assert score([], []).rates()["DER"] is None


@pytest.mark.parametrize("seed", range(12))
def test_against_pyannote_metrics(seed):
    rng = np.random.default_rng(seed)
    collar, overlap, within = (
        [0, 0.25][seed % 2],
        seed % 4 < 2,
        [(0, 99)] if seed % 3 else [(5, 20), (31, 50)],
    )
    truth, guess = (
        [
            Turn(start, start + rng.exponential(2), str(rng.integers(count)))
            for start in rng.uniform(0, 60, 30)
        ]
        for count in rng.integers(1, 6, 2)
    )
    metric = DiarizationErrorRate(collar=2 * collar, skip_overlap=not overlap)
    regions = Timeline([Segment(*region) for region in within])
    theirs = metric(annotation(truth).support(), annotation(guess).support(), uem=regions, detailed=True)
    ours = score(truth, guess, collar, overlap, within)
    assert (ours.speech, ours.missed, ours.false_alarm, ours.confusion) == pytest.approx(
        [theirs[name] for name in ("total", "missed detection", "false alarm", "confusion")], abs=1e-5
    )


@pytest.mark.parametrize("overlap", [False, True])
def test_abutting_turns_each_have_their_collars_as_in_pyannote_metrics(overlap):
    truth = [*(Turn(second, second + 1, "a") for second in range(10)), Turn(10, 14, "b")]
    guess = [Turn(0, 7.2, "x"), Turn(7.2, 14, "y")]
    metric = DiarizationErrorRate(collar=0.5, skip_overlap=not overlap)
    theirs = metric(annotation(truth), annotation(guess), uem=Timeline([Segment(0, 14)]))
    assert score(truth, guess, overlap=overlap).rates()["DER"] == pytest.approx(100 * theirs)
    assert theirs == pytest.approx(1.5 / 8.5)


def test_as_many_speakers_as_the_limit_take_little_memory():
    turns = [Turn(second, second + 1, str(second % 1000)) for second in range(5000)]
    score(REFERENCE, REFERENCE)  # its imports are not counted
    tracemalloc.start()
    errors, peak = score(turns, turns), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (errors.speech, errors.confusion) == pytest.approx((2500, 0))
    assert peak < 30e6


def test_the_interval_of_a_mean_against_its_standard_error():
    missed = np.random.default_rng(0).normal(20, 5, 400)
    low, high = intervals([DerComponents(speech=100, missed=x) for x in missed])["miss"]
    assert (low, high) == pytest.approx(missed.mean() + np.array([-1.96, 1.96]) * missed.std() / 20, abs=0.06)
