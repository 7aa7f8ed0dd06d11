import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
import safetensors.numpy

from eigenturn import EigenturnError
from eigenturn.audio import open_audio
from eigenturn.model import BUNDLED, Model, storage
from eigenturn.model.migrations import FORMAT_VERSION
from eigenturn.model.storage import Kind
from eigenturn.presets import load_diarizer
from support import DEMO, SMALL_MODEL


def test_saving_and_loading_lose_nothing(tmp_path):
    Model.load().save(tmp_path / "model.safetensors")
    assert storage.read_version(tmp_path / "model.safetensors") == FORMAT_VERSION
    with np.printoptions(threshold=20, floatmode="unique"):
        assert repr(Model.load(tmp_path)) == repr(Model.load())
    Model.load(tmp_path).save(tmp_path / "again.safetensors")
    assert (tmp_path / "again.safetensors").read_bytes() == (tmp_path / "model.safetensors").read_bytes()


def test_the_identity_follows_only_the_parts_that_make_speaker_embeddings(tmp_path):
    model, other = Model.load(), Model.load(SMALL_MODEL)
    replace(other, filterbank=model.filterbank, speakers=model.speakers).save(tmp_path / "refitted")
    assert Model.load(tmp_path / "refitted").identity == model.identity
    wccn = replace(model.speakers.narrow_whitening, mean=model.speakers.narrow_whitening.mean + 1e-3)
    assert replace(model, speakers=replace(model.speakers, narrow_whitening=wccn)).identity != model.identity
    assert other.identity == "3b31e92a0b81630f"  # users store it, so no release may change it


def test_the_bundled_model_is_small():
    assert BUNDLED.stat().st_size <= 8_000_000


def test_the_stored_segment_length_is_honoured(tmp_path):
    model = Model.load(SMALL_MODEL)
    replace(model, redundancy=replace(model.redundancy, segment=0.5)).save(tmp_path / "short")
    for path, longest in [(SMALL_MODEL, 1.0), (tmp_path / "short", 0.5)]:
        diarizer = load_diarizer(model=path)
        with open_audio(DEMO) as audio:
            embeddings = diarizer.method.embed(*diarizer.features_and_vad(audio, None))
        assert 0.9 * longest < embeddings.seconds.max() <= longest


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    header = {"eigenturn": json.dumps({"format_version": 99})}
    safetensors.numpy.save_file({}, tmp_path / "m", metadata=header)
    with pytest.raises(EigenturnError, match=r"format 99.*upgrade"):
        Model.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("change", "named"), [({"kind": "transformer"}, "transformer"), ({"dither": 1}, "filterbank.dither")]
)
def test_so_does_a_later_kind_or_entry(tmp_path, change, named):
    Model.load(SMALL_MODEL).save(tmp_path / "m")
    tree = storage.read(tmp_path / "m")
    tree["filterbank"] |= change
    storage.write(tmp_path / "m", FORMAT_VERSION, tree)
    with pytest.raises(EigenturnError, match=f"`{named}`.*upgrade"):
        Model.load(tmp_path / "m")


def headed(**header):
    return safetensors.numpy.save({}, metadata={"eigenturn": json.dumps(header)})


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"not a model",
        safetensors.numpy.save({"a": np.zeros(1)}),
        headed(format_version=1, settings={}),
        headed(format_version=None),
        headed(format_version=2, settings={"kind": "model"}),
        headed(format_version=2, settings={"kind": "mfcc"}),
    ],
)
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(EigenturnError, match="not an eigenturn model"):
        Model.load(tmp_path / "m")


@dataclass(frozen=True)
class Layer:
    weights: np.ndarray


@dataclass(frozen=True)
class Network:
    layers: tuple
    strides: tuple = ()


@dataclass(frozen=True)
class LaterNetwork:
    steps: tuple
    blocks: tuple
    head: Layer | None = None


SCHEMA = {"layer": Kind(Layer, "weights"), "network": Kind(Network, "layers", "strides")}


def stored(path, network):
    storage.write(path, FORMAT_VERSION, storage.to_tree(network, SCHEMA))
    return storage.read(path)


def test_fields_can_be_renamed_reordered_and_added(tmp_path):
    tree = stored(tmp_path / "m", Network(tuple(Layer(np.full(1, i)) for i in range(12)), ((1, 2), (2, 2))))
    later = SCHEMA | {"network": Kind(LaterNetwork, "head", layers="blocks", strides="steps")}
    network = storage.from_tree(tree, later)
    assert [layer.weights[0] for layer in network.blocks] == list(range(12))
    assert (network.steps, network.head) == (((1, 2), (2, 2)), None)


def test_a_field_cannot_be_left_out_of_the_file_by_accident():
    with pytest.raises(TypeError, match="strides"):
        Kind(Network, "layers")


def test_float16_is_used_only_where_it_loses_nothing(tmp_path):
    exact = np.array([0.1, 1e6], np.float32)
    rounded = np.array([0.1, 3], np.float16).astype(np.float32)
    network = storage.from_tree(stored(tmp_path / "m", Network((exact, rounded))), SCHEMA)
    on_disk = safetensors.numpy.load_file(tmp_path / "m")
    assert (on_disk["layers.0"].dtype, on_disk["layers.1"].dtype) == (np.float32, np.float16)
    np.testing.assert_array_equal(network.layers, np.array([exact, rounded]), strict=True)
