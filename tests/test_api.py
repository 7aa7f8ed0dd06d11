import json

import numpy as np
import pytest

import eigenturn
from eigenturn import EigenturnError, Turn
from eigenturn.audio import read_samples
from eigenturn.formats import rttm
from support import DEMO, PRESETS, cut, der


@pytest.mark.parametrize("preset", PRESETS)
class TestEveryPreset:
    @pytest.mark.parametrize("rate", [8000, 16000, 44100])
    def test_the_demo_at_any_rate(self, preset, rate, demo_turns):
        result = eigenturn.diarize(read_samples(DEMO, rate), sample_rate=rate, config=preset)
        assert result.speakers == ["SPEAKER_00", "SPEAKER_01"]
        assert der(demo_turns, result) < 3
        assert result.confidence.spectral_ratio > 1

    def test_speaker_embeddings_share_one_space(self, preset, demo):
        wide = eigenturn.diarize(demo, sample_rate=16000).speaker_embeddings
        call = eigenturn.diarize(read_samples(DEMO, 8000), sample_rate=8000, config=preset)
        assert list(call.speaker_embeddings) == call.speakers
        cosines = np.stack(list(wide.values())) @ np.stack(list(call.speaker_embeddings.values())).T
        assert cosines.diagonal().min() > 0.95
        assert max(cosines[0, 1], cosines[1, 0]) < 0.5
        assert "embedding" not in call.render("json")

    @pytest.mark.parametrize("gain", [1e-3, 32768])
    def test_gain_changes_nothing(self, preset, gain, demo):
        plain, scaled = (eigenturn.diarize(x, sample_rate=16000, config=preset) for x in (demo, demo * gain))
        assert der(plain.turns, scaled) < 0.5

    @pytest.mark.parametrize("noise", [0, 0.01])
    def test_silence_and_hiss_have_no_turns(self, preset, noise):
        samples = np.random.default_rng(0).normal(0, noise, 160000)
        result = eigenturn.diarize(samples, sample_rate=16000, config=preset)
        assert (result.duration, result.turns, result.confidence.spectral_ratio) == (10, (), None)

    @pytest.mark.filterwarnings("error")
    @pytest.mark.parametrize("length", [0, 1, 2, 159, 400, 1600, 4800, 8000, 9000, 16000, 32000, 80000])
    @pytest.mark.parametrize("speech", [None, [(0, 99)]])
    def test_a_clip_of_any_length_is_valid(self, preset, length, speech, demo):
        clip = demo[8000 : 8000 + length]
        result = eigenturn.diarize(clip, sample_rate=16000, config=preset, speech=speech, min_speakers=2)
        assert all(0 <= turn.start < turn.end <= length / 16000 + 5e-4 for turn in result.turns)
        assert any("too little speech" in warning for warning in result.warnings) == (
            len(result.speakers) < 2
        )
        assert json.loads(result.render("json"))["speakers"] == result.speakers
        assert list(result.speaker_embeddings) == result.speakers

    @pytest.mark.filterwarnings("error")
    def test_regions_laid_over_silence_are_still_labelled(self, preset):
        result = eigenturn.diarize(np.zeros(160000), sample_rate=16000, config=preset, speech=[(1, 9)])
        assert sum(turn.duration for turn in result.turns) == pytest.approx(8)

    def test_given_regions_are_covered_exactly(self, preset, demo):
        result = eigenturn.diarize(demo, sample_rate=16000, config=preset, speech=[(1, 4), (5.5, 10)])
        assert (result.turns[0].start, result.turns[-1].end) == (1, 10)
        assert sum(turn.duration for turn in result.turns) == pytest.approx(7.5)


@pytest.mark.parametrize("preset", ["default", "pca", "spectral", "bic", "ning"])
def test_a_change_of_speaker_needs_no_pause(preset, demo, demo_turns):
    ends = np.cumsum([turn.duration for turn in demo_turns])
    truth = [Turn(end - turn.duration, end, turn.speaker) for end, turn in zip(ends, demo_turns, strict=True)]
    assert der(truth, eigenturn.diarize(cut(demo, demo_turns), sample_rate=16000, config=preset)) < 4


def test_writing_follows_the_ending(tmp_path):
    result = eigenturn.diarize(DEMO)
    result.write(tmp_path / "a.rttm")
    result.write(tmp_path / "a.JSON")
    assert rttm.read(tmp_path / "a.rttm") == {DEMO.stem: list(result.turns)}
    assert json.loads((tmp_path / "a.JSON").read_text()) == result.to_dict()
    with pytest.raises(EigenturnError, match="ending must be"):
        result.write(tmp_path / "a.doc")


@pytest.mark.parametrize("text", ["", "a: [", "diarizer: 3", "diarizer: !new:no.such.Class"])
def test_a_bad_config_is_named_in_one_line(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(EigenturnError, match=r"^[^\n]*mine\.yaml: [^\n]*$"):
        eigenturn.diarize(DEMO, config=tmp_path / "mine.yaml")
