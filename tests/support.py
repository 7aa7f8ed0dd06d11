from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from eigenturn import Turn
from eigenturn.cli import app
from eigenturn.evaluation.scoring import score

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "recipes/demo/synthetic_conversation.opus"
PRESETS = ["default", "pca", "spectral"]


def der(reference, result):
    return score(reference, result.turns).rates()["DER"]


def cut(samples, turns, rate=16000):
    """The turns' audio, end to end with no pause."""
    return np.concatenate([samples[round(turn.start * rate) : round(turn.end * rate)] for turn in turns])


def turns_by(speaker, turns):
    return [turn for turn in turns if turn.speaker == speaker]


def shifted(turns, seconds):
    return [Turn(turn.start + seconds, turn.end + seconds, turn.speaker) for turn in turns]


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
