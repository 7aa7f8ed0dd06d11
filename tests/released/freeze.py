"""Write the frozen files. It runs under release 0.1.0, whose private names it uses; see README.md."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import torch
from pyannote.audio import Pipeline

import eigenturn
from eigenturn.audio import open_audio, read_samples
from eigenturn.formats import rttm
from eigenturn.model import Model
from eigenturn.presets import load_diarizer
from eigenturn.pyannote import SupervectorEmbedding

RELEASE = Path(eigenturn.__file__).parents[2]
FROZEN = Path(__file__).parent / "0.1.0"
MODEL = FROZEN / "model.safetensors"
RECORDINGS = {
    "sample": Path(distribution("pyannote.audio").locate_file("pyannote/audio/sample/sample.wav")),
    "demo": RELEASE / "recipes/demo/synthetic_conversation.opus",
}
RUNS = [
    ("default", {}),
    ("default", {"num_speakers": 3}),
    ("default", {"detector": "transient"}),
    ("pca", {}),
]
COMPONENTS = ["supervector-diarization", "confidence-gate", "supervector-embedding", "speaker-diarization"]
DIMENSIONS = 16


def small_model():
    model, diarizer = Model.load(), load_diarizer()
    vectors = []
    for path in RECORDINGS.values():
        with open_audio(path) as audio:
            vectors.append(diarizer.method.voiceprints(*diarizer.listen(audio, None), wide=False).vectors)
    axes = np.linalg.svd(np.concatenate(vectors))[2][:DIMENSIONS].T
    whitening = model.speakers.narrow_whitening
    basis = whitening.matrix @ axes

    def first(gmm, index):
        weights = gmm.weights[index]
        return type(gmm)(weights / weights.sum(-1, keepdims=True), gmm.means[index], gmm.variances[index])

    def branch(whole, components):
        width = whole.ubms.means.shape[2]
        frames = replace(
            whole.frames, weights=whole.frames.weights[:, :width], bias=whole.frames.bias[:width]
        )
        ubms = first(whole.ubms, np.s_[:1, :components])
        return replace(
            whole, frames=frames, ubms=ubms, projection=whole.projection[: components * width] @ basis
        )

    # The two differ, so that a migration which swapped them would be noticed.
    narrow_whitening = replace(whitening, mean=whitening.mean @ basis / 3, matrix=np.eye(DIMENSIONS))
    wide_whitening = replace(narrow_whitening, matrix=np.diag(np.linspace(1, 1.5, DIMENSIONS)))
    speakers = type(model.speakers)(
        branch(model.speakers.narrow, 64), branch(model.speakers.wide, 4), narrow_whitening, wide_whitening
    )
    nap = np.linalg.qr(model.cepstral.nap[: 32 * 19, :2])[0]
    cepstral = replace(model.cepstral, ubm=first(model.cepstral.ubm, np.s_[:32]), nap=nap)
    pyramid = model.transient.pyramid
    pyramid = replace(pyramid, points=pyramid.points[::15], residuals=pyramid.residuals[:, ::15])
    transient = replace(model.transient, pyramid=pyramid)
    return replace(model, speakers=speakers, cepstral=cepstral, transient=transient)


def outcome(result):
    turns = [[turn.start, turn.end, turn.speaker, turn.confidence] for turn in result.turns]
    return {"turns": turns, "expected_error": result.confidence.expected_error}


def model_outputs():
    for name, path in RECORDINGS.items():
        for preset, options in RUNS:
            result = eigenturn.diarize(path, config=preset, model=MODEL, **options)
            yield {"recording": name, "preset": preset, "options": options} | outcome(result)


def judged():
    path = RECORDINGS["sample"]
    with open_audio(path) as audio:
        turns = rttm.read(path.with_suffix(".rttm"))["sample"]
        return outcome(load_diarizer(model=MODEL).judge(audio, "sample", turns))


def exported(component, segmentation):
    folder = FROZEN / "exported" / component
    options = ["--segmentation", segmentation] if component in COMPONENTS[2:] else []
    command = ["export-pyannote", component, "-o", folder, "--model", MODEL, *options]
    subprocess.run([sys.executable, "-m", "eigenturn", *command], check=True)
    output = Pipeline.from_pretrained(folder)(RECORDINGS["sample"], num_speakers=2)
    shutil.rmtree(folder / "segmentation", ignore_errors=True)
    (folder / MODEL.name).unlink(missing_ok=True)
    return [[part.start, part.end, name] for part, _, name in output.speaker_diarization.itertracks(True)]


def dotted_names():
    files = [RELEASE / "README.md", *RELEASE.glob("docs/*.md"), *RELEASE.glob("hparams/*/*.yaml")]
    text = "\n".join(file.read_text() for file in files)
    names = set(re.findall(r"\beigenturn(?:\.\w+)+", text))
    for module, imported in re.findall(r"from (eigenturn[\w.]*) import (.+)", text):
        names |= {f"{module}.{name.strip()}" for name in imported.split(",")}
    return sorted(names)


if __name__ == "__main__":
    shutil.copytree(RELEASE / "hparams", FROZEN / "hparams")
    (FROZEN / "names.txt").write_text("\n".join(dotted_names()) + "\n")
    small_model().save(MODEL)
    samples = torch.from_numpy(read_samples(RECORDINGS["sample"], 16000))
    outputs = {
        "runs": list(model_outputs()),
        "judged": judged(),
        "embedding": SupervectorEmbedding(MODEL)(samples[None, None])[0].tolist(),
        "exported": {component: exported(component, sys.argv[1]) for component in COMPONENTS},
    }
    (FROZEN / "outputs.json").write_text(json.dumps(outputs) + "\n")
