#!/usr/bin/env python3
"""Write two test sets from the voices that a training run held out: conversations, and two-hour panels.

python recipes/benchmark/held_out_sets.py RESULTS/save SETS --noise NOISE

The conversations have every nuisance that the simulator knows. In a panel, all the long voices speak in one
room, most of them for a few minutes only. No audio is repeated within a recording.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenturn.audio.wav import encode_wav
from eigenturn.data.acoustics import Sounds
from eigenturn.data.corpus import hold_out, load_voices
from eigenturn.data.scenes import random_conversation
from eigenturn.data.simulation import Conversation, Timing, simulate
from eigenturn.data.talkers import Scene
from eigenturn.data.voices import LONG_SITTING, RATE
from eigenturn.formats import rttm
from eigenturn.formats.files import write_atomically

SEED = 100  # not one that training uses
PANEL_SECONDS = 7200
PANEL_TIMING = Timing(turn=8, dominance=0.3, guests=0.85, interjections=0.05)
PANEL_SCENE = Scene(room=True, noise_snr=25, even_spectra=True, liveliness=0.5, pitch_spread=0.02)


def write(conversation: Conversation, stem: Path) -> None:
    write_atomically(stem.with_suffix(".wav"), encode_wav(conversation.samples, RATE))
    write_atomically(stem.with_suffix(".rttm"), rttm.render(stem.name, conversation.turns).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("save_folder", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--noise", type=Path)
    parser.add_argument("--held-out-long-voices", type=int, default=34, help="as in the training run")
    parser.add_argument("--conversations", type=int, default=300)
    parser.add_argument("--panels", type=int, default=3)
    options = parser.parse_args()

    others, voices = hold_out(load_voices(options.save_folder), options.held_out_long_voices)
    sounds = Sounds.gather(options.noise, others, np.random.default_rng(SEED), variety=10)
    steady = [voice.one_sitting() for voice in voices]
    for index in range(options.conversations):
        rng = np.random.default_rng([SEED, 0, index])
        conversation = random_conversation(steady if index % 4 else voices, sounds, rng)
        write(conversation, options.output / "held_out" / f"conversation{index:03d}")
    panellists = [voice for voice in steady if voice.speech_seconds > LONG_SITTING]
    for index in range(options.panels):
        rng = np.random.default_rng([SEED, 1, index])
        scene = replace(PANEL_SCENE, room=index % 3 != 2)  # some have a close microphone each
        panel = simulate(panellists, PANEL_SECONDS, PANEL_TIMING, scene, sounds, rng)
        write(panel, options.output / "panels" / f"panel{index}")


if __name__ == "__main__":
    main()
