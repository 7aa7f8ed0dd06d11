"""A voice as it sounds in a simulated scene."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from eigenturn.data.acoustics import HERTZ, Sounds, any_of, filtered, looped, perturb_rir, random_eq
from eigenturn.data.pitch import shift_formants
from eigenturn.data.voices import RATE, TICK, Voice
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds

MOOD_MEMORY = 0.6  # the correlation between one utterance's excitement and the next one's
AUDIBLE_SHIFT = 0.03  # in log pitch; less is left to a change of speed alone
PLACE_PITCH = 0.05  # the deviation of one's log pitch from one day to another
FADE = 80  # samples


@dataclass(frozen=True)
class Scene:
    """The conditions of a recording. Levels are in dB below the speech; None leaves a sound out."""

    room: bool = False
    telephone: bool = False
    noise_snr: float | None = 35.0
    event_snr: float | None = None
    music_snr: float | None = None  # music lies under a part of the recording
    level_spread: float = 2.0  # dB between speakers
    eq_spread: float = 0.0  # how much the speakers' microphones differ
    even_spectra: bool = False  # so that a voice's original microphone does not give it away
    speed_spread: float = 0.0  # between speakers; makes new voices of old ones
    liveliness: float = 0.0  # how much a voice's level and timbre change from one utterance to the next
    pitch_spread: float = 0.0  # likewise, of its log pitch
    pitch: float = 0.0  # log ratio, for everybody: above 0, voices are raised
    moves: float = 0.0  # as in an edited programme: the chance that one's next turn is from another place
    band_change: bool = False  # a part of the recording has the telephone band only
    radio: bool = False
    relays: int = 0  # further radio links, each of which narrows the band again
    overdrive: float | None = None  # dB


@dataclass(frozen=True)
class Utterance:
    """`phrases` is (n_phrases, 2), in samples. `pause` is the one that came next in the source."""

    samples: Floats
    phrases: Floats
    pause: Seconds


@dataclass(frozen=True)
class _Place:
    """Where someone is recorded, and on what day."""

    rir: Floats | None
    response: Floats
    noise: Floats | None = None
    pitch: float = 0.0


def effort_tilt(hertz: Floats, log_pitch: Floats | float) -> Floats:
    """Amplitude gains: a raised voice has more of its power above 500 Hz, and a lowered one less."""
    return np.exp(1.5 * log_pitch * np.log((500 + np.minimum(hertz, 3000)) / 1000))


class Talker:
    """Reads through one voice, from a random phrase on, until it is used up.

    `typical` is the long-term spectrum to which the scene may even out the voice's own.
    """

    def __init__(
        self, voice: Voice, scene: Scene, room: Floats | None, typical: Floats, rng: Generator
    ) -> None:
        self.voice, self._scene = voice, scene
        self.phrases = np.roll(voice.phrases, -rng.integers(len(voice.phrases)), axis=0).tolist()
        self._speed = np.exp(rng.uniform(-1, 1) * scene.speed_spread)
        self._mood = rng.standard_normal()
        self._evening = np.clip(typical / voice.spectrum, 0.02, 50) ** 0.5 if scene.even_spectra else 1
        self._place = self._seat(room, scene.eq_spread, rng)
        self._other_places: list[_Place] = []

    def take_floor(self, sounds: Sounds, rng: Generator) -> None:
        """In an edited programme, nobody shares a place, and people turn up in several."""
        if not self._scene.moves or (self._other_places and rng.random() > self._scene.moves):
            return
        known = int(rng.integers(len(self._other_places) + 2))
        if known >= len(self._other_places):
            room = any_of(sounds.rooms, rng) if rng.random() < 0.5 else None
            noise = any_of(sounds.stationary_noises, rng) * 10 ** (-rng.uniform(12, 45) / 20)
            place = self._seat(room, rng.uniform(0.3, 1.5), rng)
            known = len(self._other_places)
            self._other_places.append(replace(place, noise=noise, pitch=rng.normal(0, PLACE_PITCH)))
        self._place = self._other_places[known]

    def say(self, seconds: Seconds, rng: Generator) -> Utterance:
        """For about that long."""
        phrases = self._next_phrases(round(seconds * RATE))
        first, stop = phrases[0][0], phrases[-1][1]
        take = self.voice.samples[first:stop].astype(np.float32)
        ramp = np.arange(len(take), dtype=np.float32) / FADE
        take *= np.minimum(1, np.minimum(ramp, ramp[::-1]))

        scene, place = self._scene, self._place
        self._mood = MOOD_MEMORY * self._mood + np.sqrt(1 - MOOD_MEMORY**2) * rng.standard_normal()
        pitch = scene.pitch + place.pitch + scene.pitch_spread * self._mood
        if abs(pitch) > AUDIBLE_SHIFT:
            take = shift_formants(take, np.exp(-0.8 * pitch))  # formants do rise a little with effort
        level = np.exp(0.3 * scene.liveliness * self._mood)
        timbre = random_eq(rng, 0.4 * scene.liveliness) * effort_tilt(HERTZ, pitch)
        take, speed = filtered(take, place.response * timbre * level, place.rir, self._speed * np.exp(pitch))
        if place.noise is not None:
            take += looped(place.noise, len(take), rng)
        pause = (self.phrases[0][0] - stop) / RATE if self.phrases else 0
        return Utterance(take, (np.array(phrases) - first) / speed, pause if 0 <= pause < 1.5 else 0.5)

    def _seat(self, room: Floats | None, eq_spread: float, rng: Generator) -> _Place:
        response = random_eq(rng, eq_spread) * self._evening
        level = np.sqrt(np.average(response**2, weights=self.voice.spectrum))
        gain = 10 ** (rng.normal(0, self._scene.level_spread) / 20) / level
        return _Place(None if room is None else perturb_rir(room, rng), response * gain)

    def _next_phrases(self, length: int) -> list[list[int]]:
        said = [self.phrases.pop(0)]
        end = said[0][0] + length
        while self.phrases and said[-1][1] < self.phrases[0][0] < end - 30 * TICK:
            said.append(self.phrases.pop(0))
        if (stop := said[-1][1]) > end + 40 * TICK:
            said[-1][1] = self._quietest_near(end)
            self.phrases.insert(0, [said[-1][1], stop])
        return said

    def _quietest_near(self, sample: int) -> int:
        nearby = self.voice.samples[sample - 10 * TICK : sample + 15 * TICK].astype(np.float32)
        return sample + (int(nearby.reshape(-1, TICK).var(1).argmin()) - 10) * TICK
