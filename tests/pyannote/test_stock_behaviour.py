"""A program that was written for the stock pipeline works with each of ours."""

import io

import numpy as np
import pyannote.audio.core.io
import pytest
import soundfile
import torch
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pyannote.audio.telemetry import metrics
from pyannote.core import Annotation

from eigenturn import EigenturnError
from eigenturn.pyannote import ConfidenceGate, SpeakerDiarization, SupervectorDiarization
from eigenturn.pyannote.annotations import annotation

SECONDS = 12


@pytest.fixture(scope="module", params=["whole", "subclass", "gate"])
def build(request):
    if request.param != "subclass":
        return {"whole": SupervectorDiarization, "gate": ConfidenceGate}[request.param]
    segmentation = str(request.getfixturevalue("segmentation"))
    return lambda **options: SpeakerDiarization(segmentation=segmentation, segmentation_step=0.5, **options)


@pytest.fixture(scope="module")
def pipeline(build):
    return build()


@pytest.fixture
def file(demo):
    return {"waveform": torch.tensor(demo[: SECONDS * 16000])[None], "sample_rate": 16000}


@pytest.fixture
def spans(monkeypatch):
    """Switches telemetry on, with a tracer that keeps what it is given in memory."""
    kept, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(kept))
    monkeypatch.setattr(metrics, "tracer", provider.get_tracer(__name__))
    monkeypatch.setenv("PYANNOTE_METRICS_ENABLED", "true")
    yield kept
    monkeypatch.setenv("PYANNOTE_METRICS_ENABLED", "false")  # before the real tracer is back


@pytest.mark.parametrize("preload", [False, True])
def test_a_file_object_with_telemetry_on_and_no_torchcodec(pipeline, file, spans, monkeypatch, preload):
    monkeypatch.setattr(pyannote.audio.core.io, "AudioDecoder", None)
    stream = io.BytesIO()
    soundfile.write(stream, file["waveform"][0], 16000, "FLOAT", format="WAV")
    output = pipeline(stream, num_speakers=2, preload=preload)
    (span,) = spans.get_finished_spans()
    assert span.attributes["duration"] == pytest.approx(SECONDS, abs=0.01)
    assert (span.attributes["num_speakers"], len(output.speaker_diarization.labels())) == (2, 2)


def test_a_numpy_integer_picks_the_channel(pipeline, file):
    file["waveform"] = torch.cat([file["waveform"], 0 * file["waveform"]])
    assert pipeline(file | {"channel": np.int64(0)}).speaker_diarization
    assert not pipeline(file | {"channel": np.int64(1)}).speaker_diarization
    with pytest.raises(EigenturnError, match="channels is 'left'"):
        pipeline(file | {"channel": "left"})


def test_counts_follow_pyannotes_rules(pipeline, file):
    assert len(pipeline(file, num_speakers=0, max_speakers=np.inf).speaker_diarization.labels()) == 2
    assert len(pipeline(file, num_speakers=1.0, min_speakers=3).speaker_diarization.labels()) == 1
    with pytest.raises(ValueError, match="min_speakers"):
        pipeline(file, min_speakers=3, max_speakers=2)


def test_legacy_unknown_arguments_and_classes(build, file):
    pipeline = build(legacy=True)
    with pytest.warns(UserWarning, match="return_embeddings"):
        turns = pipeline(file, return_embeddings=True)
    assert isinstance(turns, Annotation)
    classes = pipeline.classes()
    assert turns.labels() == [next(classes), next(classes)]


def test_speakers_take_the_names_of_a_reference_and_keep_their_embeddings(pipeline, file, demo_turns):
    first, second = dict.fromkeys(turn.speaker for turn in demo_turns)
    reference = annotation(demo_turns).rename_labels({first: "Zoe", second: "Abe"})
    files = [file | {"uri": "plain"}, file | {"uri": "named", "annotation": reference}]
    (_, plain), (_, named) = pipeline(files)
    assert next(named.exclusive_speaker_diarization.itertracks(yield_label=True))[2] == "Zoe"
    np.testing.assert_array_equal(named.speaker_embeddings, plain.speaker_embeddings[::-1])
    assert files[0].keys() == {"waveform", "sample_rate", "uri"}
