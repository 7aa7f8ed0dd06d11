import numpy as np
import pytest

import eigenturn
from eigenturn import EigenturnError, Turn
from eigenturn.audio import open_audio
from eigenturn.clustering import linking, pruning
from eigenturn.clustering.merge_model import PairModel
from eigenturn.diarizers.hints import NO_HINTS, Hints
from eigenturn.neural.embedding import load_embedding
from eigenturn.numeric.arrays import unit_length
from eigenturn.presets import load_diarizer
from eigenturn.stages import with_setting
from eigenturn.turns import SpeakerCount
from support import DEMO, SMALL_MODEL, der, ser, take_turns


def hybrid(samples, embedding, **options):
    return eigenturn.diarize(samples, sample_rate=16000, config="hybrid", embedding=embedding, **options)


def run_with(samples, settings, config="hybrid", hints=NO_HINTS, **options):
    diarizer = load_diarizer(config, **options)
    for path, value in settings.items():
        diarizer = with_setting(diarizer, f"method.{path}", value)
    with open_audio(samples, 16000) as audio:
        return diarizer(audio, "talk", SpeakerCount(), hints=hints)


def unsure(lowest, highest):
    """Settings for the bundled merge model, with its log odds held within bounds."""

    def held(log_odds):
        return np.where(np.isfinite(log_odds), log_odds.clip(lowest, highest), log_odds)

    class Unsure(PairModel):
        def __call__(self, embeddings, labels):
            clusters, log_odds = super().__call__(embeddings, labels)
            return clusters, held(log_odds)

        def judges(self, embeddings):
            return [lambda labels, judge=judge: held(judge(labels)) for judge in super().judges(embeddings)]

    return {"clustering.model": Unsure(**vars(load_diarizer().method.clustering.model))}


SPLITTING, MERGING = (-10, -0.5), (0.5, 3)


@pytest.fixture(scope="module")
def talk(readers):
    tracks, turns = take_turns(readers[:3], [0, 1, 2] * 6)
    return tracks.sum(0), turns


def test_nothing_is_embedded_where_nothing_would_pay(demo):
    calls = []
    result = run_with(demo, {"least_gain": 100}, embedding=lambda samples: calls.append(samples))
    assert result == run_with(demo, {}, "default")
    assert not calls


def test_a_real_conversation(sample_samples, sample_turns, campplus):
    result = hybrid(sample_samples, campplus)
    assert len(result.speakers) == 2
    assert der(sample_turns, result) < 8


@pytest.mark.parametrize(("bounds", "squeezed"), [(SPLITTING, False), (MERGING, False), (SPLITTING, True)])
def test_the_embedding_mends_the_merges_whatever_its_cosines(talk, campplus, bounds, squeezed):
    """With a constant beside CAM++'s vector, even strangers have a cosine above 0.9."""
    samples, truth = talk
    network = load_embedding(campplus)
    embedding = (lambda x: np.append(unit_length(network(x)), 4)) if squeezed else campplus
    alone = run_with(samples, unsure(*bounds), "default")
    result = run_with(samples, unsure(*bounds), embedding=embedding, budget=1)
    assert ser(truth, alone) > 10
    assert len(result.speakers) == 3
    assert ser(truth, result) < 1


def test_a_second_person_on_a_channel_is_found_where_caution_hides_them(readers, campplus):
    tracks, truth = take_turns(readers[:3], [0, 1, 2] * 6)
    stereo = np.stack([tracks[0] + tracks[2], tracks[1]])
    assert len(run_with(stereo, unsure(-1.5, 10), "default").speakers) == 2
    result = run_with(stereo, unsure(-1.5, 10), embedding=campplus)
    assert (result.channels.mode, sorted(result.channels.speakers.values())) == ("separate", [0, 0, 1])
    assert result.neural_seconds > 0
    assert ser(truth, result) < 1


@pytest.mark.parametrize("budget", [0, 0.01, 0.2])
def test_the_budget_is_a_bound_and_the_report_is_true(sample_samples, campplus, budget):
    network, lengths = load_embedding(campplus), []

    def embed(samples):
        lengths.append(len(samples))
        return network(samples)

    eager = {"least_gain": 1e-4}
    run_with(sample_samples, eager, embedding=embed, budget=budget)
    lengths.clear()  # of the reference speech too, which a model gets only once
    result = run_with(sample_samples, eager, embedding=embed, budget=budget)
    assert result.neural_seconds == pytest.approx(sum(lengths) / 16000)
    assert result.neural_seconds <= budget * result.duration
    assert bool(lengths) == (budget > 0.1)


def test_a_trusted_result_gets_nothing_and_a_nearly_trusted_one_little(sample_samples, campplus):
    def spent(**settings):
        eager = {"least_gain": 1e-4, **settings}
        return run_with(sample_samples, eager, embedding=campplus, budget=0.5).neural_seconds

    assert spent(trusted=1) == 0
    assert spent(doubtful=1) < spent()


@pytest.mark.parametrize("count", [1, 3, 5])
@pytest.mark.parametrize("model", [None, SMALL_MODEL])
def test_a_count_is_honoured(demo, campplus, count, model):
    assert len(hybrid(demo, campplus, num_speakers=count, model=model).speakers) == count


def test_hints_hold_against_the_embedding(talk, campplus):
    """One voice is given two names, and two voices one."""
    samples, truth = talk
    names = {0: "Ada", 3: "Bea", 1: "Cy", 2: "Cy"}
    hints = [Turn(truth[index].start + 0.5, truth[index].end - 0.5, name) for index, name in names.items()]
    result = run_with(samples, unsure(*MERGING), hints=Hints.of(hints), embedding=campplus)
    assert result.neural_seconds > 0
    for hint in hints:
        within = [turn for turn in result.exclusive_turns if turn.start < hint.end and turn.end > hint.start]
        assert {turn.speaker for turn in within} == {hint.speaker}


def test_voices_are_joined_across_the_sections_of_a_long_recording(talk, campplus, monkeypatch):
    samples, truth = talk
    for module in (linking, pruning):
        monkeypatch.setattr(module, "SECTION", 30)
    assert len(run_with(samples, unsure(*SPLITTING), "default").speakers) > 3
    result = run_with(samples, unsure(*SPLITTING), embedding=campplus, budget=1)
    assert len(result.speakers) == 3
    assert ser(truth, result) < 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"embedding": len}, "need the hybrid preset"),
        ({"config": "hybrid", "embedding": len, "budget": 20}, "share from 0 to 1"),
        ({"config": "hybrid", "embedding": "nope.onnx"}, "no such file"),
        ({"config": "hybrid", "embedding": DEMO}, "cannot be loaded"),
        ({"config": "hybrid", "embedding": DEMO.parent}, "holds no ONNX file"),
        ({"config": "hybrid", "embedding": "hf://campplus"}, "hf://owner/name"),
    ],
)
def test_impossible_options_are_named(options, cause):
    with pytest.raises(EigenturnError, match=cause):
        eigenturn.diarize(DEMO, **options)
