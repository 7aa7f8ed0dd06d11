"""Microphones that are each said to be somebody's: how loud that person is, and whether there is one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.ndimage import maximum_filter1d

from eigenturn.speech.channels import LEAST_SPEECH, LOUD, PHRASE, Signal, power_ratio

# In dB, between a channel and what the others would give it.
APART = 10  # a single word that differs by this much is somebody's own
MISMATCH = 5
NEARBY = 6  # below its greatest lead over the others

MOST_MISMATCHED = 0.05  # of the speech
MOSTLY_BLEED = 0.5  # of the others' loud speech, from which that may have set a channel's level


def levelled(signal: Signal, others: Sequence[Signal]) -> Signal:
    """If its owner says little, its level is that of the bleed. Then it is measured where it leads most."""
    theirs = np.any([other.loud_speech for other in others], axis=0)
    if signal.loud[theirs].mean() < MOSTLY_BLEED:
        return signal
    lead = signal.energy / np.sum([other.energy / other.level for other in others], axis=0)
    greatest = np.sort(lead[signal.loud_speech])[-signal.clock.frames(LEAST_SPEECH) :][0]
    nearby = replace(signal, nearby=signal.loud_speech & (lead > greatest / power_ratio(NEARBY)))
    return nearby if nearby.level > signal.level else signal


def idle_channels(signals: Sequence[Signal]) -> list[int]:
    """Those that only repeat the others: an unused one, one for the room, or a mix.

    Of two that repeat each other, the noisier is idle.
    """
    kept = sorted(signals, key=lambda signal: (signal.level / signal.background, signal.level))
    for signal in list(kept):
        others = [other for other in kept if other is not signal]
        if others and _is_mix(signal, others):
            kept = others
    return [signal.number for signal in signals if signal not in kept]


def _is_mix(signal: Signal, others: Sequence[Signal]) -> bool:
    """Whether it rises and falls as the others do, each at a gain of its own."""
    own = signal.energy / signal.level
    theirs = np.array([other.energy / other.level for other in others])
    # A room blurs syllables, but leaves the peak of a phrase.
    peaks = partial(maximum_filter1d, size=signal.clock.frames(PHRASE))
    own_peaks, their_peaks = peaks(own), peaks(theirs)
    leader = their_peaks.argmax(0)
    expected = np.full(len(own), signal.background / signal.level)
    for index, other in enumerate(others):
        if (leads := other.loud_speech & (leader == index) & signal.running).any():
            gain = np.median(own_peaks[leads] / their_peaks[index, leads])
            expected = np.maximum(expected, gain * theirs[index])
    expected_peaks = peaks(expected)

    speech = np.any([other.loud_speech for other in (signal, *others)], axis=0) & signal.running
    judged = speech & (np.maximum(own, expected) > 1 / power_ratio(LOUD))
    apart = np.maximum(own / expected_peaks, expected / own_peaks)[judged] > power_ratio(APART)
    mismatched = np.maximum(own_peaks / expected_peaks, expected_peaks / own_peaks)[judged] > power_ratio(
        MISMATCH
    )
    return bool(apart.sum() < signal.clock.frames(LEAST_SPEECH) and mismatched.mean() <= MOST_MISMATCHED)
