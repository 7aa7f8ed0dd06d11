import tracemalloc
from itertools import cycle, pairwise

import numpy as np
import pytest

import eigenturn
from eigenturn import EigenturnError, Stream
from eigenturn.audio import read_samples
from eigenturn.evaluation.scoring import score
from support import DEMO, cut, shifted, take_turns, turns_by


def streamed(samples, sizes=(1600,), rate=16000, **options):
    """Each turn, with the seconds that had been fed when it came."""
    stream, timed, fed = Stream(rate, **options), [], 0
    for size in cycle(sizes):
        chunk, fed = samples[fed : fed + size], min(fed + size, len(samples))
        timed += [(turn, fed / rate) for turn in stream.feed(chunk)]
        if fed == len(samples):
            break
    return timed + [(turn, fed / rate) for turn in stream.finish()], stream


def turns_of(samples, *arguments, **options):
    return [turn for turn, _ in streamed(samples, *arguments, **options)[0]]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_demo_is_diarized_whatever_the_chunks(rate, demo_turns):
    samples = read_samples(DEMO, rate)
    turns = turns_of(samples, [len(samples)], rate)
    assert score(demo_turns, turns).rates()["DER"] < 3
    assert all(one.end <= following.start for one, following in pairwise(turns))
    assert turns == turns_of(samples, [1, 0, 37, 4099, 30011], rate)


def test_a_real_conversation(sample_samples, sample_turns):
    assert score(sample_turns, turns_of(sample_samples, num_speakers=2)).rates()["DER"] < 12


def test_integer_and_stereo_chunks_give_the_same(demo):
    pcm = (demo * 20000).astype(np.int16)
    assert turns_of(np.stack([pcm, pcm], axis=1), [1, 2, 999]) == turns_of(pcm / 32768)


@pytest.mark.parametrize("latency", [0.2, 0.75, 2, 5])
def test_after_the_prefix_no_moment_waits_longer_than_the_latency(demo, latency):
    timed, stream = streamed(demo, [16], latency=latency)
    assert 8 <= stream.prefix < 20
    waits = [fed - turn.start for turn, fed in timed if turn.start > stream.prefix]
    assert latency / 2 < max(waits) <= latency + 0.002


@pytest.mark.parametrize("count", [None, 2])
def test_a_late_second_speaker_is_neither_invented_nor_missed(demo, demo_turns, count):
    alone = np.resize(cut(demo, turns_by("ljspeech", demo_turns)), 45 * 16000)
    turns = turns_of(np.concatenate([alone, demo]), num_speakers=count)
    assert {turn.speaker for turn in turns if turn.start < 45} == {"SPEAKER_00"}
    assert score(shifted(demo_turns, 45), turns).rates()["SER"] < 3


def test_a_second_speaker_who_comes_after_the_longest_prefix(corpus):
    voices = sorted((corpus / "train/librispeech").iterdir(), key=lambda path: -path.stat().st_size)
    alone, other = read_samples(voices[0], 16000)[: 150 * 16000], read_samples(voices[1], 16000)[: 40 * 16000]
    timed, stream = streamed(np.concatenate([alone, other]), num_speakers=2)
    assert 120 <= stream.prefix < 140
    assert {turn.speaker for turn, _ in timed if turn.start < 150} == {"SPEAKER_00"}
    assert timed[-1][0].speaker == "SPEAKER_01"


def test_a_third_person_gets_a_label_of_their_own(demo, sample_samples, sample_turns):
    third = np.tile(cut(sample_samples, turns_by("speaker90", sample_turns)), 2)
    turns = turns_of(np.concatenate([demo, third]))
    assert turns[-1].speaker == "SPEAKER_02"


@pytest.mark.parametrize("seconds", [0, 0.001, 0.3, 1.5, 7.5])
def test_a_stream_that_ends_in_the_prefix_gets_its_answer(demo, seconds):
    clip = demo[round(16.3 * 16000) :][: round(seconds * 16000)]
    assert turns_of(clip) == list(eigenturn.diarize(clip, sample_rate=16000).turns)


def test_a_long_silence_is_no_part_of_the_prefix(demo, demo_turns):
    turns = turns_of(np.concatenate([np.zeros(200 * 16000), demo]), [16000])
    assert score(shifted(demo_turns, 200), turns).rates()["DER"] < 3


def test_a_long_stream_keeps_its_labels_in_flat_memory(readers):
    tracks, truth = take_turns(readers, [0, 1, 2, 3] * 58)
    chunks = np.array_split(read_samples(tracks.sum(0), 8000, 16000), 36)
    stream, turns, used = Stream(8000), [], []
    tracemalloc.start()
    for chunk in chunks:
        turns += stream.feed(chunk)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert score(truth, turns).rates()["SER"] < 5
    assert max(used[24:]) < max(used[:18]) + 300_000


def test_misuse_is_named():
    with pytest.raises(EigenturnError, match="latency"):
        Stream(16000, latency=0)
    with pytest.raises(EigenturnError, match="default preset"):
        Stream(16000, config="pca")
    stream = Stream(16000)
    with pytest.raises(EigenturnError, match="NaN"):
        stream.feed([np.nan])
    stream.finish()
    with pytest.raises(EigenturnError, match="finished"):
        stream.feed([0.0])
