"""Synthetic sounds that are not speech. Each maker gives `length` samples at any level."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from eigenturn.data.voices import RATE
from eigenturn.numeric.arrays import Floats


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def hiss(rng: Generator, length: int) -> Floats:
    """Steady noise, from white to brown."""
    spectrum = scipy.fft.rfft(rng.standard_normal(length))
    hertz = scipy.fft.rfftfreq(length, 1 / RATE)
    return scipy.fft.irfft(spectrum * (hertz + 50) ** -max(0, rng.uniform(-0.4, 1.1)), length)


def hum(rng: Generator, length: int) -> Floats:
    """Mains, a fan or an engine: harmonics over some noise."""
    pitch = rng.choice([50, 60, 100, 120, log_uniform(rng, 40, 300)])
    drone, noise = _harmonics(rng, np.full(length, pitch), 25), hiss(rng, length)
    return drone / drone.std() + noise / noise.std() * log_uniform(rng, 0.02, 1)


def office(rng: Generator, length: int) -> Floats:
    """Ventilation, with typing and clatter some way off."""
    layers = [(hum, 1.0), (impacts, log_uniform(rng, 0.1, 1)), (gusts, log_uniform(rng, 0.1, 1))]
    sounds = [(make(rng, length), level) for make, level in layers]
    return np.sum([sound / sound.std() * level for sound, level in sounds], axis=0)


def gusts(rng: Generator, length: int) -> Floats:
    """Noise that swells and fades, as wind, traffic and rustling do."""
    knots = rng.normal(0, rng.uniform(0.4, 1.3), 2 + round(length / RATE * log_uniform(rng, 0.3, 10)))
    return hiss(rng, length) * np.exp(
        np.interp(np.linspace(0, len(knots) - 1, length), range(len(knots)), knots)
    )


def impacts(rng: Generator, length: int) -> Floats:
    """Typing, knocks, ticks, clatter and breaths: resonant bursts, regular or not."""
    gap, regular = log_uniform(rng, 0.1, 1.5), rng.random() < 0.3
    bursts = [_burst(rng) for _ in range(rng.integers(1, 6))]
    sound, start = np.zeros(length + RATE), 0
    while start < length:
        burst = bursts[rng.integers(len(bursts))]
        sound[start : start + len(burst)] += burst * np.exp(rng.normal(0, 0.4))
        start += round(RATE * (gap if regular else 0.04 + rng.exponential(gap)))
    return sound[:length]


def knocks(rng: Generator, length: int) -> Floats:
    """Wood, glass or a drum, struck a few times in a row: modes that ring and die away."""
    time = np.arange(RATE) / RATE
    lowest, decay = log_uniform(rng, 70, 900), log_uniform(rng, 8, 120)
    modes = lowest * np.cumprod([1, *rng.uniform(1.2, 2.3, rng.integers(1, 5))])
    knock = sum(np.sin(2 * np.pi * mode * time) * np.exp(rng.normal(0, 0.6) - decay * time) for mode in modes)
    sound, start, beat = np.zeros(length + RATE), 0, log_uniform(rng, 0.12, 0.6)
    while start < length:
        sound[start : start + RATE] += knock * np.exp(rng.normal(0, 0.25))
        start += round(RATE * (beat * rng.uniform(0.9, 1.1) + (rng.random() < 0.25) * rng.exponential(3)))
    return sound[:length]


def breaths(rng: Generator, length: int) -> Floats:
    """Now and then a swell of noise: a breath, or the rumble of one on the microphone."""
    sound, start = np.zeros(length + 2 * RATE), round(rng.uniform(0, 2) * RATE)
    rumble = rng.random() < 0.5
    while start < length:
        size = 320 * round(50 * log_uniform(rng, 0.15, 1.6))
        hertz = scipy.fft.rfftfreq(size, 1 / RATE)
        if rumble:
            shape = np.hypot(1, hertz / log_uniform(rng, 60, 400)) ** -rng.uniform(1.5, 3)
        else:
            shape = _resonances(rng, hertz, lowest=400, sharpest=10)
        swell = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(size)) * shape) * np.hanning(size)
        sound[start : start + size] += swell / swell.std() * np.exp(rng.normal(0, 0.6))
        start += size + round(rng.exponential(2) * RATE)
    return sound[:length]


def tones(rng: Generator, length: int) -> Floats:
    """Dial and ringing tones, key presses, beeps, bells and sirens."""
    on, off = log_uniform(rng, 0.06, 4), log_uniform(rng, 0.05, 3)
    time = np.arange(length) / RATE
    beep = (time // (on + off)).astype(int)
    sway = np.sin(2 * np.pi * log_uniform(rng, 0.3, 25) * time)
    bend = 1 + rng.choice([0, 0, 0, 0.05, 0.25]) * (np.sign(sway) if rng.random() < 0.5 else sway)
    base, changes = log_uniform(rng, 250, 2500), rng.choice([0, 0, 0.2])
    sound = np.zeros(length)
    for ratio in [1, rng.uniform(1.03, 1.9), rng.uniform(1.5, 3)][: rng.integers(1, 4)]:
        pitches = base * ratio * np.exp(rng.normal(0, changes, beep[-1] + 1))
        sound += _harmonics(rng, pitches[beep] * bend, rng.choice([1, 1, 1, 5]))
    since = time % (on + off)
    return (
        sound * (since < on) * np.exp(-since * rng.choice([0, 0, 4])) * (1 + rng.choice([0, 0, 0.9]) * sway)
    )


def melody(rng: Generator, length: int) -> Floats:
    """Hold music: up to three lines of notes on a beat, sometimes with drums."""
    beat, time = log_uniform(rng, 0.12, 0.6), np.arange(length) / RATE
    sound = np.zeros(length)
    for _ in range(rng.integers(1, 4)):
        note_length = beat * rng.choice([1, 1, 2, 4])
        note, since = (time // note_length).astype(int), time % note_length
        pitches = log_uniform(rng, 80, 700) * 2 ** (rng.integers(-7, 8, note[-1] + 1) / 12)
        vibrato = 1 + rng.choice([0, 0, 0.008]) * np.sin(2 * np.pi * 5.5 * time)
        envelope = np.minimum(since / log_uniform(rng, 0.003, 0.08), 1) * np.exp(
            -since * log_uniform(rng, 0.3, 10)
        )
        sounding = rng.random(len(pitches)) < 0.9
        sound += (
            _harmonics(rng, pitches[note] * vibrato, int(rng.integers(2, 16))) * envelope * sounding[note]
        )
    drums = impacts(rng, length)
    return sound + drums / drums.std() * sound.std() * rng.choice([0, 0.4])


def _harmonics(rng: Generator, pitch: Floats, count: int) -> Floats:
    phase = (np.cumsum(pitch) / RATE % 1 * 2 * np.pi).astype(np.float32)
    fall = rng.uniform(0.3, 2)
    sound = np.sin(phase)
    for order in range(2, min(count, int(RATE / 2 / pitch.max())) + 1):
        sound += np.sin(order * phase) * float(order**-fall * np.exp(rng.normal(0, 0.7)))
    return sound


def _resonances(rng: Generator, hertz: Floats, lowest: float, sharpest: float) -> Floats:
    centres = [log_uniform(rng, lowest, 5000) for _ in range(rng.integers(1, 5))]
    peaks = [1 / np.hypot(1, (hertz / centre - 1) * log_uniform(rng, 1, sharpest)) for centre in centres]
    return np.sum(peaks, axis=0)


def _burst(rng: Generator) -> Floats:
    hertz, time = scipy.fft.rfftfreq(RATE // 2, 1 / RATE), np.arange(RATE // 2) / RATE
    shape = _resonances(rng, hertz, lowest=80, sharpest=60)
    noise = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(len(time))) * shape)
    attack = np.minimum(time / rng.choice([0.0005, 0.0005, 0.005, 0.15]), 1)
    burst = noise * attack * np.exp(-time / log_uniform(rng, 0.003, 0.12))
    return burst / np.abs(burst).max()
