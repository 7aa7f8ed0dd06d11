#!/usr/bin/env python3
"""DER and time by stage for pyannote's pipeline with CAM++, with supervectors, and with both. One core.

python recipes/benchmark/pyannote_stages.py SET... --models FOLDER [--sample 2]

FOLDER is one that peer_models.py filled. Sets whose names start with `real` are used whole.
"""

import argparse
import shutil
import time
from collections import Counter
from pathlib import Path
from typing import Any

import torch

from eigenturn.audio import read_samples
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.scoring import DerComponents
from eigenturn.runtime import switch_off_telemetry

RATE = 16000


def build(models: Path) -> dict[str, Any]:
    from pyannote.audio import Model, pipelines

    from eigenturn.pyannote import SpeakerDiarization, SupervectorEmbedding
    from eigenturn.pyannote.speaker_diarization import NoPlda

    # pyannote takes an ONNX file for WeSpeaker's, whose layout CAM++ shares, if its path says so.
    campplus = str(shutil.copy(models / "campplus.onnx", models / "wespeaker-campplus.onnx"))
    shared: dict[str, Any] = {
        "segmentation": Model.from_pretrained(models / "segmentation.bin"),
        "segmentation_batch_size": 32,
        "embedding_exclude_overlap": True,
    }

    def stock(embedding: Any) -> Any:
        options: dict[str, Any] = shared | {"embedding": embedding, "clustering": "AgglomerativeClustering"}
        tuned = SpeakerDiarization(**options).default_parameters()
        return pipelines.SpeakerDiarization(**options, plda=NoPlda(), embedding_batch_size=32).instantiate(
            tuned
        )

    return {
        "stock, CAM++": stock(campplus),
        "stock, SupervectorEmbedding": stock(SupervectorEmbedding()),
        "ours, supervectors": SpeakerDiarization(**shared),
        "ours, both": SpeakerDiarization(**shared, embedding=campplus, fuse=True),
    }


def timed(pipeline: Any, file: dict[str, Any], count: int | None, seconds: Counter[str]) -> Any:
    """Adds the milliseconds of each stage to `seconds`."""
    ends = {"start": time.process_time()}
    output = pipeline(
        file, num_speakers=count, hook=lambda step, *_, **__: ends.update({step: time.process_time()})
    )
    embedded = ends.get("embeddings", ends["speaker_counting"])
    seconds["segmentation"] += round(1000 * (ends["segmentation"] - ends["start"]))
    seconds["embedding"] += round(1000 * (embedded - ends["speaker_counting"]))
    seconds["rest"] += round(
        1000 * (time.process_time() - embedded + ends["speaker_counting"] - ends["segmentation"])
    )
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--sample", type=int, default=2, help="the first files of each other set")
    options = parser.parse_args()
    switch_off_telemetry()
    torch.set_num_threads(1)
    from eigenturn.pyannote.annotations import turns_of

    systems, audio_seconds = build(options.models), 0.0
    errors = {(name, folder): DerComponents() for name in systems for folder in options.folders}
    times: dict[str, Counter[str]] = {name: Counter() for name in systems}
    for folder in options.folders:
        recordings = referenced_items(folder)
        for item in recordings if folder.name.startswith("real") else recordings[: options.sample]:
            waveform = torch.from_numpy(read_samples(item.path, RATE))[None]
            shared: dict[str, Any] = {}
            audio_seconds += waveform.shape[1] / RATE
            for name, pipeline in systems.items():
                # In this mode pyannote keeps the segmentation in the file, so it is computed once for all.
                pipeline.training = True
                file = {"uri": item.name, "waveform": waveform, "sample_rate": RATE} | shared
                output = timed(pipeline, file, 2 if "calls" in folder.name else None, times[name])
                shared = {pipeline.CACHED_SEGMENTATION: file[pipeline.CACHED_SEGMENTATION]}
                errors[name, folder] += item.score(turns_of(output.speaker_diarization))

    print(f"Segmentation: {max(t['segmentation'] for t in times.values()) / audio_seconds:.1f} ms a second")
    print("| Pipeline |", *(f"{folder.name} |" for folder in options.folders), "Embedding | The rest |")
    for name, spent in times.items():
        by_set = [errors[name, folder].rates() for folder in options.folders]
        cells = [f"{rates['DER']:.1f} / {rates['SER']:.1f} |" for rates in by_set]
        print(
            f"| {name} |",
            *cells,
            *(f"{spent[stage] / audio_seconds:.2f} |" for stage in ("embedding", "rest")),
        )


if __name__ == "__main__":
    main()
