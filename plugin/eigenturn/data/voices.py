"""Single-speaker recordings: the raw material of training and of simulated conversations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.fft
from scipy.ndimage import binary_closing, gaussian_filter1d

from eigenturn.audio import read_samples
from eigenturn.data.speakers import Take
from eigenturn.features import WIDE_RATE
from eigenturn.numeric.arrays import Bools, Floats, Ints, power_spectrum, runs, sliding_windows

RATE = WIDE_RATE
TICK = RATE // 100  # samples; speech is marked to the nearest 10 ms
MIN_PAUSE = 30  # ticks
LONG_SITTING = 90  # seconds


@dataclass(frozen=True)
class Voice:
    """All of one person's audio, end to end, with speech at unit power.

    `phrases` is (n_phrases, 2): the first and the stop sample of each stretch of speech.
    `files` says which of the person's files each phrase came from.
    """

    name: str
    samples: Floats
    phrases: Ints
    files: Ints

    @classmethod
    def read(cls, name: str, own: Iterable[Take]) -> Self:
        takes, marks = [np.zeros(0, np.float16)], [np.zeros(0, bool)]
        for source in own:
            take = read_samples(source.path, RATE)
            if source.regions is not None:
                take = np.concatenate(
                    [take[round(start * RATE) : round(end * RATE)] for start, end in source.regions]
                )
            take = take[: len(take) // TICK * TICK]
            if len(take) and (speech := _speech_ticks(take - take.mean())).any():
                level = take.reshape(-1, TICK)[speech].std()
                takes.append(((take - take.mean()) / level).astype(np.float16))
                marks.append(speech)
        speech = np.concatenate(marks)
        starts, stops = runs(speech)
        phrases = np.stack([starts, stops], axis=1)[speech[starts]] * TICK
        ends = np.cumsum([len(take) for take in takes])
        return cls(name, np.concatenate(takes), phrases, np.searchsorted(ends, phrases[:, 0], "right") - 1)

    def one_sitting(self) -> Self:
        """Only the longest file, if it can fill a conversation: others may sound like another person."""
        seconds = np.bincount(self.files, np.diff(self.phrases)[:, 0]) / RATE
        kept = (self.files == seconds.argmax()) | (seconds.max() < LONG_SITTING)
        return replace(self, phrases=self.phrases[kept], files=self.files[kept])

    @cached_property
    def speech_seconds(self) -> float:
        return float(np.diff(self.phrases).sum() / RATE)

    @cached_property
    def dynamic_range(self) -> float:
        """In dB, from the quietest moments to the loud ones. Where it is small, `phrases` holds noise."""
        quiet, loud = np.percentile(_levels(self.samples[: 30 * RATE].astype(np.float32)), [10, 95])
        return float(loud - quiet)

    @cached_property
    def spectrum(self) -> Floats:
        """The long-term power at 257 frequencies, smoothed over the pitch harmonics."""
        return gaussian_filter1d(self._spectra().mean(0), 4) + 1e-6

    @cached_property
    def pitch(self) -> float:
        """The median, in Hz, roughly."""
        shortest, longest = RATE // 400, RATE // 70
        correlation = scipy.fft.irfft(self._spectra()[:, :48] ** 0.5, 512)
        strength = correlation[:, shortest:longest] / (correlation[:, :1] + 1e-9)
        voiced = strength.max(1) >= np.median(strength.max(1))
        return float(RATE / (shortest + np.median(strength[voiced].argmax(1))))

    def _spectra(self) -> Floats:
        frames = sliding_windows(self.speech()[: 40 * RATE], 512, 512)
        return power_spectrum(frames * np.hanning(512).astype(np.float32))

    def speech(self) -> Floats:
        """The phrases without the pauses between them."""
        return np.concatenate([self.samples[start:stop] for start, stop in self.phrases])


def cleanest(voices: Sequence[Voice]) -> list[Voice]:
    """Three quarters of them: only a clean voice's phrases are sure to be speech."""
    return sorted(voices, key=lambda voice: -voice.dynamic_range)[: len(voices) - len(voices) // 4]


def _levels(samples: Floats) -> Floats:
    return 10 * np.log10(np.mean(samples.reshape(-1, TICK) ** 2, axis=1) + 1e-14)


def _speech_ticks(take: Floats) -> Bools:
    """A level threshold, which is enough for one voice recorded clean."""
    level = _levels(take)
    loud, quiet = np.percentile(level, [95, 5])
    active = level > max(loud - 32, min(quiet + 8, loud - 15), -130)
    speech: Bools = binary_closing(np.pad(active, MIN_PAUSE), np.ones(MIN_PAUSE))[MIN_PAUSE:-MIN_PAUSE]
    starts, stops = runs(speech)
    # A lone stretch under 0.12 s is a click or a breath.
    return np.repeat(speech[starts] & (stops - starts >= 12), stops - starts)
