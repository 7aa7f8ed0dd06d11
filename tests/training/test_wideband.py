from dataclasses import replace

import numpy as np

import eigenturn
from eigenturn.audio import read_samples
from eigenturn.model import Model
from eigenturn.training.wideband import sparing_wideband


def test_wide_band_audio_gets_the_initial_models_turns_whatever_was_learnt_of_calls(demo, tmp_path):
    model = Model.load()
    speakers, encoder, merges = model.speakers, model.speakers.encoder, model.redundancy
    ruined = replace(
        speakers,
        narrow=replace(speakers.narrow, projection=speakers.narrow.projection[::-1]),
        wide_whitening=speakers.narrow_whitening,
        encoder=sparing_wideband(
            replace(encoder, wccn=replace(encoder.wccn, mean=encoder.wccn.mean + 9)), encoder
        ),
    )
    eager = tuple(replace(own, judge=replace(own.judge, bias=own.judge.bias + 50)) for own in merges.networks)
    adapted = replace(
        model,
        speakers=sparing_wideband(ruined, speakers),
        redundancy=sparing_wideband(replace(merges, networks=eager), merges),
    )
    adapted.save(tmp_path / "model.safetensors")
    for options in ({}, {"num_speakers": 4}):  # a wrong count is a risk, at which the encoder runs
        before, after = (
            eigenturn.diarize(demo, sample_rate=16000, model=m, **options) for m in (None, tmp_path)
        )
        assert after.turns == before.turns
    assert not np.allclose(after.speaker_embeddings["SPEAKER_00"], before.speaker_embeddings["SPEAKER_00"])
    call = read_samples(demo, 8000, 16000)
    assert len(eigenturn.diarize(call, sample_rate=8000, model=tmp_path).speakers) == 1
