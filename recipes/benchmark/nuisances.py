"""Things that happen to real recordings, done to a clean one and its reference."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, sosfilt

from eigenturn.data.acoustics import looped
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Turn

INTRO = 30  # seconds


@dataclass(frozen=True)
class Recording:
    """`samples` is mono until a nuisance makes it (n_channels, n_samples). `music` has its rate and level."""

    samples: Floats
    rate: int
    reference: list[Turn]
    music: Floats

    def with_samples(self, *channels: Floats) -> Self:
        return replace(self, samples=np.squeeze(np.array(channels, np.float32)))

    def after(self, intro: Floats) -> Self:
        delay = len(intro) / self.rate
        turns = [Turn(turn.start + delay, turn.end + delay, turn.speaker) for turn in self.reference]
        return replace(self.with_samples(np.concatenate([intro, self.samples])), reference=turns)

    def in_band(self, samples: Floats, low: float, high: float) -> Floats:
        return sosfilt(butter(6, [low, high], "bandpass", fs=self.rate, output="sos"), samples)

    def panned(self, places: Floats) -> Self:
        """Each speaker at a place from 0, left, to 1, right. The latest to start carries the whole sound."""
        names = sorted({turn.speaker for turn in self.reference})
        angles = np.full(len(self.samples), np.pi / 4, np.float32)
        for turn in sorted(self.reference):
            place = places[names.index(turn.speaker) % len(places)]
            angles[round(turn.start * self.rate) : round(turn.end * self.rate)] = place * np.pi / 2
        return self.with_samples(self.samples * np.cos(angles), self.samples * np.sin(angles))

    @property
    def times(self) -> Floats:
        return np.arange(len(self.samples)) / self.rate


def right_dies(clean: Recording, rng: Generator) -> Recording:
    return clean.with_samples(clean.samples, clean.samples * (clean.times < clean.times[-1] / 2))


def sides_swap(clean: Recording, rng: Generator) -> Recording:
    is_left = clean.times % 40 < 20
    return clean.with_samples(clean.samples * is_left, clean.samples * ~is_left)


def music_on_right(clean: Recording, rng: Generator) -> Recording:
    return clean.with_samples(clean.samples, looped(clean.music, len(clean.samples), rng))


def dialogue_in_centre(clean: Recording, rng: Generator) -> Recording:
    music = looped(clean.music, len(clean.samples), rng)
    return clean.with_samples(music, music, clean.samples)


def panned(clean: Recording, rng: Generator) -> Recording:
    return clean.panned(rng.permutation(np.linspace(0.1, 0.9, 5)))


def two_sides(clean: Recording, rng: Generator) -> Recording:
    return clean.panned(np.array([0, 1]))


def band_changes(clean: Recording, rng: Generator) -> Recording:
    is_late = clean.times > clean.times[-1] / 2
    return clean.with_samples(np.where(is_late, clean.in_band(clean.samples, 300, 3400), clean.samples))


def music_first(clean: Recording, rng: Generator) -> Recording:
    return clean.after(looped(clean.music, INTRO * clean.rate, rng))


def silence_first(clean: Recording, rng: Generator) -> Recording:
    return clean.after(np.zeros(clean.rate // 10))


def clipped(clean: Recording, rng: Generator) -> Recording:
    return clean.with_samples(np.clip(2 * clean.samples / clean.samples.std(), -1, 1))


def radio(clean: Recording, rng: Generator) -> Recording:
    narrow = clean.in_band(clean.samples, 500, 2500)
    return clean.with_samples(clean.in_band(np.tanh(narrow / narrow.std()), 500, 2500) / 2)


def drowned(clean: Recording, rng: Generator) -> Recording:
    """In music or white noise, 5 to 12 dB louder than the talk, so that much of it is missed."""
    noise = looped(clean.music, len(clean.samples), rng)
    if rng.random() < 0.5:
        noise = rng.normal(0, clean.samples.std(), len(noise))
    return clean.with_samples((clean.samples + noise * 10 ** (rng.uniform(5, 12) / 20)) / 8)


NUISANCES: tuple[Callable[[Recording, Generator], Recording], ...] = (
    *(right_dies, sides_swap, music_on_right, dialogue_in_centre, panned, two_sides),
    *(band_changes, music_first, silence_first, clipped, radio, drowned),
)
