"""Augmented pairs of crops, from which the extractor learns to tell speakers apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft
import torch
from numpy.random import Generator
from torch import Tensor

from eigenturn.data.acoustics import HERTZ, Sounds, any_of, perturb_rir, random_eq, telephone_band
from eigenturn.data.talkers import effort_tilt
from eigenturn.data.voices import RATE, Voice
from eigenturn.errors import EigenturnError
from eigenturn.features import Filterbank, relative_log_power
from eigenturn.numeric.arrays import Floats, Ints

CROP = 10800  # samples; short crops make every frame count, and train better than long ones
MIN_VOICE = 2 * RATE
PAIRS = 8  # that share a warp
WARP_STEP = 0.01
SEATS = 6
PITCH_NEIGHBOURHOOD = 0.15  # in log pitch
CROP_EQ = 0.2  # in log power; most voices have one microphone, which must not give them away


class Batch(NamedTuple):
    """`frames` is (n_scenes, n_crops, n_frames, n_bands). Crops 2i and 2i + 1 are a pair."""

    frames: Tensor
    voices: Tensor  # (n_scenes, n_crops)
    wide: Tensor  # (n_scenes,): whether the bands above the telephone's may be used


class Setting(NamedTuple):
    room: Floats | None  # spectra, (SEATS, n_bins)
    noises: list[tuple[Floats, float]]  # each with its SNR in dB
    line: Floats  # power gain by band


class SpeakerBatches:
    """The crops of a scene share a room, noise and line, as the speakers of a recording do. In a share
    of scenes, `moves`, the second crop of each pair has another setting, as in an edited broadcast.

    Warping the frequency axis by up to `max_warp` makes new voices. `pitch_jitter` moves the pitch
    of one crop of a pair, because people vary theirs far more in talk than when they read. In a share
    of scenes, `similar_pitch`, all the voices are of about one pitch, so that it cannot tell them apart.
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
        similar_pitch: float = 0,
    ) -> None:
        voices = [voice for voice in voices if is_long_enough(voice)]
        if len(voices) < 2:
            raise EigenturnError(f"training needs two voices with {MIN_VOICE / RATE:.1f} s of speech or more")
        self.speech = [voice.speech() for voice in voices]
        self.people = np.unique([voice.name for voice in voices], return_inverse=True)[1]
        self.odds = np.sqrt([len(speech) - 0.9 * MIN_VOICE for speech in self.speech])
        self.pitches = np.log([voice.pitch for voice in voices])
        self.sounds, self.filterbank = sounds, filterbank
        self.scenes, self.pairs_per_scene = scenes, pairs_per_scene
        self.telephone, self.moves, self.similar_pitch = telephone, moves, similar_pitch
        self.wide = 0.7  # the share of the other scenes that may use the upper bands
        self.max_warp, self.pitch_jitter = round(max_warp / WARP_STEP), pitch_jitter / WARP_STEP

        rng = np.random.default_rng(0)
        seats = np.array([[perturb_rir(room, rng) for _ in range(SEATS)] for room in sounds.rooms])
        self.rooms = scipy.fft.rfft(seats[..., :CROP], CROP)
        reach = self.max_warp + round(2 * self.pitch_jitter)
        self.filters = {
            step: filterbank.filters(RATE, np.exp(step * WARP_STEP)) for step in range(-reach, reach + 1)
        }
        self.centres = filterbank.edges[1:-1]
        blur = np.exp(-0.5 * np.minimum((np.subtract.outer(self.centres, self.centres) / 130) ** 2, 40))
        self.envelope = (blur / blur.sum(0)).astype(np.float32)

    def __call__(self, rng: Generator) -> Batch:
        return Batch(*map(torch.stack, zip(*(self._scene(rng) for _ in range(self.scenes)), strict=True)))

    def _scene(self, rng: Generator) -> Batch:
        telephone = rng.random() < self.telephone
        wide = not telephone and rng.random() < self.wide
        first = second = self._setting(telephone, rng)
        if rng.random() < self.moves:
            second = self._setting(telephone or (not wide and rng.random() < 0.5), rng)
        warps, voices = self._cast(rng)
        powers = []
        for warp, group in zip(warps, voices, strict=True):
            places = rng.random(PAIRS)
            moved = self._powers(self._crops(group, places, first, rng), warp, rng, jitter=True)
            kept = self._powers(self._crops(group, (places + 0.5) % 1, second, rng), warp, rng, jitter=False)
            powers.append(np.stack([moved * first.line, kept * second.line], axis=1))
        power = np.concatenate(powers).reshape(-1, *powers[0].shape[2:])
        tilts = CROP_EQ * rng.standard_normal((len(power), 6)) @ _ripples(6, len(self.centres))
        power *= np.exp(tilts, dtype=np.float32)[:, None]
        frames = torch.from_numpy(relative_log_power(power, self.filterbank.narrow_bands))
        return Batch(frames, torch.from_numpy(self.people[voices].repeat(2)), torch.tensor(wide))

    def _cast(self, rng: Generator) -> tuple[Ints, Ints]:
        """A warp for each group of voices, and the groups as (n_groups, PAIRS)."""
        warps = rng.integers(-self.max_warp, self.max_warp + 1, self.pairs_per_scene // PAIRS)
        odds = np.tile(self.odds, (len(warps), 1))
        if rng.random() < self.similar_pitch:
            pitch = rng.choice(self.pitches, p=self.odds / self.odds.sum())
            distances = (self.pitches + WARP_STEP * warps[:, None] - pitch) / PITCH_NEIGHBOURHOOD
            odds *= np.exp(-0.5 * distances**2) + 0.01
        return warps, np.array([rng.choice(len(own), PAIRS, p=own / own.sum()) for own in odds])

    def _setting(self, telephone: bool, rng: Generator) -> Setting:
        room = self.rooms[rng.integers(len(self.rooms))] if rng.random() < 0.35 else None
        layers = [
            (self.sounds.stationary_noises, 0.7, rng.triangular(-2, 10, 35)),
            (self.sounds.events, 0.25, rng.uniform(3, 22)),
        ]
        noises = [(any_of(kind, rng), snr) for kind, odds, snr in layers if rng.random() < odds]
        cutoff = rng.uniform(4500, 7500) if rng.random() < 0.15 else np.inf  # as low-rate codecs have
        line = random_eq(rng, 1) * (telephone_band(rng) if telephone else 1 / (1 + (HERTZ / cutoff) ** 40))
        return Setting(room, noises, (np.interp(self.centres, HERTZ, line) ** 2 + 1e-9).astype(np.float32))

    def _crops(self, voices: Ints, places: Floats, setting: Setting, rng: Generator) -> Floats:
        crops = []
        for voice, place in zip(voices, places, strict=True):
            speech = self.speech[voice]
            start = min(max(round(place * len(speech)) - CROP // 2, 0), len(speech) - CROP)
            crops.append(speech[start : start + CROP])
        samples = torch.from_numpy(np.stack(crops)).float().numpy()  # NumPy converts halves slowly
        if setting.room is not None:
            # Circular, so a crop begins in the echo of earlier speech, as it would.
            seats = setting.room[rng.integers(SEATS, size=len(crops))]
            samples = scipy.fft.irfft(scipy.fft.rfft(samples) * seats)
        for noise, snr in setting.noises:
            starts = rng.integers(len(noise) - CROP, size=len(crops))
            gains = 10 ** (rng.normal(-snr, 3, len(crops)) / 20)
            for crop, start, gain in zip(samples, starts, gains.tolist(), strict=True):
                crop += gain * noise[start : start + CROP]
        return samples

    def _powers(self, samples: Floats, warp: int, rng: Generator, jitter: bool) -> Floats:
        spectra = self.filterbank.spectrum(samples, RATE)
        power = spectra @ self.filters[warp]
        if not jitter:
            return power
        # Harmonics from a further warp, under the envelope of the voice's own.
        shifts = np.round(rng.standard_normal(len(samples)).clip(-2, 2) * self.pitch_jitter).astype(int)
        moved = np.stack(
            [own @ self.filters[warp + shift] for own, shift in zip(spectra, shifts, strict=True)]
        )
        effort = effort_tilt(self.centres, WARP_STEP * shifts[:, None, None]).astype(np.float32) ** 2
        return moved * np.exp(np.log((power + 1e-12) / (moved + 1e-12)) @ self.envelope) * effort


def is_long_enough(voice: Voice) -> bool:
    return voice.speech_seconds * RATE > MIN_VOICE


def _ripples(count: int, n_bands: int) -> Floats:
    orders = np.arange(1, count + 1)[:, None]
    return np.cos(np.pi * orders * np.linspace(0, 1, n_bands)) / orders**0.7
