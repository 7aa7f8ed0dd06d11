#!/usr/bin/env python3
"""Make the synthetic demo conversation and its reference. Needs `pip install piper-tts huggingface-hub`.

Both Piper voices were trained on public-domain LibriVox recordings.
"""

from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from eigenturn.audio import read_samples
from eigenturn.formats import rttm
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Turn

RATE = 16000
PAUSE = 0.45
MIN_PAUSE = 0.3  # shorter pauses count as speech
VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "john": "en/en_US/john/medium/en_US-john-medium",
}
SCRIPT = [
    ("ljspeech", "Good morning, you have reached the town library. How can I help you today?"),
    ("john", "Hello, I borrowed a book about sailing last month, and I think it is overdue."),
    ("ljspeech", "Let me have a look. It was due on Tuesday, but nobody else is waiting for it."),
    ("john", "That is a relief. Could I keep it for two more weeks?"),
    ("ljspeech", "Of course, I have renewed it until the end of the month."),
    ("john", "Thank you very much. I will bring it back as soon as I reach the last chapter."),
    ("ljspeech", "You are welcome, and enjoy the rest of the book."),
]


def load_voice(stem: str) -> PiperVoice:
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", stem + end) for end in (".onnx", ".onnx.json"))
    )


def speak(voice: PiperVoice, line: str) -> Floats:
    spoken = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(line)])
    return read_samples(spoken, RATE, voice.config.sample_rate)


def write_opus(path: Path, samples: Floats, bit_rate: int) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libopus", rate=RATE, layout="mono", bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main() -> None:
    voices = {name: load_voice(stem) for name, stem in VOICES.items()}
    pause = np.zeros(round(PAUSE * RATE), np.float32)
    samples, turns = pause, []
    for name, line in SCRIPT:
        spoken = speak(voices[name], line)
        audible = np.flatnonzero(np.abs(spoken) > 0.02)
        times = (len(samples) + audible - audible[0]) / RATE
        phrases = np.split(times, np.flatnonzero(np.diff(times) > MIN_PAUSE) + 1)
        turns += [Turn(phrase[0], phrase[-1], name) for phrase in phrases]
        samples = np.concatenate([samples, spoken[audible[0] : audible[-1]] / 2, pause])

    clip = Path(__file__).with_name("synthetic_conversation.opus")
    clip.with_suffix(".rttm").write_text(rttm.render(clip.stem, turns))
    write_opus(clip, samples, bit_rate=24000)


if __name__ == "__main__":
    main()
