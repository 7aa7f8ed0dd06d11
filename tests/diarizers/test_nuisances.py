"""One person stays one, and is found, whatever happens to the sound."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import eigenturn
from eigenturn.audio import read_samples
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.scoring import score
from support import ser, shifted


def diarize(samples):
    return eigenturn.diarize(samples, sample_rate=16000)


def recording(corpus, name):
    folder, stem = name.split("/")
    [item] = [item for item in referenced_items(corpus / "dev" / folder) if item.path.stem == stem]
    return read_samples(item.path, 16000), item.reference


def band(samples, low, high):
    return sosfilt(butter(4, [low, high], "bandpass", fs=16000, output="sos"), samples)


@pytest.mark.parametrize("part", [slice(120 * 16000, None), slice(60 * 16000, 110 * 16000)])
def test_the_bandwidth_changes(corpus, part):
    samples, truth = recording(corpus, "rapid/clean_4")
    samples[part] = band(samples[part], 300, 3400)
    result = diarize(samples)
    assert len(result.speakers) == 4
    assert ser(truth, result) < 5


@pytest.mark.parametrize("name", ["calls/call00", "calls/call09", "real_calls/spokenwoz_SNG0072"])
def test_a_call_loses_its_lowest_harmonics_half_way(corpus, name):
    samples, truth = recording(corpus, name)
    later = samples[len(samples) // 2 :]
    later[:] = band(band(later, 300, 3400), 300, 3400)
    result = diarize(samples)
    assert len(result.speakers) == 2
    assert ser(truth, result) < 5


def test_music_comes_in_under_the_talk(corpus):
    samples, truth = recording(corpus, "rapid/clean_4")
    later = samples[120 * 16000 :]
    music = np.resize(read_samples(corpus / "noise/music/music02.opus", 16000), len(later))
    later += music * later.std() / music.std() / 3
    result = diarize(samples)
    assert len(result.speakers) == 4
    assert ser(truth, result) < 5


def test_a_music_intro_is_no_speaker(corpus):
    samples, truth = recording(corpus, "real_calls/spokenwoz_SNG0072")
    music = np.resize(read_samples(corpus / "noise/music/music03.opus", 16000), 30 * 16000)
    result = diarize(np.concatenate([music, samples]))
    assert len(result.speakers) == 2
    assert score(shifted(truth, 30), result.turns).rates()["DER"] < 8


@pytest.mark.parametrize("seconds", [2, 3, 5])
def test_a_short_clip_of_one_voice_has_one_speaker(readers, seconds):
    clips = [voice[start * 16000 :][: seconds * 16000] for voice in readers for start in range(0, 50, 10)]
    assert [len(diarize(clip).speakers) for clip in clips] == [1] * len(clips)


@pytest.mark.parametrize("is_radio", [False, True])
def test_overdriven_speech_is_found(corpus, is_radio):
    samples, truth = recording(corpus, "rapid/clean_2")
    samples = band(samples, 500, 2500) if is_radio else samples
    result = diarize(np.clip(5 * samples / samples.std(), -1, 1))
    assert score(truth, result.turns).rates()["miss"] < 5


@pytest.mark.parametrize("detector", ["trained", "transient"])
def test_speech_in_white_noise_is_found(corpus, detector):
    samples, truth = recording(corpus, "noisy/white10_2")
    result = eigenturn.diarize(samples, sample_rate=16000, detector=detector)
    assert score(truth, result.turns).rates()["miss"] < 10


def test_forty_people_each_keep_a_label_of_their_own(corpus):
    """Three at a time, as guests of a long programme."""
    rows = [line.split("\t") for line in (corpus / "train/speakers.tsv").read_text().splitlines()[1:]]
    files = {speaker: file for file, speaker, _, seconds in rows if "libri" in file and float(seconds) > 150}
    voices = [
        read_samples(corpus / "train" / file, 16000)[: 60 * 16000] for file in list(files.values())[:40]
    ]
    order = [
        guest for first in range(0, 40, 3) for _ in range(7) for guest in range(first, min(first + 3, 40))
    ]
    clips = [voices[who][order[:i].count(who) * 8 * 16000 :][: 8 * 16000] for i, who in enumerate(order)]
    result = diarize(np.concatenate([np.pad(clip / clip.std(), (0, 8000)) for clip in clips]))
    truth = [eigenturn.Turn(8.5 * i, 8.5 * i + 8, str(who)) for i, who in enumerate(order)]
    assert 38 <= len(result.speakers) <= 43
    assert ser(truth, result) < 5
