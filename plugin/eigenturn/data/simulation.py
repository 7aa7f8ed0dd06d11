"""Conversations made from single-speaker recordings, with exact references."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from eigenturn.data.acoustics import (
    Sounds,
    any_of,
    filtered,
    looped,
    overdriven,
    radio_band,
    random_eq,
    telephone_band,
)
from eigenturn.data.talkers import Scene, Talker, Utterance
from eigenturn.data.voices import MIN_PAUSE, RATE, TICK, Voice
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds, Turn

SHORTEST_TURN = 0.3  # seconds
INTERRUPTION = 1.2  # seconds, on average
LONGEST_UTTERANCE = (4, 10)  # seconds; within a longer turn the voice changes too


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
    interjections: float = 0.0  # the share of utterances that somebody else talks over
    interruptions: float = 0.0  # the share of turns that start well before the last one ends


@dataclass(frozen=True)
class Conversation:
    samples: Floats
    turns: tuple[Turn, ...]


def simulate(
    voices: Sequence[Voice], seconds: Seconds, timing: Timing, scene: Scene, sounds: Sounds, rng: Generator
) -> Conversation:
    """Audio at 16 kHz. None of it is used twice, so the talk ends early if the voices run out."""
    floor = _Floor(np.zeros(round(seconds * RATE), np.float32))
    if voices:
        room = any_of(sounds.rooms, rng) if scene.room else None
        typical = np.exp(np.mean([np.log(voice.spectrum) for voice in voices], axis=0))
        _take_turns(
            [Talker(voice, scene, room, typical, rng) for voice in voices], floor, timing, sounds, rng
        )
    _add_noise(floor.samples, scene, sounds, rng)
    samples = _transmitted(floor.samples, scene, rng)
    return Conversation(
        samples * (0.7 / max(np.abs(samples).max(), 1e-9)), _bridged(floor.turns, len(samples) / RATE)
    )


@dataclass
class _Floor:
    """The talk so far."""

    samples: Floats
    turns: list[Turn] = field(default_factory=list)

    def add(self, start: Seconds, talker: Talker, utterance: Utterance) -> Seconds:
        """Returns the utterance's length."""
        stretch = self.samples[round(start * RATE) :][: len(utterance.samples)]
        stretch += utterance.samples[: len(stretch)]
        times = (start + utterance.phrases / RATE).tolist()
        self.turns += [Turn(begin, end, talker.voice.name) for begin, end in times]
        return times[-1][1] - start

    def last_word(self, talker: Talker) -> Seconds:
        return max((turn.end for turn in self.turns if turn.speaker == talker.voice.name), default=0)


def _take_turns(talkers: list[Talker], floor: _Floor, timing: Timing, sounds: Sounds, rng: Generator) -> None:
    count, duration = len(talkers), len(floor.samples) / RATE
    # The longest voices talk most, so that they are the last to run out.
    shares = np.sort(np.exp(rng.normal(0, timing.dominance, count)))
    shares = shares[np.argsort(np.argsort([talker.voice.speech_seconds for talker in talkers]))]
    visits = duration * (rng.permutation(count) + 0.5) / count
    stays = np.where(rng.random(count) < timing.guests, 2 * duration / count, np.inf)
    silent = set(range(count))
    now, last = rng.exponential(timing.pause) % (duration / 2), None
    while now < duration - 0.5:
        able = [i for i, talker in enumerate(talkers) if talker.phrases and (i != last or count == 1)]
        if not able:
            floor.samples = floor.samples[: round((now + 0.5) * RATE)]
            return
        able = [i for i in able if abs(now - visits[i]) < stays[i] / 2] or able
        # Everybody must get a word in before the time is up.
        if duration - now < 2.5 * len(silent) * timing.turn:
            able = [i for i in sorted(silent) if talkers[i].phrases] or able
        last = int(rng.choice(able, p=shares[able] / shares[able].sum()))
        seconds = (
            timing.turn * np.exp(rng.normal(0, timing.turn_spread)) * (shares[last] / shares.mean()) ** 0.6
        )
        if last not in silent and rng.random() < timing.replies:
            seconds = rng.uniform(SHORTEST_TURN, 0.8)
        silent.discard(last)
        talkers[last].take_floor(sounds, rng)
        others = [talkers[i] for i in able if i != last]
        seconds = max(min(seconds, (duration - now) / (1 + len(silent))), SHORTEST_TURN)
        listeners = others or [talker for talker in talkers if talker is not talkers[last]]
        if timing.interruptions and rng.random() < timing.interruptions:
            early = timing.pause + min(rng.exponential(INTERRUPTION), seconds / 2)
            now = max(now - early, min(now, floor.last_word(talkers[last])))
        length = _speak(talkers[last], listeners, now, seconds, floor, timing, rng)
        now += max(length + _gap(timing, rng), length / 2)


