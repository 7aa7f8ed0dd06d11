#!/usr/bin/env python3
"""Run one system on WAV files, in its own environment and on one thread, for peers.py.

python recipes/benchmark/systems.py SYSTEM [EMBEDDING] < jobs.json > results.json
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

Turns = list[tuple[float, float, str]]
System = Callable[[str, int | None], Turns]


def senko() -> System:
    import senko
    import torch

    torch.set_num_threads(1)
    diarizer = senko.Diarizer(device="cpu", warmup=False)

    def run(path: str, count: int | None) -> Turns:
        diarizer.spectral_cluster.cluster.k = count  # it has no argument for the count
        result = diarizer.diarize(path)
        return [(t["start"], t["end"], t["speaker"]) for t in result["merged_segments"]] if result else []

    return run


def pydiar() -> System:
    from pydiar.models import BinaryKeyDiarizationModel
    from scipy.io import wavfile

    def run(path: str, _count: int | None) -> Turns:
        segments = BinaryKeyDiarizationModel().diarize(*wavfile.read(path))
        return [(float(s.start), float(s.start + s.length), str(s.speaker_id)) for s in segments]

    return run


def hybrid_resemblyzer(weights: str) -> System:
    """Its package needs librosa and webrtcvad, so its network and features are made here."""
    import torch
    import torchaudio

    torch.set_num_threads(1)
    layers = {"lstm": torch.nn.LSTM(40, 256, 3, batch_first=True), "linear": torch.nn.Linear(256, 256)}
    network = torch.nn.ModuleDict(layers)
    state = torch.load(weights, "cpu", weights_only=True)["model_state"]
    network.load_state_dict({name: state[name] for name in network.state_dict()})
    mel = torchaudio.transforms.MelSpectrogram(n_mels=40, hop_length=160, norm="slaney", mel_scale="slaney")

    @torch.inference_mode()
    def embed(samples: Any) -> Any:
        waveform = torch.from_numpy(samples * 10 ** (-30 / 20) / samples.std())  # it is trained at -30 dBFS
        last_states = network["lstm"](mel(waveform).T)[1][0]
        return network["linear"](last_states[-1]).relu().numpy()

    return preset("hybrid", embed)


def preset(name: str, embedding: Any = None) -> System:
    import eigenturn

    def run(path: str, count: int | None) -> Turns:
        result = eigenturn.diarize(path, num_speakers=count, config=name, embedding=embedding)
        return [(turn.start, turn.end, turn.speaker) for turn in result.turns]

    return run


def main() -> None:
    name, results = sys.argv[1], []
    with redirect_stdout(sys.stderr):
        others: dict[str, Callable[..., System]] = {
            "senko": senko,
            "pydiar": pydiar,
            "hybrid-resemblyzer": hybrid_resemblyzer,
        }
        system = others[name](*sys.argv[2:]) if name in others else preset(*sys.argv[1:])
        for path, count in json.load(sys.stdin):
            began = time.process_time()
            turns = system(path, count)
            results.append({"turns": turns, "seconds": time.process_time() - began})
    # getrusage's peak would start from the size of the process that launched this one.
    kilobytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    json.dump({"files": results, "megabytes": int(kilobytes) / 1024}, sys.stdout)


if __name__ == "__main__":
    main()
