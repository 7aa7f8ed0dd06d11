"""Augmented pairs of crops, from which the extractor learns to tell speakers apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from eigenturn.data.acoustics import HERTZ, Sounds, any_of, perturb_rir, random_eq, telephone_band
from eigenturn.data.voices import RATE, Voice
from eigenturn.errors import EigenturnError
from eigenturn.features import Filterbank, relative_log_power
from eigenturn.numeric.arrays import Floats, Ints

CROP = 10240  # samples; short crops make every frame count, and train better than long ones
MIN_VOICE = 2 * RATE
PAIRS = 8  # that share a warp
WARP_STEP = 0.01
SEATS = 6


class Batch(NamedTuple):
    """`frames` is (n_scenes, n_crops, n_frames, n_bands). Crops 2i and 2i + 1 are a pair."""

    frames: Tensor
    voices: Tensor  # (n_scenes, n_crops)
    wide: Tensor  # (n_scenes,): whether the wide branch may listen


class _Setting(NamedTuple):
    room: Tensor | None  # (SEATS, n_bins)
    noises: list[tuple[Floats, float]]  # each with its SNR in dB
    line: Floats  # power gain by band


class SpeakerBatches:
    """The crops of a scene share a room, noise and line, as the speakers of a recording do. In a share
    of scenes, `moves`, the second crop of each pair has another setting, as in an edited broadcast.

    Warping the frequency axis by up to `max_warp` makes new voices. `pitch_jitter` moves the pitch
    of one crop of a pair, because people vary theirs far more in talk than when they read.
    """

    def __init__(
        self,
        voices: Sequence[Voice],
        sounds: Sounds,
        filterbank: Filterbank,
        scenes: int,
        pairs_per_scene: int,
        max_warp: float,
        pitch_jitter: float,
        moves: float,
        telephone: float = 0.25,
    ) -> None:
        self.speech = [voice.speech() for voice in voices if voice.speech_seconds * RATE > MIN_VOICE]
        if len(self.speech) < 2:
            raise EigenturnError(f"training needs two voices with {MIN_VOICE / RATE:.1f} s of speech or more")
        spare = np.sqrt([len(speech) - 0.9 * MIN_VOICE for speech in self.speech])
        self.cumulative_odds = np.cumsum(spare / spare.sum())[:-1]
        self.sounds, self.filterbank, self.telephone = sounds, filterbank, telephone
        self.scenes, self.pairs_per_scene, self.moves = scenes, pairs_per_scene, moves
        self.max_warp, self.pitch_jitter = round(max_warp / WARP_STEP), pitch_jitter / WARP_STEP

        rng = np.random.default_rng(0)
        seats = np.array([[perturb_rir(room, rng) for _ in range(SEATS)] for room in sounds.rooms])
        self.rooms = torch.fft.rfft(torch.from_numpy(seats[..., :CROP]), CROP)
        reach = self.max_warp + round(2 * self.pitch_jitter)
        self.filters = {
            step: filterbank.filters(RATE, np.exp(step * WARP_STEP)) for step in range(-reach, reach + 1)
        }
        self.centres = filterbank.edges[1:-1]
        blur = np.exp(-0.5 * (np.subtract.outer(self.centres, self.centres) / 130) ** 2)
        self.envelope = (blur / blur.sum(0)).astype(np.float32)

    def __call__(self, rng: Generator) -> Batch:
        return Batch(*map(torch.stack, zip(*(self._scene(rng) for _ in range(self.scenes)), strict=True)))

    def _scene(self, rng: Generator) -> Batch:
        telephone = rng.random() < self.telephone
        first = self._setting(telephone, rng)
        second = self._setting(telephone, rng) if rng.random() < self.moves else first
        voices = np.searchsorted(self.cumulative_odds, rng.random((self.pairs_per_scene // PAIRS, PAIRS)))
        powers = []
        for group in voices:
            places = rng.random(PAIRS)
            halves = [
                self._heard(group, places, first, rng),
                self._heard(group, (places + 0.5) % 1, second, rng),
            ]
            powers.append(self._warped(torch.stack(halves, dim=1).flatten(0, 1), rng))
        power = np.concatenate(powers)
        tilts = np.exp(0.15 * rng.standard_normal((len(power), 4)) @ _ripples(len(self.centres)))
        lines = np.tile([first.line, second.line], (len(power) // 2, 1))
        power *= (tilts * lines).astype(np.float32)[:, None]
        frames = torch.from_numpy(relative_log_power(power, self.filterbank.narrow_bands))
        wide = not telephone and rng.random() < 0.7
        return Batch(frames, torch.from_numpy(voices.repeat(2)), torch.tensor(wide))

    def _setting(self, telephone: bool, rng: Generator) -> _Setting:
        room = self.rooms[rng.integers(len(self.rooms))] if rng.random() < 0.35 else None
        layers = [
            (self.sounds.stationary_noises, 0.75, rng.triangular(-2, 8, 32)),
            (self.sounds.events, 0.3, rng.uniform(3, 22)),
        ]
        noises = [(any_of(kind, rng), snr) for kind, odds, snr in layers if rng.random() < odds]
        cutoff = rng.uniform(4500, 7500) if rng.random() < 0.15 else np.inf  # as low-rate codecs have
        line = random_eq(rng, 1) * (telephone_band(rng) if telephone else 1 / (1 + (HERTZ / cutoff) ** 40))
        return _Setting(room, noises, np.interp(self.centres, HERTZ, line) ** 2)

    def _heard(self, voices: Ints, places: Floats, setting: _Setting, rng: Generator) -> Tensor:
        crops = []
        for voice, place in zip(voices, places, strict=True):
            speech = self.speech[voice]
            start = min(max(round(place * len(speech)) - CROP // 2, 0), len(speech) - CROP)
            crops.append(speech[start : start + CROP])
        samples = torch.from_numpy(np.stack(crops)).float()
        if setting.room is not None:
            # Circular, so a crop begins in the echo of earlier speech, as it would.
            seats = setting.room[rng.integers(SEATS, size=len(crops))]
            samples = torch.fft.irfft(torch.fft.rfft(samples) * seats)
        for noise, snr in setting.noises:
            for crop, start in zip(samples, rng.integers(len(noise) - CROP, size=len(crops)), strict=True):
                crop.add_(
                    torch.from_numpy(noise[start : start + CROP]), alpha=10 ** (rng.normal(-snr, 3) / 20)
                )
        return samples

    def _warped(self, samples: Tensor, rng: Generator) -> Floats:
        spectrum = self.filterbank.spectrum(samples, RATE).numpy()
        warp = int(rng.integers(-self.max_warp, self.max_warp + 1))
        power = spectrum @ self.filters[warp]
        for crop in range(0, len(power), 2):
            # Harmonics from a further warp, under the envelope of the voice's own.
            further = warp + round(np.clip(rng.standard_normal(), -2, 2) * self.pitch_jitter)
            moved = spectrum[crop] @ self.filters[further]
            power[crop] = moved * np.exp(np.log((power[crop] + 1e-12) / (moved + 1e-12)) @ self.envelope)
        return power


def _ripples(n_bands: int) -> Floats:
    orders = np.arange(1, 5)[:, None]
    return np.cos(np.pi * orders * np.linspace(0, 1, n_bands)) / orders**0.7
