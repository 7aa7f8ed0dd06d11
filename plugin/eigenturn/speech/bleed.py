"""When each channel's own party speaks, despite the others' bleed."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.ndimage import distance_transform_cdt, maximum_filter1d

from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.speech.channels import Signal, likeness, power_ratio
from eigenturn.speech.smoothing import Smoothing
from eigenturn.turns import FrameClock

OVER_BLEED = 6  # dB by which a channel's own speech must exceed the expected bleed
BLEED_SPREAD = 4  # dB from its low ratios to its median; a wider spread is other speech, not bleed
LEAST_LIKENESS = 0.15  # below which a channel only happens to sound at the same times
ECHO = 0.4  # seconds by which bleed may come late
LINGER = 0.12  # seconds for which a room holds it
MOST_FRAMES = 20_000  # by which bleed is measured
BACKGROUND_PERCENTILE = 10

# The log odds a second that a channel's party speaks.
NO_SPEECH, CLEAR, EXPLAINED, UNDECIDED = -200, 100, -50, 10

SAME_SOUND = 0.8  # likeness
LEAST_CLAIMED = 0.8  # of any channel's speech, of which some is late echo
MOST_MISPLACED = 0.02  # of the speech


def own_speech(signals: Sequence[Signal]) -> Bools:
    """(n_channels, n_frames). Every signal must have speech."""
    leader = np.argmax([signal.energy / signal.level for signal in signals], axis=0)
    return np.array([_own(signal, signals, leader) for signal in signals])


def accounts_for_speech(own: Bools, parties: Sequence[Signal], signals: Sequence[Signal]) -> bool:
    """Whether the `parties` claim nearly all the speech of `signals`, and each sound only once.

    They do not where a voice lies between channels, or where a channel drops out for a while.
    """
    speech = np.any([signal.speech for signal in signals], axis=0)
    clock = parties[0].clock
    claimed = np.asarray(own.any(0))
    if any(claimed[signal.speech].mean() < LEAST_CLAIMED for signal in signals):
        return False
    misplaced = ~maximum_filter1d(claimed, 2 * clock.frames(ECHO) + 1)
    for (first, firsts), (second, seconds) in combinations(zip(parties, own, strict=True), 2):
        if (both := firsts & seconds).any():
            misplaced |= both & (likeness(first.energy, second.energy, clock) > SAME_SOUND)
    return bool(misplaced[speech].mean() <= MOST_MISPLACED)


def nearest_party(own: Bools) -> Ints:
    """For each frame, the channel whose own speech is nearest in time."""
    far = np.full(own.shape[1], own.shape[1])
    return np.argmin([distance_transform_cdt(~speech) if speech.any() else far for speech in own], axis=0)


def within_regions(own: Bools, given: Bools) -> Bools:
    """Exactly the `given` frames; those that no channel claims go to the nearest party."""
    return given & (own | (nearest_party(own) == np.arange(len(own))[:, None]))


def _own(signal: Signal, signals: Sequence[Signal], leader: Ints) -> Bools:
    energy, clock = signal.energy, signal.clock
    bleed = np.zeros(len(energy))
    others_speak = np.zeros(len(energy), bool)
    for index, other in enumerate(signals):
        leads = other.loud_speech & (leader == index) & signal.running
        if other is not signal and leads.any():
            bleed += _bleed(energy, other.energy, leads, clock)
            others_speak |= maximum_filter1d(other.speech, 2 * clock.frames(ECHO))
    margin = power_ratio(OVER_BLEED)
    clear = energy > margin * (bleed + np.percentile(energy, BACKGROUND_PERCENTILE))
    explained = others_speak & (energy < margin * bleed)
    log_odds = np.select([~signal.speech, clear, explained], [NO_SPEECH, CLEAR, EXPLAINED], UNDECIDED)
    return Smoothing()(log_odds * clock.hop, clock)


def _bleed(energy: Floats, source: Floats, leads: Bools, clock: FrameClock) -> Floats:
    """What `source` adds to `energy`, judged where it `leads`, at the delay with the steadiest ratio."""
    frames = np.flatnonzero(leads)[:: 1 + leads.sum() // MOST_FRAMES]
    delayed = np.minimum(frames + np.arange(clock.frames(ECHO) + 1)[:, None], len(energy) - 1)
    low, median = np.percentile(energy[delayed] / source[frames], [10, 50], axis=1)
    delay = int((median / low).argmin())
    if likeness(np.roll(energy, -delay), source, clock)[leads].mean() < LEAST_LIKENESS:
        return np.zeros(len(energy))
    ratio = min(median[delay], low[delay] * power_ratio(BLEED_SPREAD))
    reach = clock.frames(LINGER / 2)
    lingering = maximum_filter1d(source, 2 * reach + 1, origin=reach - 1)
    return ratio * np.pad(lingering, (delay, 0))[: len(source)]
