"""Each component swapped into a real pipeline from YAML."""

import numpy as np
import pytest
import soundfile
import torch
import yaml
from pyannote.audio import Model, Pipeline
from pyannote.audio.core.plda import PLDA
from pyannote.audio.pipelines.speaker_verification import PretrainedSpeakerEmbedding
from pyannote.audio.pipelines.utils.hook import ArtifactHook, ProgressHook, TimingHook
from pyannote.pipeline import Optimizer

from eigenturn import EigenturnError
from eigenturn.cli.export_pyannote import Component
from eigenturn.evaluation.scoring import score
from eigenturn.model import BUNDLED
from eigenturn.neural.network import Network
from eigenturn.pyannote import LearntClustering, SpeakerDiarization, SpectralClustering, SupervectorEmbedding
from eigenturn.pyannote.annotations import annotation, turns_of
from eigenturn.pyannote.neural import network_of
from eigenturn.pyannote.thresholds import suited
from support import DEMO, ROOT, beside_noise, run


def error(reference, output):
    return score(reference, turns_of(output.speaker_diarization)).rates()["DER"]


def in_memory(samples, **more):
    return {"waveform": torch.tensor(samples)[None], "sample_rate": 16000, **more}


@pytest.fixture(scope="module")
def ours(segmentation):
    return SpeakerDiarization(segmentation=str(segmentation), segmentation_step=0.25)


def test_there_is_a_config_for_each_component():
    assert {path.stem.replace("_", "-") for path in (ROOT / "hparams/pyannote").iterdir()} == set(Component)


@pytest.mark.parametrize("component", Component)
def test_each_export_of_a_users_pipeline_diarizes(component, users_pipeline, tmp_path, demo, demo_turns):
    arguments = ["--from", users_pipeline, "--model", BUNDLED, "-o", tmp_path / "made"]
    assert run("export-pyannote", component, *arguments).exit_code == 0
    pipeline = Pipeline.from_pretrained((tmp_path / "made").rename(tmp_path / "moved")).to(
        torch.device("cpu")
    )
    with ProgressHook() as hook:
        output = pipeline(in_memory(demo), hook=hook)
    assert error(demo_turns, output) < 5
    assert len(output.speaker_embeddings) == len(output.exclusive_speaker_diarization.labels()) == 2
    assert getattr(pipeline, "segmentation_step", 0.25) == 0.25


def test_an_export_never_replaces_the_users_config(users_pipeline):
    before = (users_pipeline / "config.yaml").read_text()
    result = run("export-pyannote", "fusion", "--from", users_pipeline, "-o", users_pipeline)
    assert (result.exit_code, (users_pipeline / "config.yaml").read_text()) == (2, before)


@pytest.mark.parametrize("clustering", [LearntClustering, SpectralClustering])
def test_our_clustering_assigned_to_the_stock_pipeline(clustering, users_pipeline, demo, demo_turns):
    pipeline = Pipeline.from_pretrained(users_pipeline)
    pipeline.clustering = clustering()
    output = pipeline(in_memory(demo))
    assert error(demo_turns, output) < 5
    assert output.speaker_embeddings.shape == (2, 192)
    assert not pipeline(in_memory(np.zeros(16000, np.float32))).speaker_diarization


def test_a_real_conversation_keeps_its_overlaps(ours, sample, sample_turns):
    file = {"audio": sample}
    with TimingHook() as hook:
        output = ours(file, num_speakers=2, hook=hook)
    assert error(sample_turns, output) < 8
    assert output.speaker_diarization.get_overlap().duration() > 1
    assert not output.exclusive_speaker_diarization.get_overlap()
    assert output.confidence.expected_error < 0.2
    assert "embeddings" in file["timing"]


def test_hooks_get_the_stock_steps(ours, demo):
    file = in_memory(demo[:160000])
    with ArtifactHook() as hook:
        turns = ours(file, hook=hook).speaker_diarization
    assert list(file["artifact"]) == [
        "segmentation",
        "speaker_counting",
        "embeddings",
        "discrete_diarization",
    ]
    discrete = file["artifact"]["discrete_diarization"]
    assert discrete.data.sum() * discrete.sliding_window.step == pytest.approx(
        sum(map(turns.label_duration, turns.labels()))
    )


def test_a_real_call_has_its_two_speakers(ours, corpus):
    assert len(ours(corpus / "dev/real_calls/harper_valley.flac").speaker_diarization.labels()) == 2


def test_a_tuned_clustering_writes_a_preset_that_an_export_takes(segmentation, demo, tmp_path):
    LearntClustering().instantiate({"speaker_threshold": -100}).write_preset(tmp_path / "tuned.yaml")
    options = ["--config", tmp_path / "tuned.yaml", "--segmentation", segmentation, "-o", tmp_path / "made"]
    run("export-pyannote", "speaker-diarization", *options)
    pipeline = Pipeline.from_pretrained(tmp_path / "made")
    assert len(pipeline(in_memory(demo[:192000])).speaker_diarization.labels()) == 1


