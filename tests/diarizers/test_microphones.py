"""A file for each microphone, and channels that have names."""

import json

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve, resample_poly

import eigenturn
from eigenturn import EigenturnError, Turn
from support import run

RATE = 16000
NAMES = ["Ada", "Bob", "Cy"]


def converse(voices, n_turns, seed=0):
    """A track for each voice, and the reference. Turns differ in length, as real ones do."""
    rng, used = np.random.default_rng(seed), [0] * len(voices)
    tracks, turns, start, voice = np.zeros((len(voices), 6 * n_turns * RATE), np.float32), [], RATE // 2, -1
    for _ in range(n_turns):
        voice = (voice + rng.integers(1, max(len(voices), 2))) % len(voices)
        length = rng.integers(1.5 * RATE, 5 * RATE)
        tracks[voice, start : start + length] = voices[voice][used[voice] :][:length]
        turns.append(Turn(start / RATE, (start + length) / RATE, NAMES[voice]))
        used[voice] += length
        start += length + rng.integers(0.2 * RATE, 0.8 * RATE)
    return tracks[:, :start], turns


def microphone(tracks, owners, bleed=0.15, seed=0):
    """Its owners from nearby, and the others through the room."""
    rng, samples = np.random.default_rng([seed, *owners]), tracks[owners].sum(0)
    for other in set(range(len(tracks))) - set(owners):
        room = rng.normal(size=3000) * np.exp(-np.arange(3000) / 600)
        room[:80], room[80] = 0, 15
        samples = samples + bleed * fftconvolve(tracks[other], room / np.linalg.norm(room))[: len(samples)]
    return samples + rng.normal(0, 2e-4, len(samples))


