"""A trained model as a folder to publish: no audio, no speakers' names, and no local paths."""

import io
from pathlib import Path

import torch

from eigenturn import __version__
from eigenturn.formats.files import write_atomically
from eigenturn.model import FILE_NAME, Model
from eigenturn.presets import HPARAMS
from eigenturn.speechbrain.embedding import SupervectorEmbedding

CARD = """\
---
library_name: speechbrain
tags: [speechbrain, eigenturn, speaker-diarization, speaker-embedding]
---

# A model for eigenturn

It finds who speaks when in a recording, on a CPU. It is not meant for identifying people.

## Use

With eigenturn {version} or later, and this folder's path or `hf://OWNER/NAME` as MODEL:

```sh
eigenturn diarize call.wav --model MODEL
eigenturn export-pyannote supervector-diarization --model MODEL -o pipeline/
```

```python
from eigenturn.speechbrain import SupervectorEncoder

print(SupervectorEncoder.from_hparams("MODEL").diarize_file("call.wav").turns)
```

## Training

{origin} The data: {data}.

## Validation

{verdict}

## Licence and credits

The training recipe does not know your data's. State them here before you publish.
"""
ADAPTED = (
    "It was adapted from the model with the identity `{}`, whose credits and licences hold for it too. "
    "Those of eigenturn's bundled model are in its model card."
)


def write_hub_folder(folder: Path, model: Model, initial: Model | None, data: str, verdict: str) -> None:
    model.save(folder / FILE_NAME)
    write_atomically(folder / "hyperparams.yaml", (HPARAMS / "speechbrain" / "encoder.yaml").read_bytes())
    torch.save(SupervectorEmbedding(folder).state_dict(), checkpoint := io.BytesIO())
    write_atomically(folder / "embedding_model.ckpt", checkpoint.getvalue())
    origin = "It was trained from scratch." if initial is None else ADAPTED.format(initial.identity)
    card = CARD.format(version=__version__, origin=origin, data=data, verdict=verdict)
    write_atomically(folder / "README.md", card.encode())
