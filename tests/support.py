import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from eigenturn import Turn
from eigenturn.audio import open_audio
from eigenturn.cli import app
from eigenturn.evaluation.scoring import score
from eigenturn.presets import load_diarizer, preset_names

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "recipes/demo/synthetic_conversation.opus"
RELEASED = ROOT / "tests/released/0.1.0"
SMALL_MODEL = RELEASED / "model.safetensors"  # never retrained, so its numbers can be relied on
NO_DOWNLOAD = 3  # the exit status of peer_models.py
PRESETS = [name for name in preset_names() if name != "hybrid"]


def der(reference, result):
    return score(reference, result.turns).rates()["DER"]


def ser(reference, result):
    return score(reference, result.turns).rates()["SER"]


def take_turns(voices, order, seconds=4):
    """A track for each voice, and the reference. Each turn goes on in its voice, so nothing repeats."""
    length, pause = round(seconds * 16000), 6400
    tracks = np.zeros((len(voices), len(order) * (length + pause)), np.float32)
    turns = []
    for index, voice in enumerate(order):
        start, used = index * (length + pause), list(order[:index]).count(voice) * length
        tracks[voice, start : start + length] = voices[voice][used : used + length]
        turns.append(Turn(start / 16000, (start + length) / 16000, str(voice)))
    return tracks, turns


def embedded(samples, turns):
    """The default preset's segment embeddings, and the number that the reference gives each one's speaker."""
    diarizer = load_diarizer()
    with open_audio(samples, 16000) as audio:
        spectrogram, speech = diarizer.features_and_vad(audio, None)
    truth = spectrogram.clock.labels(turns, len(speech))
    embeddings = diarizer.method.embed(spectrogram, speech & (truth >= 0))
    return embeddings, truth[embeddings.segments.starts]


def cut(samples, turns, rate=16000):
    """The turns' audio, end to end with no pause."""
    return np.concatenate([samples[round(turn.start * rate) : round(turn.end * rate)] for turn in turns])


def beside_noise(samples):
    """(n_samples, 2): loud noise on the left, which would drown these samples, on the right, in a mix."""
    noise = np.random.default_rng(0).normal(0, 0.2, len(samples))
    return np.stack([noise, 0.1 * samples], axis=1).astype(np.float32)


def turns_by(speaker, turns):
    return [turn for turn in turns if turn.speaker == speaker]


def shifted(turns, seconds):
    return [Turn(turn.start + seconds, turn.end + seconds, turn.speaker) for turn in turns]


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def peer_model(config, name, ending):
    """Fetched once, and kept in pytest's cache."""
    path = config.cache.mkdir("peer-models") / f"{name}{ending}"
    if not path.exists():
        command = [sys.executable, ROOT / "recipes/benchmark/peer_models.py", path.parent, name]
        process = subprocess.run(command, capture_output=True, text=True)
        if process.returncode == NO_DOWNLOAD:
            pytest.skip(process.stderr.splitlines()[-1])
        assert process.returncode == 0, process.stderr
    return path


def write_protocol(folder, recordings):
    """A pyannote.database protocol, Tiny.SpeakerDiarization.All, with the recordings in both subsets."""
    (folder / "all.lst").write_text("".join(f"{path.stem}\n" for path in recordings))
    (folder / "all.uem").write_text("".join(f"{path.stem} 1 0 30\n" for path in recordings))
    (folder / "all.rttm").write_text("".join(path.with_suffix(".rttm").read_text() for path in recordings))
    subset = {"uri": "all.lst", "annotation": "all.rttm", "annotated": "all.uem"}
    database = {
        "Databases": {"Tiny": [str(path.parent / f"{{uri}}{path.suffix}") for path in recordings]},
        "Protocols": {"Tiny": {"SpeakerDiarization": {"All": {"development": subset, "test": dict(subset)}}}},
    }
    (folder / "database.yml").write_text(json.dumps(database))
    return folder / "database.yml"
