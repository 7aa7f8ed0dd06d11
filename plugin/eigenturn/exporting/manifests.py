"""Segments as the manifests of other toolkits."""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeAlias

from eigenturn.exporting.segments import Segment
from eigenturn.formats.labels import csv_rows

Files: TypeAlias = dict[Path, bytes]
FACTS = ("speaker", "recording", "start", "end", "purity", "confidence")


class Manifest(StrEnum):
    LHOTSE = "lhotse"
    NEMO = "nemo"
    KALDI = "kaldi"
    SPEECHBRAIN = "speechbrain"


def table(segments: Sequence[Segment]) -> Files:
    columns = ("id", *FACTS, "channel", "audio", "offset", "duration")
    rows = ([getattr(segment, column) for column in columns] for segment in segments)
    return {Path("segments.csv"): csv_rows([columns, *rows]).encode()}


def audio_folder(segments: Sequence[Segment], clips: Path) -> bytes:
    """Hugging Face's `metadata.jsonl`, which unlike its CSV keeps a speaker called 007 as text."""
    return _json_lines(
        {"file_name": segment.audio.relative_to(clips).as_posix(), "id": segment.id}
        | {name: getattr(segment, name) for name in FACTS}
        for segment in segments
        if segment.audio.is_relative_to(clips)
    )


def lhotse(segments: Sequence[Segment]) -> Files:
    cuts = (
        {
            "id": segment.id,
            "start": segment.offset,
            "duration": segment.duration,
            "channel": 0,
            "supervisions": [_supervision(segment) | {"start": 0.0}],
            "recording": _recording(segment),
            "type": "MonoCut",
        }
        for segment in segments
    )
    manifests = {
        "recordings": map(_recording, _one_a_file(segments)),
        "supervisions": map(_supervision, segments),
        "cuts": cuts,
    }
    return {
        Path(f"lhotse/{name}.jsonl.gz"): gzip.compress(_json_lines(entries), mtime=0)
        for name, entries in manifests.items()
    }


def nemo(segments: Sequence[Segment]) -> Files:
    """Speaker recognition reads `label`, and speech recognition needs a `text`."""
    entries = (
        {"audio_filepath": str(s.audio), "offset": s.offset, "duration": s.duration}
        | {"label": s.speaker, "text": "", "id": s.id}
        for s in segments
    )
    return {Path("nemo/manifest.json"): _json_lines(entries)}


def kaldi(segments: Sequence[Segment]) -> Files:
    """Every file is sorted as in the C locale. `text` has no words, but Lhotse needs it."""
    by_speaker = defaultdict(list)
    for segment in segments:
        by_speaker[segment.speaker].append(segment.id)
    files = _one_a_file(segments)
    tables = {
        "wav.scp": (f"{s.audio_id} {s.audio}" for s in files),
        "reco2dur": (f"{s.audio_id} {s.audio_samples / s.sample_rate:.6f}" for s in files),
        "segments": (f"{s.id} {s.audio_id} {s.offset:.6f} {s.offset + s.duration:.6f}" for s in segments),
        "utt2spk": (f"{s.id} {s.speaker}" for s in segments),
        "spk2utt": (" ".join([speaker, *sorted(ids)]) for speaker, ids in by_speaker.items()),
        "text": (s.id for s in segments),
    }
    return {
        Path("kaldi", name): "".join(f"{line}\n" for line in sorted(lines)).encode()
        for name, lines in tables.items()
    }


def speechbrain(segments: Sequence[Segment]) -> Files:
    """JSON, since its CSV cannot hold a `$`. It reads each text as a format string, so braces are doubled."""
    entries = {
        segment.id: {
            "wav": {
                "file": str(segment.audio).replace("{", "{{").replace("}", "}}"),
                "start": segment.first_sample,
                "stop": segment.stop_sample,
            },
            "duration": segment.duration,
            "spk_id": segment.speaker,
        }
        for segment in segments
    }
    return {Path("speechbrain/manifest.json"): json.dumps(entries, indent=1).encode()}


WRITERS: dict[Manifest, Callable[[Sequence[Segment]], Files]] = {
    Manifest.LHOTSE: lhotse,
    Manifest.NEMO: nemo,
    Manifest.KALDI: kaldi,
    Manifest.SPEECHBRAIN: speechbrain,
}


def _recording(segment: Segment) -> dict[str, Any]:
    return {
        "id": segment.audio_id,
        "sources": [{"type": "file", "channels": [0], "source": str(segment.audio)}],
        "sampling_rate": segment.sample_rate,
        "num_samples": segment.audio_samples,
        "duration": segment.audio_samples / segment.sample_rate,
        "channel_ids": [0],
    }


def _supervision(segment: Segment) -> dict[str, Any]:
    return {
        "id": segment.id,
        "recording_id": segment.audio_id,
        "start": segment.offset,
        "duration": segment.duration,
        "channel": 0,
        "speaker": segment.speaker,
        "custom": {"purity": segment.purity, "confidence": segment.confidence},
    }


def _one_a_file(segments: Iterable[Segment]) -> list[Segment]:
    return list({segment.audio_id: segment for segment in segments}.values())


def _json_lines(entries: Iterable[dict[str, Any]]) -> bytes:
    """ASCII, since the toolkits open them in the locale's encoding."""
    return "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()
