"""Mixtures of voices, from which the overlap detector learns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from eigenturn.audio import read_samples
from eigenturn.data.acoustics import HERTZ, Sounds, any_of, looped, overdriven, random_eq, telephone_band
from eigenturn.data.noises import breaths, log_uniform
from eigenturn.data.talkers import Scene, Talker
from eigenturn.data.voices import RATE, Voice, cleanest
from eigenturn.features import NARROW_RATE, Filterbank, relative_log_power
from eigenturn.numeric.arrays import TINY, Floats, Ints, moving_mean

CLIP_SECONDS = 4
CLIPS_PER_SCENE = 120
UTTERANCES_PER_SCENE = 60
LINES = 500
LEVEL_SPREAD = 4.5  # dB


@dataclass(frozen=True)
class _Utterance:
    """At the telephone's sample rate. `phrases` is (n_phrases, 2), in samples."""

    samples: Floats
    phrases: Ints

    @property
    def length(self) -> int:
        """Without the reverberation that follows."""
        return int(self.phrases[-1, 1])


def overlap_clips(voices: Sequence[Voice], sounds: Sounds, filterbank: Filterbank, count: int) -> Tensor:
    """(count, n_frames, n_bands + 1). The last column says how many people speak.

    The talkers of a clip share a room, a line and the noise, so that only their voices tell of the overlap.
    """
    voices, rng = cleanest(voices), np.random.default_rng(0)
    stationary, events = _noises(sounds, rng)
    lines = [_line(filterbank, rng) for _ in range(LINES)]
    n_frames = filterbank.clock.frames(CLIP_SECONDS)
    clips = torch.empty(count, n_frames, filterbank.narrow_bands + 1, dtype=torch.float16)
    for index in range(count):
        if index % CLIPS_PER_SCENE == 0:
            scene = _scene(voices, sounds, np.random.default_rng([2, index // CLIPS_PER_SCENE]))
            utterances = [_animated(said, rng) if rng.random() < 0.6 else said for said in scene]
        # Another hop changes the tempo alone. Talk is both faster and more drawn out than reading.
        hop = round(filterbank.hop * NARROW_RATE * log_uniform(rng, 0.75, 1.4))
        window = round(filterbank.window * NARROW_RATE)
        samples, talkers = _talk(utterances, (n_frames - 1) * hop + window, rng)
        samples = _transmitted(_noisy(samples, stationary, events, rng), rng)
        spectrum = replace(filterbank, hop=hop / NARROW_RATE).spectrum(samples, NARROW_RATE)
        power = spectrum @ any_of(lines, rng)
        if rng.random() < 0.25:  # automatic gain control
            level = moving_mean(power.sum(1, keepdims=True), int(rng.integers(1, 8))) + TINY
            power *= level ** -rng.uniform(0.2, 0.7)
        clips[index, :, :-1] = torch.from_numpy(relative_log_power(power, filterbank.narrow_bands))
        clips[index, :, -1] = torch.from_numpy(talkers[window // 2 :: hop][:n_frames])
    return clips


def _noises(sounds: Sounds, rng: Generator) -> tuple[list[Floats], list[Floats]]:
    """The stationary ones, and the events."""
    puffs = [breaths(rng, 10 * RATE) for _ in range(len(sounds.events) // 4)]
    events = [*sounds.events, *(puff / (puff.std() + TINY) for puff in puffs)]
    return [_narrow(sound) for sound in sounds.stationary_noises], [_narrow(sound) for sound in events]


def _line(filterbank: Filterbank, rng: Generator) -> Floats:
    """The filters, (n_bins, n_bands), behind a microphone, perhaps a telephone, and a change of pitch."""
    response = random_eq(rng, rng.uniform(0, 2)) * (telephone_band(rng) if rng.random() < 0.4 else 1)
    filters = filterbank.filters(NARROW_RATE, np.exp(rng.uniform(-0.06, 0.12)))
    gains = np.interp(np.linspace(0, NARROW_RATE / 2, len(filters)), HERTZ, response**2)
    return (filters[:, : filterbank.narrow_bands] * gains[:, None]).astype(np.float32)


def _noisy(samples: Floats, stationary: Sequence[Floats], events: Sequence[Floats], rng: Generator) -> Floats:
    snr = rng.uniform(3, 20) if rng.random() < 0.25 else rng.uniform(20, 50)
    samples += looped(any_of(stationary, rng), len(samples), rng) * _gain(-snr)
    if rng.random() < 0.3:
        stretch = samples[slice(*np.sort(rng.integers(len(samples), size=2)))]
        stretch += looped(any_of(events, rng), len(stretch), rng) * _gain(-rng.uniform(3, 25))
    return samples


def _transmitted(samples: Floats, rng: Generator) -> Floats:
    """With what a line adds that might pass for a second voice: echo, a codec's noise, and distortion."""
    if rng.random() < 0.08:
        delay = round(rng.uniform(0.01, 0.25) * NARROW_RATE)
        samples[delay:] += samples[:-delay] * _gain(-rng.uniform(12, 28))
    if rng.random() < 0.2:
        samples *= 1 + rng.standard_normal(len(samples), np.float32) * _gain(-rng.uniform(12, 28))
    return overdriven(samples, rng.uniform(2, 20), rng) if rng.random() < 0.08 else samples


def _scene(voices: Sequence[Voice], sounds: Sounds, rng: Generator) -> list[_Utterance]:
    """Utterances in one room, from a word to several sentences, shortest first."""
    odds = np.sqrt([voice.speech_seconds for voice in voices])
    room = any_of(sounds.rooms, rng) if rng.random() < 0.45 else None
    talkers = [voices[i] for i in rng.choice(len(voices), UTTERANCES_PER_SCENE, p=odds / odds.sum())]
    typical = np.exp(np.mean([np.log(voice.spectrum) for voice in talkers[:3]], axis=0))
    even_spectra = rng.random() < 0.7
    utterances = []
    for voice in talkers:
        raised = rng.uniform(0.05, 0.45) if rng.random() < 0.12 else 0
        scene = Scene(level_spread=0, even_spectra=even_spectra, speed_spread=0.12, pitch=raised)
        said = Talker(voice, scene, room, typical, rng).say(log_uniform(rng, 0.25, 8), rng)
        utterances.append(_Utterance(_narrow(said.samples), (said.phrases * NARROW_RATE / RATE).astype(int)))
    return sorted(utterances, key=lambda utterance: utterance.length)


def _animated(said: _Utterance, rng: Generator) -> _Utterance:
    """Played at a wavering speed, since pitch moves more in talk than in reading."""
    length = len(said.samples)
    knots = np.arange(0, length + NARROW_RATE, rng.uniform(0.1, 0.35) * NARROW_RATE)
    speeds = np.exp(rng.uniform(0.02, 0.12) * rng.standard_normal(len(knots)))
    sources = np.cumsum(np.interp(np.arange(2 * length), knots, speeds))
    sources = sources[: np.searchsorted(sources, length)]
    samples = np.interp(sources, np.arange(length), said.samples).astype(np.float32)
    return _Utterance(samples, np.searchsorted(sources, said.phrases))


def _talk(utterances: Sequence[_Utterance], length: int, rng: Generator) -> tuple[Floats, Floats]:
    """Turns that may start early, and replies within them. Also gives how many speak in each sample."""
    samples, talkers = np.zeros((2, length), np.float32)

    def add(utterance: _Utterance, start: int, decibels: float, counts: bool = True) -> None:
        said = utterance.samples[max(-start, 0) : max(len(samples) - start, 0)]
        samples[max(start, 0) :][: len(said)] += said * _gain(decibels)
        if counts:
            for first, stop in np.maximum(start + utterance.phrases, 0):
                talkers[first:stop] += 1

    def pick(shortest: float, longest: float) -> _Utterance:
        return utterances[int(rng.uniform(shortest, longest) * len(utterances))]

    eagerness = rng.choice([0, 0.4, 0.8])
    now = -int(rng.integers(NARROW_RATE))
    while now < len(samples):
        turn, level = pick(0 if rng.random() < 0.3 else 0.6, 1), rng.normal(0, LEVEL_SPREAD)
        add(turn, now, level)
        for _ in range(rng.poisson(eagerness * turn.length / NARROW_RATE / 3)):
            if (reply := pick(0, 0.85)) is not turn:
                add(reply, now + int(rng.integers(turn.length)), level + rng.normal(-3, LEVEL_SPREAD))
        if rng.random() < 0.3:  # too faint to count, but it brings a second recording's background
            add(pick(0, 1), now + int(rng.integers(turn.length)), level - rng.uniform(24, 36), counts=False)
        gap = -rng.exponential(0.6) if rng.random() < eagerness else rng.exponential(0.3)
        now += max(turn.length + round(gap * NARROW_RATE), turn.length // 2)
    return samples, talkers


def _narrow(samples: Floats) -> Floats:
    return read_samples(samples.astype(np.float32), NARROW_RATE, RATE)


def _gain(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 20))