def save(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, samples in files.items():
        soundfile.write(folder / f"{name}.wav", samples, RATE)
    return folder


def misnamed(result, turns):
    """The share of the result's speech that lies outside the turns of whoever it is named after."""
    wrong = total = 0
    for found in result.turns:
        own = (t for t in turns if t.speaker == found.speaker)
        right = sum(max(min(found.end, t.end + 0.2) - max(found.start, t.start - 0.2), 0) for t in own)
        wrong, total = wrong + max(found.duration - right, 0), total + found.duration
    assert total > 0.8 * sum(turn.duration for turn in turns)
    return wrong / total


@pytest.fixture(scope="module")
def talk(readers):
    return converse(readers[:3], 24)


@pytest.fixture(scope="module")
def mics(talk):
    return {name: microphone(talk[0], [index]) for index, name in enumerate(NAMES)}


@pytest.fixture(scope="module")
def call(sample_samples, sample_turns):
    """The sample's two people, on a channel each."""
    people = sorted({turn.speaker for turn in sample_turns})
    tracks = np.zeros((2, len(sample_samples)), np.float32)
    for turn in eigenturn.turns.exclusive(sample_turns):
        span = slice(round(turn.start * RATE), round(turn.end * RATE))
        tracks[people.index(turn.speaker), span] = sample_samples[span]
    return tracks


def test_files_may_differ_in_rate_gain_length_format_and_channels(tmp_path, talk, mics):
    soundfile.write(tmp_path / "Ada.flac", 0.05 * resample_poly(mics["Ada"], 3, 1), 3 * RATE)
    soundfile.write(tmp_path / "Bob.wav", resample_poly(np.pad(mics["Bob"], (0, 50000)), 1, 2), RATE // 2)
    soundfile.write(tmp_path / "Cy.mp3", np.transpose([mics["Cy"], 0 * mics["Cy"]]), RATE)
    result = eigenturn.diarize(tmp_path, microphones=True)
    assert result.uri == tmp_path.name
    assert result.channels.speakers == {"Ada": 0, "Bob": 1, "Cy": 2}
    assert misnamed(result, talk[1]) < 0.02
    assert result.warnings == ()


def test_files_that_start_apart_and_drift_are_aligned(tmp_path, talk, mics):
    slow = np.interp(np.arange(0, len(mics["Cy"]), 1 / 1.001), np.arange(len(mics["Cy"])), mics["Cy"])
    save(tmp_path, Ada=mics["Ada"][round(0.4 * RATE) :], Bob=np.pad(mics["Bob"], (7 * RATE, 0)), Cy=slow)
    result = eigenturn.diarize(tmp_path, microphones=True)
    assert misnamed(result, [Turn(t.start + 7, t.end + 7, t.speaker) for t in talk[1]]) < 0.02
    ada, cy, drift = result.warnings
    assert float(ada.split(" starts ")[1].split()[0]) == pytest.approx(7.4, abs=0.02)
    assert float(cy.split(" starts ")[1].split()[0]) == pytest.approx(7, abs=0.02)
    assert float(drift.split(" drifts by ")[1].split()[0]) == pytest.approx(-3.6, abs=0.7)


def test_a_microphone_that_joins_late_and_stops_early(tmp_path, readers):
    tracks, turns = converse(readers[:3], 30)
    tracks[2, : 30 * RATE] = tracks[2, 80 * RATE :] = 0
    ada, bob, cy = (microphone(tracks, [index]) for index in range(3))
    result = eigenturn.diarize(
        save(tmp_path, Ada=ada, Bob=bob, Cy=cy[30 * RATE : 80 * RATE]), microphones=True
    )
    assert misnamed(result, [t for t in turns if t.speaker != "Cy" or (t.end > 30 and t.start < 80)]) < 0.02


def test_a_recorder_that_was_paused_is_refused(tmp_path, mics):
    paused = np.delete(mics["Bob"], slice(45 * RATE, 47 * RATE))
    with pytest.raises(EigenturnError, match=r"Bob\.wav: slips by (2\.0|1\.9)\d s"):
        eigenturn.diarize(save(tmp_path, Ada=mics["Ada"], Bob=paused), microphones=True)


@pytest.mark.parametrize("early", [0, 2, 11])
def test_files_without_bleed_are_aligned_by_their_turns(tmp_path, readers, early):
    tracks, turns = converse(readers[:2], 24)
    save(tmp_path, Ada=tracks[0], Bob=np.pad(tracks[1], (early * RATE, RATE)))
    result = eigenturn.diarize(tmp_path, microphones=True)
    assert misnamed(result, [Turn(t.start + early, t.end + early, t.speaker) for t in turns]) < 0.04
    assert any("placed by its turns" in warning for warning in result.warnings) == bool(early)


def test_unrelated_files_are_refused(tmp_path, readers):
    save(tmp_path, Ada=readers[0][: 60 * RATE], Bob=readers[1][: 50 * RATE])
    with pytest.raises(EigenturnError, match=r"Bob\.wav: neither bleed nor turn-taking"):
        eigenturn.diarize(tmp_path, microphones=True)


@pytest.mark.parametrize("kind", ["unused", "mix", "unplugged"])
def test_a_microphone_that_is_nobodys(tmp_path, talk, mics, kind):
    spare = {"unused": microphone(talk[0], []), "mix": sum(mics.values()), "unplugged": 0 * mics["Cy"]}[kind]
    spare = np.pad(spare, (0, RATE))
    result = eigenturn.diarize(save(tmp_path, **mics, spare=spare), microphones=True)
    assert misnamed(result, talk[1]) < 0.02
    assert result.channels.left_out == {3: "no speech" if kind == "unplugged" else "only bleed"}
    assert result.warnings == ("found nobody on the channel of spare",)


def test_a_lone_speaker_is_named_after_the_nearest_microphone(tmp_path, readers):
    tracks, _ = converse(readers[:1], 8)
    save(tmp_path, Ada=microphone(tracks, []), Bob=microphone(tracks, [0]))
    assert eigenturn.diarize(tmp_path, microphones=True).speakers == ["Bob"]


def test_whoever_says_little_keeps_their_microphone(tmp_path, readers):
    tracks = np.zeros((2, 120 * RATE))
    tracks[0] = readers[0][: 120 * RATE]
    tracks[:, 60 * RATE : 62 * RATE] = [np.zeros(2 * RATE), readers[1][RATE : 3 * RATE]]
    save(tmp_path, Ada=microphone(tracks, [0]), Bob=microphone(tracks, [1]))
    result = eigenturn.diarize(tmp_path, microphones=True)
    assert misnamed(result, [Turn(0, 60, "Ada"), Turn(60, 62, "Bob"), Turn(62, 120, "Ada")]) < 0.01
    assert result.speakers == ["Ada", "Bob"]


def test_two_people_at_one_microphone_and_a_hint(tmp_path, talk, mics):
    tracks, turns = talk
    save(tmp_path, guests=microphone(tracks, [0, 1]), Cy=mics["Cy"])
    ada, bob = (sum(t.duration for t in turns if t.speaker == name) for name in NAMES[:2])
    first, second = NAMES[:2] if ada > bob else NAMES[1::-1]
    result = eigenturn.diarize(tmp_path, microphones=True)
    assert misnamed(result.renamed({"guests": first, "guests_2": second}), turns) < 0.03
    result = eigenturn.diarize(
        tmp_path, microphones=True, hints=[t for t in turns if t.speaker == second][:1]
    )
    assert misnamed(result.renamed({"guests": first}), turns) < 0.03


def test_channels_are_named_and_hints_outrank_them(call):
    result = eigenturn.diarize(call, sample_rate=RATE, channel_names=["agent", "customer"])
    assert result.channels.speakers == {"agent": 0, "customer": 1}
    turn = max((turn for turn in result.turns if turn.speaker == "agent"), key=lambda turn: turn.duration)
    hints = [(turn.start, turn.end, "Ada")]
    hinted = eigenturn.diarize(call, sample_rate=RATE, channel_names="agent, customer", hints=hints)
    assert hinted.turns == result.renamed({"agent": "Ada"}).turns


def test_other_presets_name_channels_too(call):
    result = eigenturn.diarize(call, sample_rate=RATE, channel_names="a,b", config="bic", num_speakers=2)
    assert result.channels.speakers == {"a": 0, "b": 1}


def test_a_picked_channel_keeps_its_name(call):
    options = {"channels": 1, "num_speakers": 1}
    result = eigenturn.diarize(call, sample_rate=RATE, channel_names="agent,customer", **options)
    assert result.speakers == ["customer"]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([0], {"channel_names": "a,b"}, r"has 1 channel\(s\), but 2 channel name"),
        ([0, 0], {"channel_names": "a,b"}, "a and b hold the same sound"),
        ([0, 1], {"channel_names": "a,a"}, "two channels are named a"),
        ([0, 1], {"channel_names": "a,"}, "not blank"),
        ([0, 1], {"channel_names": "a,b", "channels": "mix"}, "mixed cannot be named"),
        ([0, 1], {"microphones": True}, "a list of the paths"),
    ],
)
def test_names_that_cannot_be_given(call, rows, options, cause):
    with pytest.raises(EigenturnError, match=cause):
        eigenturn.diarize(call[rows], sample_rate=RATE, **options)


def test_the_command_takes_files_or_a_folder_for_each_recording(tmp_path, call):
    first = save(tmp_path / "show/2027.01.04", Ada=call[0], Bob=call[1])
    save(tmp_path / "show/later", Ada=call[1], Cy=call[0])
    printed = json.loads(run("diarize", "--microphones", *sorted(first.iterdir()), "--format", "json").stdout)
    assert (printed["uri"], printed["channels"]["speakers"]) == ("2027.01.04", {"Ada": 0, "Bob": 1})

    def speakers():
        options = ("-o", tmp_path / "out", "--format", "json", "--format", "html", "--jobs", 1)
        assert run("diarize", "--microphones", tmp_path / "show", *options).exit_code == 0
        return {x.stem: set(json.loads(x.read_text())["speakers"]) for x in tmp_path.glob("out/*.json")}

    assert speakers() == {"2027.01.04": {"Ada", "Bob"}, "later": {"Ada", "Cy"}}
    assert "data:audio/mpeg" in (tmp_path / "out/later.html").read_text()
    (first / "Bob.wav").rename(first / "Dee.wav")
    assert speakers()["2027.01.04"] == {"Ada", "Dee"}
