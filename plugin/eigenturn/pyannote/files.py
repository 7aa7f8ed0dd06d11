"""What pyannote hands a pipeline: audio files, and the paths in a config."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeAlias

from huggingface_hub import hf_hub_download
from pyannote.audio import Pipeline

from eigenturn.audio import Audio, open_audio

File: TypeAlias = Mapping[str, Any]
ConfigPath: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class TakesEachArgumentOnce(Pipeline):
    """`Optimizer` passes a file's `pipeline_kwargs` as arguments, and `Pipeline` adds them again."""

    def __call__(self, file: Any, **arguments: Any) -> Any:
        own = file.get("pipeline_kwargs", {}) if isinstance(file, Mapping) else {}
        fresh = {name: value for name, value in arguments.items() if name not in own or own[name] != value}
        return super().__call__(file, **fresh)


def open_file(file: File) -> AbstractContextManager[Audio]:
    source = (
        rewound(file)["waveform"].detach().cpu().float() if "waveform" in file else rewound(file)["audio"]
    )
    channel = file.get("channel")
    return open_audio(
        source,
        file.get("sample_rate"),
        channel if isinstance(channel, int) else "mix" if channel == "downmix" else "auto",
    )


def rewound(file: File) -> File:
    """pyannote's own pipelines can be run twice on one file object."""
    if "waveform" not in file and hasattr(file["audio"], "seek"):
        file["audio"].seek(0)
    return file


def resolved(path: ConfigPath) -> str | os.PathLike[str]:
    """pyannote turns `$model/name` into a mapping, whose checkpoint is a folder or a hub repository."""
    if not isinstance(path, Mapping):
        return path
    if Path(path["checkpoint"]).is_dir():
        return Path(path["checkpoint"]) / path["subfolder"]
    options: dict[str, Any] = {name: path.get(name) for name in ("revision", "token", "cache_dir")}
    return hf_hub_download(path["checkpoint"], path["subfolder"], **options)
