import pytest

from eigenturn import Confidence, EigenturnError
from eigenturn.confidence.gate import Gate

BATCH = [Confidence(2.0, 0.2), Confidence(1.1, 0.01), Confidence(), Confidence(3.0, 0.1)]


@pytest.mark.parametrize(
    ("gate", "rejected"),
    [
        (Gate(), []),
        (Gate(max_expected_error=0.1), [0, 2]),
        (Gate(min_spectral_ratio=2), [1, 2]),
        (Gate(keep_best=50), [0, 2]),
        (Gate(keep_best=60), [2]),
        (Gate(keep_best=25, min_spectral_ratio=2), [0, 1, 2, 3]),
    ],
)
def test_what_is_rejected(gate, rejected):
    assert [i for i, reason in enumerate(gate.objections(BATCH)) if reason] == rejected


def test_without_a_calibration_the_best_have_the_highest_ratio():
    reasons = Gate(keep_best=50).objections([Confidence(1.5), Confidence(4.0)])
    assert reasons == ["not among the best 50% (spectral ratio 1.5)", None]


@pytest.mark.parametrize(
    "limits", [{"max_expected_error": 10}, {"keep_best": 0.8}, {"keep_best": float("nan")}]
)
def test_a_share_mistaken_for_a_percentage_is_refused(limits):
    with pytest.raises(EigenturnError, match="such as"):
        Gate(**limits)


def test_the_limit_bounds_missed_speech_too():
    deaf = Confidence(expected_error=0.02, expected_missed=0.4)
    confused = Confidence(expected_error=0.08, expected_missed=0.01)
    assert Gate(0.1).objections([deaf, confused]) == [
        "expected error 0.02 with missed speech 0.4 is above 0.1",
        None,
    ]
    assert Gate(0.1).objection(Confidence(expected_error=0.07, expected_missed=0.05))
    assert [objection is None for objection in Gate(keep_best=50).objections([deaf, confused])] == [
        False,
        True,
    ]
