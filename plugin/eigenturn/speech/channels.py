"""Whether each channel holds a party of its own, and when each speaks despite the others' bleed."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.ndimage import distance_transform_cdt, maximum_filter1d, uniform_filter1d

from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import TINY, Bools, Floats
from eigenturn.speech.smoothing import Smoothing
from eigenturn.turns import FrameClock

# In dB.
APART = 14  # how far the balance between two channels must move from one party to the other
MOST_BALANCE = 50
LOUD = 15  # within this of a channel's loudest speech
OVER_BLEED = 6  # what a channel's own speech must exceed the expected bleed by

MOST_BETWEEN = 0.25  # of the speech may lie in neither channel, as overlaps do
ECHO = 0.4  # seconds by which bleed may come late
LINGER = 0.12  # seconds
MOST_FRAMES = 20_000
LEAST_SPEECH = 0.3  # seconds


def speech_by_channel(
    channels: Sequence[Spectrogram], detector: Callable[[Spectrogram], Bools], certain: bool
) -> list[Bools]:
    """Each channel's own speech; or nothing, unless `certain`, for two that hear the same talk."""
    if not len(channels[0].power):
        return []
    clock, energies = channels[0].clock, np.array([_energy(channel) for channel in channels])
    if not certain and np.ptp(np.percentile(_balance(energies), [0.5, 99.5])) < APART:
        return []
    heard = np.array([detector(channel) for channel in channels])
    live = heard.sum(1) >= clock.frames(LEAST_SPEECH)
    if live.sum() < 2:  # a dead channel, or one with only hum or music
        return list(heard & live[:, None]) if certain or live.any() else []
    loud = [
        speech & (x > np.percentile(x[speech], 95) / 10 ** (LOUD / 10)) if speech.any() else speech
        for x, speech in zip(energies, heard, strict=True)
    ]
    if not certain and not _two_sided(_balance(energies[:, np.any(loud, axis=0)])):
        return []
    return [_own(index, energies, heard, loud, clock) for index in range(len(channels))]


def within_regions(own: Sequence[Bools], given: Bools) -> list[Bools]:
    """Exactly the `given` frames; those that no channel claims go to the one that spoke nearest in time."""
    nearest = np.array(
        [
            distance_transform_cdt(~speech) if speech.any() else np.full(len(given), len(given))
            for speech in own
        ]
    ).argmin(0)
    return [given & (speech | (nearest == index)) for index, speech in enumerate(own)]


def _energy(channel: Spectrogram) -> Floats:
    total = channel.power @ (np.arange(channel.power.shape[1]) < channel.filterbank.narrow_bands).astype(
        np.float32
    )
    return (
        np.abs(uniform_filter1d(total.astype(float), channel.clock.frames(0.1))) + 1e-9 * total.mean() + TINY
    )


def _balance(energies: Floats) -> Floats:
    return np.clip(10 * np.log10(energies[0] / energies[1]), -MOST_BALANCE, MOST_BALANCE)


def _two_sided(balance: Floats) -> bool:
    """Most speech lies at one of two balances that are far apart; each channel's gain does not matter."""
    cut = np.mean(np.percentile(balance, [0.5, 99.5]))
    if not (balance > cut).any():
        return False
    low, high = np.median(balance[balance <= cut]), np.median(balance[balance > cut])
    between = np.abs(balance - (low + high) / 2) < min((high - low) / 4, APART / 2)
    return bool(high - low >= APART and between.mean() <= MOST_BETWEEN)


def _own(index: int, energies: Floats, heard: Bools, loud: Sequence[Bools], clock: FrameClock) -> Bools:
    energy, bleed, others = energies[index], np.zeros(energies.shape[1]), np.zeros(energies.shape[1], bool)
    levels = np.array(
        [np.median(x[own]) if own.any() else np.inf for x, own in zip(energies, loud, strict=True)]
    )
    leader = (energies / levels[:, None]).argmax(0)
    for other in set(range(len(energies))) - {index}:
        if (leads := loud[other] & (leader == other)).any():
            bleed += _bleed(energy, energies[other], leads, clock)
            others |= maximum_filter1d(heard[other], 2 * clock.frames(ECHO))
    margin = 10 ** (OVER_BLEED / 10)
    clear, explained = (
        energy > margin * (bleed + np.percentile(energy, 10)),
        others & (energy < margin * bleed),
    )
    votes = np.select([~heard[index], clear, explained], [-4, 2, -1], 0.2)
    return Smoothing()(votes * clock.hop / 0.02, clock)


def _bleed(energy: Floats, source: Floats, leads: Bools, clock: FrameClock) -> Floats:
    """What `source` adds to `energy`, judged where it `leads`, at the delay with the steadiest ratio."""
    frames = np.flatnonzero(leads)[:: 1 + leads.sum() // MOST_FRAMES]
    delayed = np.minimum(frames + np.arange(clock.frames(ECHO) + 1)[:, None], len(energy) - 1)
    low, middle = np.percentile(np.log(energy[delayed] / source[frames]), [10, 50], axis=1)
    delay = int((middle - low).argmin())
    # A room lets bleed linger.
    lingering = maximum_filter1d(
        source, 2 * clock.frames(LINGER / 2) + 1, origin=clock.frames(LINGER / 2) - 1
    )
    return np.exp(middle[delay]) * np.pad(lingering, (delay, 0))[: len(source)]
