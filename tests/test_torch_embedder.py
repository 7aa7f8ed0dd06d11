import json
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from speechbrain.utils.checkpoints import Checkpointer

from eigenturn.model import SCHEMA, Model
from eigenturn.model.storage import Kind
from eigenturn.speechbrain import SupervectorEmbedding
from eigenturn.supervectors.embedder import Embedded, Embedder
from eigenturn.torch_embedder import WaveformEncoder
from support import ROOT

RELEASED = ROOT / "tests/released/0.1.0"


@dataclass(frozen=True)
class Layered:
    """An embedder with parts that the bundled one lacks."""

    inner: Embedder
    layers: tuple

    n_bands = property(lambda self: self.inner.n_bands)
    dimension = property(lambda self: self.layers[-1].shape[1])

    def __call__(self, frames, weights):
        vectors = self.inner(frames, weights).vectors @ self.layers[0] @ self.layers[1]
        return Embedded(vectors, vectors)


@pytest.fixture
def layered(monkeypatch):
    monkeypatch.setitem(SCHEMA, "layered", Kind(Layered, "inner", "layers"))
    model, rng = Model.load(), np.random.default_rng(0)
    inner = model.speakers.telephone
    layers = tuple(rng.standard_normal(shape, np.float32) for shape in [(inner.dimension, 7), (7, 5)])
    return WaveformEncoder(replace(model, speakers=SimpleNamespace(telephone=Layered(inner, layers))))


def test_a_checkpoint_adds_and_removes_parts(layered, demo):
    clip, bundled = torch.tensor(demo[None, :32000]), WaveformEncoder(Model.load())
    encoder = WaveformEncoder(Model.load()).requires_grad_(False)
    for source in (layered, bundled):
        encoder.load_state_dict(source.state_dict())
        assert encoder.dimension == source.dimension
        assert dict(encoder.named_parameters()).keys() == dict(source.named_parameters()).keys()
        assert not any(parameter.requires_grad for parameter in encoder.parameters())
        torch.testing.assert_close(encoder(clip), source(clip))
    assert layered(clip).shape == (1, 5)


def test_loading_keeps_the_parameters_that_an_optimizer_holds():
    encoder = WaveformEncoder(Model.load())
    before = list(encoder.parameters())
    encoder.load_state_dict(WaveformEncoder(Model.load()).state_dict())
    assert all(then is now for then, now in zip(before, encoder.parameters(), strict=True))


def test_speechbrain_recovers_the_first_releases_state(tmp_path, sample_samples):
    """That release gave both frameworks' modules the same state."""
    state = torch.load(
        RELEASED / "exported/supervector-embedding/embedding/pytorch_model.bin", weights_only=False
    )
    module = SupervectorEmbedding()
    checkpointer = Checkpointer(tmp_path, {"embedding_model": module})
    torch.save(state["state_dict"], checkpointer.save_checkpoint().paramfiles["embedding_model"])
    checkpointer.recover_if_possible()
    expected = json.loads((RELEASED / "outputs.json").read_text())["embedding"]
    vector = module(torch.tensor(sample_samples)[None])[0, 0]
    torch.testing.assert_close(vector, torch.tensor(expected), atol=1e-4, rtol=0)