@pytest.mark.parametrize(("clustering", "name"), [("Spectral", "same_voice"), ("Agglomerative", "threshold")])
def test_thresholds_follow_the_scale_of_an_embeddings_cosines(clustering, name):
    """A shared direction of the same length halves every cosine distance."""
    own = network_of(PretrainedSpeakerEmbedding(SupervectorEmbedding()))
    halved = Network(lambda stretches: np.pad(own.forward(stretches), ((0, 0), (0, 1)), constant_values=1))
    plain, shifted = (suited(f"{clustering}Clustering", "neural", "trained", x)[name] for x in (own, halved))
    if name == "threshold":
        assert shifted == pytest.approx(plain / 2, abs=0.01)
    else:
        assert 1 - shifted < (1 - plain) / 2 + 0.01


def test_a_ubm_trained_on_the_recording(segmentation, demo_turns):
    pipeline = SpeakerDiarization(segmentation=str(segmentation), segmentation_step=0.25, ubm="recording")
    assert error(demo_turns, pipeline(DEMO)) < 5


@pytest.mark.parametrize(("options", "expected"), [({"num_speakers": 1}, 1), ({"min_speakers": 3}, 3)])
def test_counts_are_honoured(ours, demo, options, expected):
    assert len(ours(in_memory(demo), **options).speaker_diarization.labels()) == expected


@pytest.mark.parametrize("seconds", [0.01, 0.3, 1, 2])
def test_short_clips_give_finite_embeddings(ours, demo, seconds):
    output = ours(in_memory(demo[8000 : 8000 + round(seconds * 16000)]))
    assert len(output.speaker_diarization.labels()) == len(output.speaker_embeddings) <= 1
    assert np.isfinite(output.speaker_embeddings).all()


def test_mp3_by_path(ours, demo, demo_turns, tmp_path):
    soundfile.write(tmp_path / "a.mp3", demo, 16000)
    assert error(demo_turns, ours(tmp_path / "a.mp3")) < 5


def test_a_harmful_channel_is_left_out(ours, demo, tmp_path):
    stereo = beside_noise(demo[: 15 * 16000])
    soundfile.write(tmp_path / "a.wav", stereo, 16000, "FLOAT")
    expected = turns_of(ours(in_memory(stereo[:, 1])).speaker_diarization)
    assert expected
    with (tmp_path / "a.wav").open("rb") as file:
        assert turns_of(ours({"audio": file}).speaker_diarization) == expected


@pytest.mark.parametrize("clustering", ["SpectralClustering", "AgglomerativeClustering"])
def test_the_fusion_weight_is_tuned(clustering, users_pipeline, segmentation, demo, demo_turns):
    own = yaml.safe_load((users_pipeline / "config.yaml").read_text())["pipeline"]["params"]
    options = {"embedding": own["embedding"], "fuse": True, "segmentation_step": 0.25}
    pipeline = SpeakerDiarization(segmentation=str(segmentation), clustering=clustering, **options)
    file = in_memory(demo, annotation=annotation(demo_turns), pipeline_kwargs={"num_speakers": 2})
    best = Optimizer(pipeline, average_case=True).tune([file], n_iterations=2, show_progress=False)
    assert best["loss"] < 0.3
    assert 0 <= best["params"]["supervector_weight"] <= 1
    assert "training_cache/segmentation" in file


@pytest.mark.parametrize(
    ("params", "mend"),
    [
        ({"clustering": "VBxClustering"}, "clustering: SpectralClustering"),
        ({"clustering": "Spectral"}, "one of SpectralClustering"),
        ({"clustering": "LearntClustering", "ubm": "recording"}, "remove `ubm`"),
        ({"config": "bic"}, "no learnt clustering"),
        ({"fuse": True}, "needs a neural"),
        ({"ubm": "mine"}, "trained or recording"),
    ],
)
def test_a_config_that_cannot_work_names_the_mend(params, mend):
    config = yaml.safe_load((ROOT / "hparams/pyannote/speaker_diarization.yaml").read_text())
    config["pipeline"]["params"] |= params
    with pytest.raises(EigenturnError, match=mend):
        Pipeline.from_pretrained(config)


def test_a_plda_of_another_dimension_fails_at_once(users_pipeline):
    config = yaml.safe_load((users_pipeline / "config.yaml").read_text())["pipeline"]["params"]
    segmentation, plda = (
        Model.from_pretrained(users_pipeline / "segmentation"),
        PLDA.from_pretrained(users_pipeline / "plda"),
    )
    with pytest.raises(EigenturnError, match="PLDA"):
        SpeakerDiarization(segmentation=segmentation, embedding=config["embedding"], plda=plda)


def test_pca_refuses_three_speakers_before_reading_the_audio(segmentation):
    pipeline = SpeakerDiarization(segmentation=str(segmentation), clustering="PCAClustering")
    with pytest.raises(EigenturnError, match="SpectralClustering"):
        pipeline(in_memory(np.full(16000, np.nan)), num_speakers=3)


def test_the_model_embeds_only_what_its_weights_pick(demo, demo_turns):
    chunk, times = torch.tensor(demo[None, None, :160000]), np.arange(589) * 10 / 589
    masks = [
        [any(t.start < x < t.end for t in demo_turns if t.speaker == name) for x in times]
        for name in ("john", "ljspeech", "nobody")
    ]
    vectors = SupervectorEmbedding()(chunk.expand(3, -1, -1), weights=torch.tensor(masks).float())
    assert vectors[0] @ vectors[1] < 0.5
    assert vectors[2].isnan().all()
