from itertools import pairwise

import numpy as np
import pytest

from eigenturn import EigenturnError
from eigenturn.data.acoustics import Sounds
from eigenturn.data.simulation import Timing, simulate
from eigenturn.data.speakers import Take, find_speakers
from eigenturn.data.talkers import Scene
from eigenturn.data.voices import Voice
from eigenturn.turns import FrameClock
from support import turns_by

SOUNDS = Sounds.background(None, np.random.default_rng(0))


@pytest.fixture(scope="module")
def pair(voices):
    files = find_speakers(voices)
    return [Voice.read(name, files[name]) for name in ("john", "ljspeech")]


def talk(pair, seconds, seed=0, **scene):
    return simulate(pair, seconds, Timing(turn=1.5), Scene(**scene), SOUNDS, np.random.default_rng(seed))


@pytest.mark.parametrize("speed_spread", [0, 0.15])
def test_the_reference_holds_all_the_sound(pair, speed_spread):
    conversation = talk(pair, 20, noise_snr=None, speed_spread=speed_spread)
    regions = [(turn.start, turn.end) for turn in conversation.turns]
    inside = FrameClock(1 / 16000).mask(regions, len(conversation.samples))
    assert 0.5 < inside.mean() < 0.95
    assert (conversation.samples[~inside] ** 2).sum() < 1e-3 * (conversation.samples**2).sum()


@pytest.mark.parametrize("seed", range(5))
def test_no_audio_is_used_twice(pair, seed):
    conversation = talk(pair, 600, seed)
    assert len(conversation.samples) < 60 * 16000
    for voice in pair:
        turns = turns_by(voice.name, conversation.turns)
        assert 0 < sum(turn.duration for turn in turns) < voice.speech_seconds + 0.3
        assert all(before.end <= after.start for before, after in pairwise(turns))


def test_the_noise_is_at_the_level_asked_for(pair):
    conversation = talk(pair, 20, noise_snr=10, level_spread=0)
    inside = FrameClock(1 / 16000).mask(
        [(t.start, t.end) for t in conversation.turns], len(conversation.samples)
    )
    ratio = conversation.samples[inside].var() / conversation.samples[~inside].var() - 1
    assert 10 * np.log10(ratio) == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize(
    "text", ["file\tspeaker\na.wav\tAda\n", "\ufeffSpeaker\tFile \r\n\r\nAda \ta.wav\r\n\t\r\n"]
)
def test_a_speaker_table(tmp_path, text):
    (tmp_path / "speakers.tsv").write_bytes(text.encode())
    (tmp_path / "a.wav").touch()
    assert find_speakers(tmp_path) == {"Ada": [Take(tmp_path / "a.wav")]}


def test_a_table_with_other_separators_is_refused(tmp_path):
    (tmp_path / "speakers.tsv").write_text("file,speaker\na.wav,Ada\n")
    with pytest.raises(EigenturnError, match="line 2: needs tab-separated"):
        find_speakers(tmp_path)
