"""`eigenturn export-pyannote`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.cli import options
from eigenturn.errors import blaming
from eigenturn.formats.outputs import OutputFolder


class Component(StrEnum):
    DIARIZATION = "supervector-diarization"
    EMBEDDING = "supervector-embedding"
    SPEAKER_DIARIZATION = "speaker-diarization"
    FUSION = "fusion"
    SPECTRAL = "spectral-clustering"
    PCA = "pca-clustering"
    GATE = "confidence-gate"


def export_pyannote(
    component: Annotated[
        Component, typer.Argument(metavar="COMPONENT", help=f"One of {', '.join(Component)}.")
    ],
    output_dir: Annotated[Path, typer.Option("--output-dir", "-o", help="The pipeline folder to write.")],
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="PIPELINE",
            help="Your own pipeline's folder, config or hub name; what is not replaced is kept.",
        ),
    ] = None,
    segmentation: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A segmentation checkpoint, or its name on the hub.")
    ] = None,
    model: options.ModelPath = None,
    config: Annotated[
        str | None, typer.Option(metavar="PRESET_OR_YAML", help="A preset, such as a tuned one.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a folder that pyannote.audio's Pipeline.from_pretrained loads."""
    with blaming("export-pyannote needs eigenturn[pyannote]", ModuleNotFoundError):
        from eigenturn.pyannote.export import pipeline_files

    files = pipeline_files(component, start, segmentation, model, config)
    folder = OutputFolder(output_dir, overwrite)
    for name in files:
        folder.check(name)
    for name, content in files.items():
        folder.write(name, content)
