#!/usr/bin/env python3
"""Make the synthetic speech on which the hybrid preset measures an embedding's scale.

It needs what make_demo.py does. Played at other speeds, three Piper voices make ten.
"""

import numpy as np
from make_demo import RATE, SCRIPT, VOICES, load_voice, speak, write_opus

from eigenturn.audio import read_samples
from eigenturn.data.pitch import shift_formants
from eigenturn.neural.network import LEVEL
from eigenturn.neural.scale import CLIP_SAMPLES, REFERENCE
from eigenturn.numeric.arrays import Floats

SOURCES = VOICES | {"cori": "en/en_GB/cori/high/en_GB-cori-high"}  # also from public-domain recordings
LOW = [("john", 0.82), ("john", 1), ("john", 1.22), ("ljspeech", 0.75), ("cori", 0.76)]
HIGH = [("ljspeech", 0.92), ("ljspeech", 1.13), ("cori", 0.92), ("cori", 1.13), ("john", 1.45)]
PITCHES = (0.97, 1.03)  # of a voice's two clips, since people vary more than a synthesiser does


def main() -> None:
    voices = {name: load_voice(stem) for name, stem in SOURCES.items()}
    clips: list[Floats] = []
    for name, speed in LOW + HIGH:
        for pitch in PITCHES:
            spoken = speak(voices[name], SCRIPT[len(clips) % len(SCRIPT)][1])
            spoken = read_samples(shift_formants(spoken, 1 / pitch), RATE, round(RATE * speed * pitch))
            clip = spoken[:CLIP_SAMPLES]
            clips.append(LEVEL * clip / clip.std())
    write_opus(REFERENCE, np.concatenate(clips), bit_rate=32000)


if __name__ == "__main__":
    main()
