"""What happens to speech on its way to a recording: rooms, microphones, lines and noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import scipy.fft
from numpy.random import Generator

from eigenturn.audio import read_samples
from eigenturn.audio.media import files_below
from eigenturn.data import noises
from eigenturn.data.voices import RATE, Voice
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import TINY, Floats

HERTZ = np.linspace(0, RATE / 2, 257)
"""The grid on which a frequency response is given, as amplitude gains."""

SOUND_LENGTH = 12 * RATE
ROOM_LENGTH = 3 * RATE // 4
BED_FOLDERS = ("babble", "office")


@dataclass(frozen=True)
class Sounds:
    """`stationary_noises` lie under a whole recording, `events` come and go; both are at unit power."""

    stationary_noises: Sequence[Floats]
    events: Sequence[Floats]
    rooms: Sequence[Floats]

    @classmethod
    def gather(cls, folder: str | Path | None, crowd: Sequence[Voice], rng: Generator, variety: int) -> Self:
        """`variety` synthetic sounds of each kind, babble made of `crowd`, and a folder's recordings.

        In the folder, `rooms` holds impulse responses, `babble` and `office` stationary noises, and the
        rest events.
        """
        stationary_noises = [
            make(rng, SOUND_LENGTH) for make in (noises.hiss, noises.hiss, noises.hum) for _ in range(variety)
        ]
        stationary_noises += [_babble(crowd, rng) for _ in range(variety if crowd else 0)]
        makers = (noises.gusts, noises.impacts, noises.impacts, noises.tones, noises.melody)
        events = [make(rng, SOUND_LENGTH) for make in makers for _ in range(variety)]
        rooms = [_synthetic_room(rng) for _ in range(variety)]
        if folder is not None and not files_below(Path(folder)):
            raise EigenturnError(f"{folder}: not a folder with audio files")
        for file in files_below(Path(folder)) if folder is not None else []:
            sound = read_samples(file, RATE)
            if not sound.any():
                continue
            if file.parent.name == "rooms":
                rooms.append(sound[max(0, np.abs(sound).argmax() - 16) :][:ROOM_LENGTH])
                continue
            # Recordings are few, so each piece also serves at other speeds.
            for start in range(0, len(sound), SOUND_LENGTH):
                piece = np.resize(sound[max(0, min(start, len(sound) - SOUND_LENGTH)) :], SOUND_LENGTH)
                versions = [piece, *(read_samples(piece, RATE, rate) for rate in (12000, 20000))]
                (stationary_noises if file.parent.name in BED_FOLDERS else events).extend(versions)
        return cls(
            [_unit_power(bed) for bed in stationary_noises], [_unit_power(event) for event in events], rooms
        )

    @classmethod
    def background(cls, folder: str | Path | None, rng: Generator) -> Self:
        """A folder's noises, all as stationary ones, and its rooms; synthetic ones where it has none."""
        own = cls.gather(folder, [], rng, variety=0)
        stationary_noises = [*own.stationary_noises, *own.events] or [
            _unit_power(noises.hiss(rng, SOUND_LENGTH)) for _ in range(8)
        ]
        return cls(stationary_noises, [], own.rooms or [_synthetic_room(rng) for _ in range(8)])


def any_of(choices: Sequence[Floats], rng: Generator) -> Floats:
    return choices[int(rng.integers(len(choices)))]


def looped(sound: Floats, length: int, rng: Generator) -> Floats:
    return np.resize(np.roll(sound, rng.integers(len(sound))), length)


def perturb_rir(room: Floats, rng: Generator) -> Floats:
    """The response from one seat: the room's, with its own early echoes and distance. Unit energy."""
    direct = 56
    response = np.pad(room, (0, ROOM_LENGTH - len(room)))
    response[direct:] *= 10 ** (rng.uniform(-16, 0) / 20) * np.exp(
        -np.arange(ROOM_LENGTH - direct) / RATE * rng.uniform(0, 8)
    )
    response[direct:] = np.roll(response[direct:], rng.integers(80))
    return (response / np.linalg.norm(response)).astype(np.float32)


def random_eq(rng: Generator, strength: float) -> Floats:
    """A smooth random response; at strength 1 it strays by about 3 dB."""
    orders = np.arange(1, 9)[:, None]
    mel = np.log1p(HERTZ / 700) / np.log1p(HERTZ[-1] / 700)
    return np.exp(0.35 * strength * rng.standard_normal(8) @ (np.cos(np.pi * orders * mel) / orders**0.7))


def telephone_band(rng: Generator) -> Floats:
    low, high = rng.uniform(60, 350), rng.uniform(3300, 3900)
    return ((1 + (low / (HERTZ + 1)) ** 8) * (1 + (HERTZ / high) ** 48)) ** -0.5


def filtered(
    samples: Floats, response: Floats, room: Floats | None = None, speed: float = 1
) -> tuple[Floats, float]:
    """Also gives the speed that was applied: the nearest for which the transforms are fast."""
    tail = 512 if room is None else len(room)
    size = scipy.fft.next_fast_len(round((len(samples) + tail * speed) / speed))
    before = size if speed == 1 else scipy.fft.next_fast_len(round(size * speed))
    spectrum = np.zeros(size // 2 + 1, np.complex64)
    shared = min(size, before) // 2 + 1
    spectrum[:shared] = scipy.fft.rfft(samples.astype(np.float32), before)[:shared]
    spectrum *= np.interp(scipy.fft.rfftfreq(size, 1 / RATE), HERTZ, response).astype(np.float32)
    if room is not None:
        spectrum *= scipy.fft.rfft(room, size)
    return scipy.fft.irfft(spectrum, size), before / size


def _babble(crowd: Sequence[Voice], rng: Generator) -> Floats:
    talkers = [
        crowd[i].speech().astype(np.float32) for i in rng.integers(len(crowd), size=rng.integers(5, 16))
    ]
    return np.sum([looped(talker, SOUND_LENGTH, rng) for talker in talkers], axis=0)


def _synthetic_room(rng: Generator) -> Floats:
    decay = np.exp(-6.9 * np.arange(ROOM_LENGTH) / RATE / rng.uniform(0.15, 0.8))
    response = filtered(rng.standard_normal(ROOM_LENGTH), random_eq(rng, 1) / np.hypot(1, HERTZ / 3000))[0]
    response = response[:ROOM_LENGTH] * decay
    response[16] = np.linalg.norm(response) * rng.uniform(0.4, 1.2)
    return response


def _unit_power(sound: Floats) -> Floats:
    return (sound / (sound.std() + TINY)).astype(np.float32)
