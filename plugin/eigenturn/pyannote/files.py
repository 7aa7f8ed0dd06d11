"""What pyannote hands a pipeline: audio files, and the paths in a config."""

import os
from collections import ChainMap
from collections.abc import Mapping, MutableMapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias
from warnings import warn

import numpy as np
import pyannote.audio
import torch
from huggingface_hub import hf_hub_download
from pyannote.database import ProtocolFile

from eigenturn.audio import Audio, open_audio
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.features import WIDE_RATE

File: TypeAlias = MutableMapping[str, Any]
ConfigPath: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

DURATION = "eigenturn/duration"  # the key under which whoever reads a file leaves its seconds
CHANNELS = {None: "auto", "all": "auto", "random": "auto", "downmix": "mix"}  # pyannote's words, in ours


class DecodedFile(ChainMap[str, Any]):
    """A file with a mono waveform: the mix of those channels in which `guide` finds the speech.

    Stock pipelines would seek in the file for every chunk, which fails on MP3, and needs torchcodec.
    """

    def __init__(self, file: File, guide: Diarizer) -> None:
        uri = file.get("uri", "audio")
        with guide.speech_channels(partial(open_file, file)) as audio:
            samples = np.concatenate([np.zeros(0, np.float32), *audio.blocks(WIDE_RATE)])
        for warning in audio.warnings:
            warn(f"{uri}: {warning}", stacklevel=2)
        file[DURATION] = len(samples) / WIDE_RATE
        waveform = torch.from_numpy(samples)[None] if len(samples) else torch.zeros(1, 1)
        super().__init__({"uri": uri, "waveform": waveform, "sample_rate": WIDE_RATE, "channel": 0}, file)

    def __setitem__(self, key: str, value: Any) -> None:
        """What hooks and `Optimizer` note belongs in the caller's file."""
        self.maps[-1][key] = value


def prepared(file: Any, pipeline: pyannote.audio.Pipeline) -> File:
    """Any of pyannote's forms as a mapping, with what the pipeline's preprocessors add."""
    file = pyannote.audio.Audio.validate_file(file)
    return ProtocolFile(file, lazy=pipeline.preprocessors) if hasattr(pipeline, "preprocessors") else file


def open_file(file: File) -> AbstractContextManager[Audio]:
    source = file["waveform"].detach().cpu().float() if "waveform" in file else file["audio"]
    if hasattr(source, "seekable") and source.seekable():
        source.seek(0)  # pyannote's own pipelines can be run twice on one file object
    channel: Any = file.get("channel")
    return open_audio(source, file.get("sample_rate"), CHANNELS.get(channel, channel))


def resolved(path: ConfigPath) -> str | os.PathLike[str]:
    """pyannote turns `$model/name` into a mapping, whose checkpoint is a folder or a hub repository."""
    if not isinstance(path, Mapping):
        return path
    if Path(path["checkpoint"]).is_dir():
        return Path(path["checkpoint"]) / path["subfolder"]
    options: dict[str, Any] = {name: path.get(name) for name in ("revision", "token", "cache_dir")}
    return hf_hub_download(path["checkpoint"], path["subfolder"], **options)
