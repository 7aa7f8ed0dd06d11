"""A channel's speech and energy, and the measures by which channels are compared and mixed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import TINY, Bools, Floats
from eigenturn.turns import FrameClock, Seconds

# In dB.
STEADY = 10  # channels whose balance moves less than this are one signal
LOUD = 10  # within this of a channel's level
CLEAN = 30  # of speech over background, beyond which no channel is better than another

# In seconds.
SYLLABLE = 0.1
PHRASE = 1.0
BACKGROUND_SPAN = 3.0
LEAST_SPEECH = 0.3

ENERGY_FLOOR = 1e-9  # of the mean
BURST_PERCENTILE = 99  # above which sound may be a cough or a knock


@dataclass(frozen=True, eq=False)
class Signal:
    """One channel, with all the speech in it, whether its own or bleed from another.

    `nearby` is a part of the speech that is known to be its own, by which its level is then measured.
    """

    number: int
    spectrogram: Spectrogram
    speech: Bools
    nearby: Bools | None = None

    @property
    def clock(self) -> FrameClock:
        return self.spectrogram.clock

    @property
    def has_speech(self) -> bool:
        return bool(self.speech.sum() >= self.clock.frames(LEAST_SPEECH))

    @cached_property
    def energy(self) -> Floats:
        return _energy(self.spectrogram)

    @cached_property
    def level(self) -> float:
        """Half of its speech's energy lies in frames above this, so that much faint bleed does not lower it.

        Every measure is taken against the level, so a channel's gain does not matter.
        """
        energies = self.energy[self.speech if self.nearby is None else self.nearby]
        weights = np.minimum(energies, np.percentile(energies, BURST_PERCENTILE))
        return float(np.percentile(energies, 50, weights=weights, method="inverted_cdf"))

    @cached_property
    def running(self) -> Bools:
        """From its first sound to its last. A recorder may start late, or stop early."""
        sounds = self.spectrogram.telephone_power() > 0
        return np.maximum.accumulate(sounds) & np.maximum.accumulate(sounds[::-1])[::-1]

    @cached_property
    def loud(self) -> Bools:
        return self.energy > self.level / power_ratio(LOUD)

    @cached_property
    def loud_speech(self) -> Bools:
        return self.speech & self.loud

    @cached_property
    def loudest_sound(self) -> Bools:
        """Whether or not it is speech."""
        return self.energy > np.percentile(self.energy, BURST_PERCENTILE) / power_ratio(LOUD)

    @cached_property
    def background(self) -> float:
        """The energy of the quietest moments near its speech."""
        return float(minimum_filter1d(self.energy, self.clock.frames(BACKGROUND_SPAN))[self.speech].mean())

    @property
    def contrast(self) -> float:
        """In dB."""
        return min(float(10 * np.log10(self.level / self.background)), CLEAN)

    @cached_property
    def speech_share(self) -> float:
        return float(self.speech[self.loudest_sound].mean())

    def near_speech(self, reach: Seconds) -> Bools:
        return maximum_filter1d(self.speech, 2 * self.clock.frames(reach) + 1)


def are_one_signal(channels: Sequence[Spectrogram]) -> bool:
    """As those of most stereo speech are. It takes no VAD to tell."""
    first = _energy(channels[0])
    return all(is_steady(_energy(channel) / first) for channel in channels[1:])


def is_steady(balance: Floats) -> bool:
    lowest, highest = np.percentile(balance, [0.5, 99.5])
    return bool(highest < power_ratio(STEADY) * lowest)


def mix(channels: Sequence[Spectrogram]) -> Spectrogram:
    """Each band from the channel in which it is loudest, in the first one's memory.

    Unlike a sum of samples, that ignores the channels' phases, and keeps its level where one drops out.
    """
    first, *others = channels
    for channel in others:
        np.maximum(first.power, channel.power, out=first.power)
    return replace(first, samples=tuple(spool for channel in channels for spool in channel.samples))


def mute_idle(signals: Sequence[Signal]) -> None:
    """Silence each channel while only others have speech, so that its noise or music stays out of a mix."""
    busy = [signal.near_speech(PHRASE) for signal in signals]
    anyone = np.any(busy, axis=0)
    for signal, own in zip(signals, busy, strict=True):
        signal.spectrogram.power[anyone & ~own] = 0


def likeness(first: Floats, second: Floats, clock: FrameClock) -> Floats:
    """Around each frame, the correlation of two energies' rises and falls. One sound has nearly 1."""
    changes = [rises(energy, clock) for energy in (first, second)]

    def mean(values: Floats) -> Floats:
        return uniform_filter1d(values, clock.frames(PHRASE))

    spreads = np.abs(mean(changes[0] ** 2) * mean(changes[1] ** 2))
    return mean(changes[0] * changes[1]) / np.sqrt(spreads + ENERGY_FLOOR)


def power_ratio(decibels: float) -> float:
    return float(10 ** (decibels / 10))


def _energy(channel: Spectrogram) -> Floats:
    power = channel.telephone_power().astype(float)
    smoothed = np.abs(uniform_filter1d(power, channel.clock.frames(SYLLABLE)))
    return smoothed + ENERGY_FLOOR * power.mean() + TINY


def rises(energy: Floats, clock: FrameClock) -> Floats:
    """The log energy's change from frame to frame, less the deepest silences, which would outweigh all."""
    logs = np.log(energy + maximum_filter1d(energy, clock.frames(PHRASE)) / power_ratio(CLEAN))
    return np.diff(logs, prepend=logs[0])
