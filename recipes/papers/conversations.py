"""Spingarn's material, from the user's recordings: turns without overlap, in a chosen order, and noises."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from eigenturn.audio import read_samples
from eigenturn.audio.media import files_below
from eigenturn.data import noises
from eigenturn.data.acoustics import looped
from eigenturn.data.datasets import Item
from eigenturn.data.simulation import Conversation
from eigenturn.data.speakers import alone
from eigenturn.data.voices import RATE
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Turn

COUNTS = range(2, 7)
SHORTEST, LONGEST = 1.0, 5.0  # seconds of a turn
PAUSES = (0.35, 0.9)
LONGEST_TALK = 300  # turns
TRANSIENTS = ("knock", "keyboard", "clock")


@dataclass(frozen=True)
class Cast:
    """Some of one recording's speakers, each with their turns' samples."""

    turns: Sequence[Sequence[Floats]]
    seed: int

    def talk(self, fixed_order: bool = False) -> Conversation:
        """Everyone takes as many turns as the quietest has: round by round in one order, or at random."""
        rng, rounds = (
            np.random.default_rng(self.seed),
            min(*map(len, self.turns), LONGEST_TALK // len(self.turns)),
        )
        order = [(speaker, index) for index in range(rounds) for speaker in range(len(self.turns))]
        parts, turns, now = [], [], 0
        for speaker, index in order if fixed_order else rng.permutation(order):
            said, pause = self.turns[speaker][index], round(rng.uniform(*PAUSES) * RATE)
            parts += [np.zeros(pause, np.float32), said]
            turns.append(Turn((now + pause) / RATE, (now + pause + len(said)) / RATE, str(speaker)))
            now += pause + len(said)
        level = np.concatenate(parts[1::2]).std() + 1e-9
        return Conversation(np.concatenate([*parts, parts[0]]) / level, tuple(turns))


def cut_conversations(items: Sequence[Item], per_count: int, seed: int) -> list[Cast]:
    rng, casts = np.random.default_rng(seed), []
    for item in items:
        samples, speakers = read_samples(item.path, RATE), []
        for regions in alone(item.reference or []).values():
            stretches = [samples[round(start * RATE) : round(end * RATE)] for start, end in regions]
            long = (stretch for stretch in stretches if len(stretch) >= SHORTEST * RATE)
            if turns := [
                turn for x in long for turn in np.array_split(x, int(np.ceil(len(x) / RATE / LONGEST)))
            ]:
                speakers.append(turns)
        for count in COUNTS:
            choices = list(combinations(range(min(len(speakers), 12)), count))
            for index in rng.permutation(len(choices))[:per_count]:
                casts.append(Cast([speakers[i] for i in choices[index]], int(rng.integers(2**31))))
    return casts


class Noises:
    """Adds noise to conversations, whose speech has unit power. Levels are in dB below that."""

    def __init__(self, folder: str | None, casts: Sequence[Cast], seed: int) -> None:
        rng, length = np.random.default_rng(seed), 20 * RATE
        crowd = [cast.talk().samples[::-1] for cast in casts]  # backwards, so that it holds nobody's turn
        ticks = np.tile(np.pad(noises.knocks(rng, RATE)[: RATE // 10], (0, RATE * 4 // 10)), 40)
        synthetic = {
            "babble": sum(looped(crowd[i], length, rng) for i in rng.integers(len(crowd), size=12)),
            "knock": noises.knocks(rng, length),
            "keyboard": noises.impacts(rng, length),
            "clock": ticks,
        }
        self._sounds = {}
        for kind, sound in synthetic.items():
            recorded = (
                [read_samples(file, RATE) for file in files_below(Path(folder) / kind)] if folder else []
            )
            self._sounds[kind] = recorded or [np.asarray(sound)]

    def added(self, talk: Conversation, seed: int, **snrs: float) -> Conversation:
        """The keywords are `white`, `babble` and the `TRANSIENTS`."""
        rng, samples = np.random.default_rng(seed), talk.samples.astype(np.float32)
        for kind, snr in snrs.items():
            if kind == "white":
                noise: Floats = rng.standard_normal(len(samples))
            else:
                noise = looped(self._sounds[kind][rng.integers(len(self._sounds[kind]))], len(samples), rng)
            samples += noise * (10 ** (-snr / 20) / (noise.std() + 1e-9))
        return Conversation(samples, talk.turns)