def _speak(
    talker: Talker,
    listeners: Sequence[Talker],
    start: Seconds,
    seconds: Seconds,
    floor: _Floor,
    timing: Timing,
    rng: Generator,
) -> Seconds:
    """One turn. Returns its length."""
    done = 0.0
    while True:
        utterance = talker.say(min(seconds - done, rng.uniform(*LONGEST_UTTERANCE)), rng)
        length = floor.add(start + done, talker, utterance)
        if listeners and length > 1 and rng.random() < timing.interjections:
            other = listeners[int(rng.integers(len(listeners)))]
            overlap = min(SHORTEST_TURN + rng.exponential(0.7), length)
            if other.phrases:
                floor.add(start + done + rng.uniform(0, length - overlap), other, other.say(overlap, rng))
        done += length
        if not talker.phrases or done + utterance.pause > seconds - 1:
            return done
        done += utterance.pause


def _gap(timing: Timing, rng: Generator) -> Seconds:
    if rng.random() < timing.no_pause:
        return rng.uniform(-0.3, 0.1)
    return timing.pause * np.exp(rng.normal(0, 0.7))


def _add_noise(samples: Floats, scene: Scene, sounds: Sounds, rng: Generator) -> None:
    def pick(choices: Sequence[Floats], snr: float) -> Floats:
        sound = any_of(choices, rng)
        sound = filtered(sound, random_eq(rng, rng.uniform(0, 1.5)))[0][: len(sound)]
        return sound * float(10 ** (-snr / 20) / (sound.std() + 1e-9))

    if scene.noise_snr is not None:
        samples += looped(pick(sounds.stationary_noises, scene.noise_snr), len(samples), rng)
    if scene.music_snr is not None:
        stretch = _some_part(samples, rng)
        stretch += looped(pick(sounds.music, scene.music_snr), len(stretch), rng)
    if scene.event_snr is not None:
        sound, start = pick(sounds.events, scene.event_snr), round(rng.uniform(-5, 8) * RATE)
        while start < len(samples):
            stop = start + round((0.5 + rng.exponential(10)) * RATE)
            stretch = samples[max(start, 0) : max(stop, 0)]
            stretch += looped(sound, len(stretch), rng)
            start = stop + round(rng.exponential(6) * RATE)


def _transmitted(samples: Floats, scene: Scene, rng: Generator) -> Floats:
    def limit(stretch: Floats, band: Floats) -> None:
        stretch[:] = filtered(stretch, band)[0][: len(stretch)]

    if scene.radio:
        limit(samples, radio_band(rng))
    if scene.overdrive is not None:
        samples = overdriven(samples, scene.overdrive, rng)
    if scene.telephone:
        limit(samples, radio_band(rng) if scene.radio and rng.random() < 0.5 else telephone_band(rng))
    for _ in range(scene.relays):
        limit(samples, radio_band(rng))
    if scene.band_change:
        limit(_some_part(samples, rng), telephone_band(rng))
    return samples


def _some_part(samples: Floats, rng: Generator) -> Floats:
    """A view of the start, the end or the middle."""
    share = rng.uniform(0.2, 0.7)
    start = np.clip(rng.uniform(-0.5, 1.5), 0, 1) * (1 - share)
    return samples[round(start * len(samples)) : round((start + share) * len(samples))]


def _bridged(turns: list[Turn], duration: Seconds) -> tuple[Turn, ...]:
    """One person's short pauses count as speech."""
    joined: list[Turn] = []
    for turn in sorted(turns, key=lambda turn: (turn.speaker, turn.start)):
        start, end = round(turn.start, 3), round(min(turn.end, duration), 3)
        if start >= end:
            continue
        if joined and joined[-1].speaker == turn.speaker and start - joined[-1].end < MIN_PAUSE * TICK / RATE:
            before = joined.pop()
            start, end = before.start, max(before.end, end)
        joined.append(Turn(start, end, turn.speaker))
    return tuple(sorted(joined))
