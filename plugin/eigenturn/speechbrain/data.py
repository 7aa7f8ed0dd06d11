"""The prepare step of the recipes that diarize: from a user's data to manifests, and reading those."""

import json
from pathlib import Path
from typing import Any

from speechbrain.utils.distributed import run_on_main

from eigenturn.data.datasets import Item, folder_items, protocol_items
from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.files import write_atomically
from eigenturn.formats.manifest import manifest_rows
from eigenturn.turns import SpeakerCount, Turn

DATA_KEYS = ("data_folder", "protocol", "output_folder", "skip_prep")
TRIAL_KEYS = ("reference_speech", "num_speakers", "min_speakers", "max_speakers", "collar", "score_overlap")
SPLITS = {"dev": "development", "eval": "test"}


def load_splits(hparams: dict[str, Any]) -> tuple[list[Item], list[Item]]:
    """The recordings to tune on, which may be none, and those to report on."""
    output = Path(str(hparams["output_folder"]))
    if not hparams["skip_prep"]:
        run_on_main(prepare, args=[Path(str(hparams["data_folder"])), hparams["protocol"], output])
    dev, evaluation = (_read(output / "save" / f"{split}.json") for split in SPLITS)
    if not evaluation:
        raise EigenturnError(
            f"{hparams['protocol'] or hparams['data_folder']}: has no recordings to report on"
        )
    return dev, evaluation


def prepare(data: Path, protocol: str | None, output: Path) -> None:
    """With a `protocol`, `data` is its database.yml, or the folder that holds that."""
    for split, subset in SPLITS.items():
        if protocol:
            items = protocol_items(data / "database.yml" if data.is_dir() else data, protocol, subset)
        elif all((data / name).is_dir() for name in SPLITS):
            items = folder_items(data / split, output)
        else:
            items = folder_items(data, output) if split == "eval" else []
        lines = [f"{json.dumps(item.name)}: {json.dumps(_entry(item))}" for item in items]
        write_atomically(output / "save" / f"{split}.json", ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def speaker_count(item: Item, hparams: dict[str, Any]) -> SpeakerCount:
    """`num_speakers` may be `reference`."""
    given = hparams["num_speakers"]
    if given == "reference":
        if item.reference is None:
            raise EigenturnError(f"{item.path}: has no reference to take the number of speakers from")
        given = max(len({turn.speaker for turn in item.reference}), 1)
    return SpeakerCount.from_options(given, hparams["min_speakers"], hparams["max_speakers"])


def _entry(item: Item) -> dict[str, Any]:
    turns = None if item.reference is None else [(t.start, t.end, t.speaker) for t in item.reference]
    return {"wav": str(item.path.absolute()), "turns": turns, "scored": item.scored}


def _read(manifest: Path) -> list[Item]:
    items = []
    for place, name, path, row in manifest_rows(manifest, manifest.parent):
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise EigenturnError(f"{place}: the name {name} would lead out of the output folder")
        with blaming(place, TypeError):
            turns = None if row.get("turns") is None else [Turn(*turn) for turn in row["turns"]]
        items.append(Item(name, path, turns, row.get("scored")))
    return items
