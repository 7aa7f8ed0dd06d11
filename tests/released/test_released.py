"""What users stored or copied with release 0.1.0 still loads, and gives what it gave then."""

import inspect
import json
import pydoc
import shutil
from functools import partial

import pytest
import torch
import yaml
from hyperpyyaml import load_hyperpyyaml
from pyannote.audio import Model as PyannoteModel
from pyannote.audio import Pipeline

import eigenturn
from eigenturn import Turn
from eigenturn.audio import open_audio
from eigenturn.evaluation.scoring import score
from eigenturn.model import Model
from eigenturn.presets import load_diarizer
from eigenturn.pyannote import SupervectorEmbedding
from eigenturn.pyannote.annotations import turns_of
from support import DEMO, RELEASED, SMALL_MODEL, der

OUTPUTS = json.loads((RELEASED / "outputs.json").read_text())
HPARAMS = RELEASED / "hparams"


def each_file(folder):
    return pytest.mark.parametrize("file", sorted(folder.glob("*.yaml")), ids=lambda file: file.stem)


def assert_same(result, expected):
    """Confidences are rounded to three places, where another CPU may tip the last."""
    for turn, then in zip(result.turns, expected["turns"], strict=True):
        assert [turn.start, turn.end, turn.speaker, turn.confidence] == pytest.approx(then, abs=0.0015)
    assert result.confidence.expected_error == pytest.approx(expected["expected_error"], abs=0.0002)


@pytest.fixture(scope="module", params=["as it is", "saved again"])
def model(request, tmp_path_factory):
    if request.param == "as it is":
        return SMALL_MODEL
    path = tmp_path_factory.mktemp("migrated") / "model.safetensors"
    Model.load(SMALL_MODEL).save(path)
    return path


@pytest.mark.parametrize(
    "run", OUTPUTS["runs"], ids=lambda run: f"{run['recording']} {run['preset']} {run['options']}"
)
def test_the_model_diarizes_as_it_did(model, run, sample):
    audio = {"sample": sample, "demo": DEMO}[run["recording"]]
    config = HPARAMS / f"presets/{run['preset']}.yaml"
    assert_same(eigenturn.diarize(audio, config=config, model=model, **run["options"]), run)


def test_the_model_judges_as_it_did(model, sample, sample_turns):
    diarizer = load_diarizer(HPARAMS / "presets/default.yaml", model)
    with open_audio(sample) as audio:
        assert_same(diarizer.judge(audio, "sample", sample_turns), OUTPUTS["judged"])


@pytest.mark.parametrize(
    "load",
    [
        partial(SupervectorEmbedding, SMALL_MODEL),
        partial(
            PyannoteModel.from_pretrained,
            RELEASED / "exported/supervector-embedding/embedding/pytorch_model.bin",
        ),
    ],
    ids=["model", "checkpoint"],
)
def test_embeddings_compare_with_stored_ones(load, sample_samples):
    vector = load()(torch.from_numpy(sample_samples)[None, None])[0]
    assert vector.tolist() == pytest.approx(OUTPUTS["embedding"], abs=1e-4)


@pytest.mark.parametrize("component", OUTPUTS["exported"])
def test_an_exported_folder_gives_its_turns(component, tmp_path, sample, sample_turns, request):
    folder = shutil.copytree(RELEASED / "exported" / component, tmp_path / "pipeline")
    config = (folder / "config.yaml").read_text()
    if "$model/model.safetensors" in config:
        shutil.copy(SMALL_MODEL, folder)
    if "$model/segmentation" in config:
        (folder / "segmentation").mkdir()
        shutil.copy(request.getfixturevalue("segmentation"), folder / "segmentation/pytorch_model.bin")
    turns = turns_of(Pipeline.from_pretrained(folder)(sample, num_speakers=2).speaker_diarization)
    released = [Turn(*turn) for turn in OUTPUTS["exported"][component]]
    if component == "speaker-diarization":  # its clustering is now the learnt one
        now, then = (score(sample_turns, own, overlap=True).rates()["DER"] for own in (turns, released))
        assert now == pytest.approx(then, abs=1)
        return
    for turn, then in zip(turns, OUTPUTS["exported"][component], strict=True):
        assert [turn.start, turn.end, turn.speaker] == pytest.approx(then)


def test_a_pipeline_config_that_was_tuned_for_spectral_clustering_loads(segmentation, sample):
    config = yaml.safe_load((HPARAMS / "pyannote/speaker_diarization.yaml").read_text())
    config["pipeline"]["params"] |= {"segmentation": str(segmentation), "segmentation_step": 0.5}
    tuned = {"same_voice": 0.8, "neighbours": 0.2}
    config["params"] = {"segmentation": {"min_duration_off": 0.1}, "clustering": tuned}
    with pytest.warns(UserWarning, match="set `clustering: SpectralClustering`"):
        pipeline = Pipeline.from_pretrained(config)
    assert pipeline.segmentation.min_duration_off == 0.1
    assert len(pipeline(sample).speaker_diarization.labels()) == 2


@each_file(HPARAMS / "presets")
def test_a_copied_preset_diarizes(file, demo_turns, request):
    options = {"embedding": request.getfixturevalue("campplus")} if file.stem == "hybrid" else {}
    assert der(demo_turns, eigenturn.diarize(DEMO, config=file, num_speakers=2, **options)) < 5


def test_a_copied_hybrid_preset_starts_from_the_copied_default(sample, campplus):
    config = HPARAMS / "presets/hybrid.yaml"
    result = eigenturn.diarize(sample, config=config, model=SMALL_MODEL, embedding=campplus, budget=0)
    assert_same(result, OUTPUTS["runs"][0])


@each_file(HPARAMS / "pyannote")
def test_a_copied_pipeline_config_builds(file, tmp_path, segmentation, campplus):
    """Local files stand in for the hub's models. pyannote tells their kind by the words in their path."""
    folder = shutil.copytree(RELEASED / "exported/supervector-embedding", tmp_path / "pipeline")
    config = yaml.safe_load(file.read_text())
    local = {
        "pyannote/segmentation-3.0": segmentation,
        "pyannote/wespeaker-voxceleb-resnet34-LM": shutil.copy(campplus, tmp_path / "wespeaker.onnx"),
    }
    params = config["pipeline"]["params"]
    params.update({name: str(local[value]) for name, value in params.items() if value in local})
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    pipeline = Pipeline.from_pretrained(folder)
    assert type(pipeline) is pydoc.locate(config["pipeline"]["name"])
    assert pipeline.instantiated


@pytest.mark.parametrize(
    "file",
    [*sorted(HPARAMS.glob("recipes/*")), HPARAMS / "speechbrain/encoder.yaml"],
    ids=lambda file: file.stem,
)
def test_a_copied_speechbrain_file_builds(file, tmp_path):
    given = {"data_folder": str(tmp_path), "output_folder": str(tmp_path), "model_file": str(SMALL_MODEL)}
    hparams = load_hyperpyyaml(file.read_text(), given, overrides_must_match=False)
    assert hparams.keys() >= {key.value for key, _ in yaml.compose(file.read_text()).value}
    for stage in hparams.values():
        if isinstance(stage, partial):
            inspect.signature(stage.func).bind_partial(*stage.args, **stage.keywords)


def test_every_dotted_name_resolves():
    assert [name for name in (RELEASED / "names.txt").read_text().split() if pydoc.locate(name) is None] == []
