"""What happens to speech on its way to a recording: rooms, microphones, lines and noise."""

from collections.abc import Callable, Collection, Iterator, Sequence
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


@dataclass(frozen=True)
class Sounds:
    """Noises at unit power, and room impulse responses. `events` come and go, and include the `music`."""

    stationary_noises: Sequence[Floats]
    events: Sequence[Floats]
    rooms: Sequence[Floats]
    music: Sequence[Floats] = ()

    @classmethod
    def gather(
        cls,
        folder: str | Path | None,
        crowd: Sequence[Voice],
        rng: Generator,
        variety: int,
        leave_out: Collection[str] = (),
    ) -> Self:
        """`variety` synthetic sounds of each kind, babble made of `crowd`, and a folder's recordings.

        In the folder, `rooms` holds impulse responses, `babble` and `office` stationary noises, `music`
        music, and the rest events. `leave_out` names files there, without their endings.
        """

        def made(*makers: Callable[[Generator, int], Floats]) -> list[Floats]:
            return [_unit_power(make(rng, SOUND_LENGTH)) for make in makers for _ in range(variety)]

        stationary = made(noises.hiss, noises.hiss, noises.hum, noises.office)
        events = made(noises.gusts, noises.impacts, noises.impacts, noises.tones)
        music = made(noises.melody)
        rooms = [_synthetic_room(rng) for _ in range(variety)]
        if crowd:
            stationary += [babble(crowd, (5, 24), rooms, rng) for _ in range(2 * variety)]
        for kind, sound in _recordings(folder, leave_out):
            if kind == "rooms":
                rooms.append(sound[max(0, np.abs(sound).argmax() - 16) :][:ROOM_LENGTH])
            else:
                {"babble": stationary, "office": stationary, "music": music}.get(kind, events).extend(
                    _excerpts(sound)
                )
        return cls(stationary, events + music, rooms, music)

    @classmethod
    def background(cls, folder: str | Path | None, rng: Generator) -> Self:
        """A folder's noises, all as stationary ones, and its rooms; synthetic ones where it has none."""
        own = cls.gather(folder, [], rng, variety=0)
        stationary = [*own.stationary_noises, *own.events] or [
            _unit_power(noises.hiss(rng, SOUND_LENGTH)) for _ in range(8)
        ]
        return cls(stationary, [], own.rooms or [_synthetic_room(rng) for _ in range(8)])


def _recordings(folder: str | Path | None, leave_out: Collection[str]) -> Iterator[tuple[str, Floats]]:
    """Each file's samples, after the name of the folder that it is in."""
    if folder is None:
        return
    if not (files := files_below(Path(folder))):
        raise EigenturnError(f"{folder}: not a folder with audio files")
    for file in files:
        if file.stem not in leave_out and (sound := read_samples(file, RATE)).any():
            yield file.parent.name, sound


def _excerpts(sound: Floats) -> Iterator[Floats]:
    """Recordings are few, so each excerpt also serves at other speeds."""
    for start in range(0, len(sound), SOUND_LENGTH):
        excerpt = np.resize(sound[max(0, min(start, len(sound) - SOUND_LENGTH)) :], SOUND_LENGTH)
        for rate in (RATE, 12000, 20000):
            yield _unit_power(read_samples(excerpt, RATE, rate))


def any_of(choices: Sequence[Floats], rng: Generator) -> Floats:
    return choices[int(rng.integers(len(choices)))]


def looped(sound: Floats, length: int, rng: Generator) -> Floats:
    start = int(rng.integers(len(sound)))
    return np.concatenate(
        [sound[start : start + length], np.resize(sound, max(start + length - len(sound), 0))]
    )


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


def radio_band(rng: Generator) -> Floats:
    """Of a two-way radio, an intercom or a megaphone."""
    low, high = rng.uniform(300, 600), rng.uniform(2200, 3200)
    return ((1 + (low / (HERTZ + 1)) ** 8) * (1 + (HERTZ / high) ** 16)) ** -0.5


def overdriven(samples: Floats, decibels: float, rng: Generator) -> Floats:
    """Clipped, softly or hard, at that far below the peaks."""
    ceiling = np.percentile(np.abs(samples[::7]), 99.9) * 10 ** (-decibels / 20) + TINY
    scaled = samples / np.float32(ceiling)
    return np.tanh(scaled) if rng.random() < 0.5 else scaled.clip(-1, 1)


def filtered(
    samples: Floats, response: Floats, room: Floats | None = None, speed: float = 1
) -> tuple[Floats, float]:
    """Also gives the speed that was applied: the nearest for which the transforms are fast."""
    tail = 512 if room is None else len(room)
    size = scipy.fft.next_fast_len(round((len(samples) + tail * speed) / speed), real=True)
    before = size if speed == 1 else scipy.fft.next_fast_len(round(size * speed))
    spectrum = np.zeros(size // 2 + 1, np.complex64)
    shared = min(size, before) // 2 + 1
    spectrum[:shared] = scipy.fft.rfft(samples.astype(np.float32), before)[:shared]
    spectrum *= np.interp(scipy.fft.rfftfreq(size, 1 / RATE), HERTZ, response).astype(np.float32)
    if room is not None:
        spectrum *= scipy.fft.rfft(room, size)
    return scipy.fft.irfft(spectrum, size), before / size


def babble(
    crowd: Sequence[Voice], talkers: tuple[int, int], rooms: Sequence[Floats], rng: Generator
) -> Floats:
    """A number of talkers within that range, at several distances, half of the time in a room. Unit power."""
    mix = np.zeros(SOUND_LENGTH, np.float32)
    for talker in rng.integers(len(crowd), size=rng.integers(*talkers)):
        mix += looped(crowd[talker].speech(), SOUND_LENGTH, rng) * np.float32(np.exp(rng.normal(0, 0.25)))
    room = any_of(rooms, rng) if rng.random() < 0.5 else None
    return _unit_power(filtered(mix, random_eq(rng, 1), room)[0][:SOUND_LENGTH])


def _synthetic_room(rng: Generator) -> Floats:
    decay = np.exp(-6.9 * np.arange(ROOM_LENGTH) / RATE / rng.uniform(0.15, 0.8))
    response = filtered(rng.standard_normal(ROOM_LENGTH), random_eq(rng, 1) / np.hypot(1, HERTZ / 3000))[0]
    response = response[:ROOM_LENGTH] * decay
    response[16] = np.linalg.norm(response) * rng.uniform(0.4, 1.2)
    return response


def _unit_power(sound: Floats) -> Floats:
    return (sound / (sound.std() + TINY)).astype(np.float32)
