import numpy as np
import pytest

import eigenturn
from eigenturn import EigenturnError, Turn
from eigenturn.evaluation.scoring import score
from eigenturn.formats.annotations import read_references
from support import PRESETS, cut, der, shifted, turns_by

EARLY = 1.5  # seconds by which John is moved, so that he talks over her


def diarize(rows, **options):
    return eigenturn.diarize(np.stack(rows), sample_rate=16000, **options)


def only(samples, turns):
    mask = np.zeros(len(samples))
    for turn in turns:
        mask[round(turn.start * 16000) : round(turn.end * 16000)] = 1
    return samples * mask


@pytest.fixture(scope="module")
def call(demo, demo_turns):
    """Her channel, his, and the reference."""
    hers, his = (turns_by(name, demo_turns) for name in ("ljspeech", "john"))
    left, right = only(demo, hers), np.roll(only(demo, his), -round(EARLY * 16000))
    return left, right, hers + shifted(his, -EARLY)


@pytest.mark.parametrize("bleed", [0, 0.03, 0.18, 0.25])
@pytest.mark.parametrize(("gain", "delay"), [(1, 0), (0.2, 0), (1, 1600)])
def test_a_party_a_channel_with_overlap_and_bleed(call, bleed, gain, delay):
    left, right, truth = call
    noise = np.random.default_rng(0).normal(0, 3e-4, (2, len(left)))
    channels = [left + bleed * np.roll(right, delay), gain * (right + bleed * np.roll(left, delay))]
    result = diarize(np.add(channels, noise))
    assert result.speakers == ["SPEAKER_00", "SPEAKER_01"]
    assert score(truth, result.turns, overlap=True).rates()["DER"] < 4
    assert result.confidence.expected_error < 0.1


@pytest.mark.parametrize("preset", PRESETS)
def test_the_channel_outranks_the_voice(demo, demo_turns, preset):
    """One voice, which no mix could split."""
    hers = turns_by("ljspeech", demo_turns)
    result = diarize([only(demo, hers[::2]), only(demo, hers[1::2])], config=preset, num_speakers=2)
    assert der([Turn(t.start, t.end, str(i % 2)) for i, t in enumerate(hers)], result) < 3


@pytest.mark.parametrize("kind", ["same", "inverted", "dead", "hiss", "hum", "quieter and later"])
def test_two_people_in_one_live_channel_lose_nothing(demo, kind):
    other = {
        "same": demo,
        "inverted": -demo,
        "dead": 0 * demo,
        "hiss": np.random.default_rng(0).normal(0, demo.std(), len(demo)),
        "hum": 0.3 * np.sin(np.arange(len(demo)) * 2 * np.pi * 150 / 16000),
        "quieter and later": 0.1 * np.roll(demo, 40),
    }[kind]
    for channels in ([demo, other], [other, demo]):
        assert der(diarize([demo]).turns, diarize(channels)) < 0.5


def test_a_call_that_is_passed_on_has_two_people_in_one_channel(
    demo, demo_turns, sample_samples, sample_turns
):
    caller = cut(sample_samples, turns_by("speaker90", sample_turns))
    channels = [np.pad(demo, (0, len(caller))), np.pad(caller, (len(demo), 0))]
    assert (
        der([*demo_turns, Turn(len(demo) / 16000, len(channels[0]) / 16000, "caller")], diarize(channels)) < 4
    )
    assert len(diarize(channels, num_speakers=2).speakers) == 2


def test_the_choice_can_be_overridden(call):
    left, right, truth = call
    assert diarize([left, right], channels="mix").turns == diarize([(left + right) / 2]).turns
    assert der(turns_by("john", truth), diarize([left, right], channels=1)) < 3
    assert len(diarize([left, right, 0 * left], channels="separate").speakers) == 2
    assert [len(diarize([left, right], num_speakers=n).speakers) for n in (1, 3)] == [1, 3]
    with pytest.raises(EigenturnError, match="channels hold 2 speakers"):
        diarize([left, right], channels="separate", num_speakers=1)


def test_given_regions_are_covered_exactly(call):
    turns = diarize(call[:2], speech=[(2, 20)]).turns
    assert (
        score([Turn(2, 20, "all")], [Turn(t.start, t.end, "all") for t in turns], collar=0).rates()["DER"]
        == 0
    )


def test_a_real_call(corpus):
    reference = read_references(corpus / "dev/real_calls")["harper_valley"].turns
    rates = score(reference, eigenturn.diarize(corpus / "stereo/harper_valley.flac").turns).rates()
    assert (rates["SER"], rates["miss"]) == pytest.approx((0, 0), abs=0.1)
