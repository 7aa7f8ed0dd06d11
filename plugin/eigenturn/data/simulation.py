"""Conversations made from single-speaker recordings, with exact references."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from eigenturn.data.acoustics import (
    Sounds,
    any_of,
    filtered,
    looped,
    perturb_rir,
    random_eq,
    telephone_band,
)
from eigenturn.data.voices import MIN_PAUSE, RATE, TICK, Voice
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds, Turn


@dataclass(frozen=True)
class Timing:
    """How people take turns. Lengths are log-normal around their medians."""

    turn: Seconds = 3.0
    turn_spread: float = 0.8
    pause: Seconds = 0.5
    no_pause: float = 0.15  # the share of turns that follow at once, or overlap a little
    replies: float = 0.15  # the share of turns that are one word long
    dominance: float = 0.6  # how unevenly people share the time
    guests: float = 0.0  # the share of people who are there for a part of the time only


@dataclass(frozen=True)
class Scene:
    """The conditions of a recording. Levels are in dB below the speech; None leaves a sound out."""

    room: bool = False
    telephone: bool = False
    bed_snr: float | None = 35.0
    event_snr: float | None = None
    level_spread: float = 2.0  # dB between speakers
    colouring: float = 0.0  # how much the speakers' microphones differ
    even_spectra: bool = False  # so that a voice's original microphone does not give it away
    speed_spread: float = 0.0  # between speakers; makes new voices of old ones
    liveliness: float = 0.0  # how much a voice changes from turn to turn


@dataclass(frozen=True)
class Conversation:
    samples: Floats
    turns: tuple[Turn, ...]


def simulate(
    voices: Sequence[Voice], seconds: Seconds, timing: Timing, scene: Scene, sounds: Sounds, rng: Generator
) -> Conversation:
    """Audio at 16 kHz. None of it is used twice, so the talk ends early if the voices run out."""
    room = any_of(sounds.rooms, rng) if scene.room else None
    typical = np.exp(np.mean([np.log(voice.spectrum) for voice in voices], axis=0)) if voices else None
    talkers = [_Talker(voice, scene, room, typical, rng) for voice in voices]
    samples, turns = _take_turns(talkers, round(seconds * RATE), timing, rng)
    _add_noise(samples, scene, sounds, rng)
    if scene.telephone:
        samples = filtered(samples, telephone_band(rng))[0][: len(samples)]
    return Conversation(
        samples * (0.7 / max(np.abs(samples).max(), 1e-9)), _bridged(turns, len(samples) / RATE)
    )


class _Talker:
    """Reads through one voice, from a random phrase on, until it is used up."""

    def __init__(
        self, voice: Voice, scene: Scene, room: Floats | None, typical: Floats | None, rng: Generator
    ) -> None:
        self.voice, self.liveliness = voice, scene.liveliness
        self.phrases = np.roll(voice.phrases, -rng.integers(len(voice.phrases)), axis=0).tolist()
        self.seat = None if room is None else perturb_rir(room, rng)
        self.speed = np.exp(rng.uniform(-1, 1) * scene.speed_spread)
        response = random_eq(rng, scene.colouring)
        if scene.even_spectra and typical is not None:
            response *= np.clip(typical / voice.spectrum, 0.02, 50) ** 0.5
        level = np.sqrt(np.average(response**2, weights=voice.spectrum))
        self.response = response / level * 10 ** (rng.normal(0, scene.level_spread) / 20)

    def say(self, length: int, rng: Generator) -> tuple[Floats, Floats]:
        """About `length` samples, and the (start, stop) of each phrase within them."""
        said = [self.phrases.pop(0)]
        while self.phrases and said[-1][1] < self.phrases[0][0] < said[0][0] + length - 30 * TICK:
            said.append(self.phrases.pop(0))
        first, stop = said[0][0], said[-1][1]
        if stop > first + length + 40 * TICK:
            said[-1][1] = self._quietest_near(first + length)
            self.phrases.insert(0, [said[-1][1], stop])
        take = self.voice.samples[first : said[-1][1]].astype(np.float32)
        take *= np.minimum(
            1, np.minimum(np.arange(len(take)), np.arange(len(take))[::-1]) / 80, dtype=np.float32
        )
        mood = self.liveliness * rng.standard_normal()
        response = self.response * random_eq(rng, 0.4 * self.liveliness) * np.exp(0.3 * mood)
        take, speed = filtered(take, response, self.seat, self.speed * np.exp(0.015 * mood))
        return take, (np.array(said) - first) / speed

    def _quietest_near(self, sample: int) -> int:
        ticks = (
            self.voice.samples[sample - 10 * TICK : sample + 15 * TICK].astype(np.float32).reshape(-1, TICK)
        )
        return sample + (int(ticks.var(1).argmin()) - 10) * TICK


def _take_turns(
    talkers: list[_Talker], length: int, timing: Timing, rng: Generator
) -> tuple[Floats, list[Turn]]:
    samples = np.zeros(length, np.float32)
    turns: list[Turn] = []
    shares = np.sort(np.exp(rng.normal(0, timing.dominance, len(talkers))))
    shares = shares[np.argsort(np.argsort([talker.voice.speech_seconds for talker in talkers]))]
    visits, stays = np.zeros(len(talkers)), np.full(len(talkers), np.inf)
    if timing.guests and talkers:
        visits = (rng.permutation(len(talkers)) + 0.5) / len(talkers)
        stays[rng.random(len(talkers)) < timing.guests] = 2 / len(talkers)
    unheard = set(range(len(talkers)))
    now, last = round(rng.exponential(timing.pause) * RATE) % max(length // 2, 1), None
    while now < length - RATE // 2 and talkers:
        able = [i for i, talker in enumerate(talkers) if talker.phrases and (i != last or len(talkers) == 1)]
        if not able:
            return samples[: now + RATE // 2], turns
        able = [i for i in able if abs(now / length - visits[i]) < stays[i] / 2] or able
        # Everybody must get a word in before the time is up.
        if unheard and length - now < 2.5 * len(unheard) * timing.turn * RATE:
            able = sorted(unheard)
        last = int(rng.choice(able, p=shares[able] / shares[able].sum()))
        seconds = (
            timing.turn * np.exp(rng.normal(0, timing.turn_spread)) * (shares[last] / shares.mean()) ** 0.6
        )
        if last not in unheard and rng.random() < timing.replies:
            seconds = rng.uniform(0.3, 0.8)
        unheard.discard(last)
        wanted = min(seconds * RATE, (length - now) / (1 + len(unheard)))
        take, phrases = talkers[last].say(round(max(wanted, 0.3 * RATE)), rng)
        samples[now : now + len(take)] += take[: length - now]
        turns += [
            Turn(start, end, talkers[last].voice.name) for start, end in ((now + phrases) / RATE).tolist()
        ]
        gap = (
            rng.uniform(-0.3, 0.1)
            if rng.random() < timing.no_pause
            else timing.pause * np.exp(rng.normal(0, 0.7))
        )
        now += round(max(phrases[-1, 1] + gap * RATE, phrases[-1, 1] / 2))
    return samples, turns


def _add_noise(samples: Floats, scene: Scene, sounds: Sounds, rng: Generator) -> None:
    def pick(choices: Sequence[Floats], snr: float) -> Floats:
        sound = any_of(choices, rng)
        sound = filtered(sound, random_eq(rng, rng.uniform(0, 1.5)))[0][: len(sound)]
        return sound * float(10 ** (-snr / 20) / (sound.std() + 1e-9))

    if scene.bed_snr is not None:
        samples += looped(pick(sounds.stationary_noises, scene.bed_snr), len(samples), rng)
    if scene.event_snr is not None:
        sound, start = pick(sounds.events, scene.event_snr), round(rng.uniform(-5, 8) * RATE)
        while start < len(samples):
            stop = start + round((0.5 + rng.exponential(10)) * RATE)
            stretch = samples[max(start, 0) : max(stop, 0)]
            stretch += looped(sound, len(stretch), rng)
            start = stop + round(rng.exponential(6) * RATE)


def _bridged(turns: list[Turn], duration: Seconds) -> tuple[Turn, ...]:
    """One person's short pauses count as speech."""
    joined: list[Turn] = []
    for turn in turns:
        start, end = round(turn.start, 3), round(min(turn.end, duration), 3)
        if joined and joined[-1].speaker == turn.speaker and start - joined[-1].end < MIN_PAUSE * TICK / RATE:
            start = joined.pop().start
        if start < end:
            joined.append(Turn(start, end, turn.speaker))
    return tuple(joined)
