#!/usr/bin/env python3
"""Write conversations of a training run's voices, to stand for an archive that has no labels.

python recipes/benchmark/raw_conversations.py SAVE_FOLDER ARCHIVE [--references FOLDER]

Each has two to six people, most often of similar pitch. The longer voices turn up in several.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenturn.audio.wav import encode_wav
from eigenturn.data.acoustics import Sounds
from eigenturn.data.corpus import load_voices
from eigenturn.data.noises import log_uniform
from eigenturn.data.scenes import cast, random_timing
from eigenturn.data.simulation import simulate
from eigenturn.data.talkers import Scene
from eigenturn.data.voices import RATE
from eigenturn.formats import rttm
from eigenturn.formats.files import write_atomically

SEED = 200  # not one that training uses
SCENE = Scene(noise_snr=30, even_spectra=True, liveliness=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("save_folder", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--references", type=Path, help="where to write them, if anywhere")
    parser.add_argument("--conversations", type=int, default=180)
    options = parser.parse_args()

    voices = [voice.one_sitting() for voice in load_voices(options.save_folder)]
    voices = [voice for voice in voices if voice.speech_seconds > 10]
    sounds = Sounds.gather(None, [], np.random.default_rng(SEED), variety=20)
    for index in range(options.conversations):
        rng, name = np.random.default_rng([SEED, index]), f"conversation{index:03d}"
        count = int(rng.integers(2, 7))
        seconds = count * log_uniform(rng, 15, 45)
        timing = replace(random_timing(rng), turn=log_uniform(rng, 2, 7))
        scene = replace(SCENE, room=rng.random() < 0.7)
        talk = simulate(cast(voices, count, seconds, rng), seconds, timing, scene, sounds, rng)
        write_atomically(options.archive / f"{name}.wav", encode_wav(talk.samples, RATE))
        if options.references:
            write_atomically(options.references / f"{name}.rttm", rttm.render(name, talk.turns).encode())


if __name__ == "__main__":
    main()
