"""Finding each speaker's audio in the user's data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from eigenturn.activity import NOBODY
from eigenturn.audio import open_audio
from eigenturn.audio.media import files_below
from eigenturn.data.datasets import referenced_items
from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.manifest import manifest_rows
from eigenturn.formats.text import table_rows
from eigenturn.numeric.arrays import runs
from eigenturn.turns import FrameClock, Region, Turn

CLOCK = FrameClock(0.01)
EDGE = 0.05  # seconds left out at each end of a reference turn


@dataclass(frozen=True)
class Take:
    """One person in one file: all of it, or its `regions`."""

    path: Path
    regions: tuple[Region, ...] | None = None


Speakers = dict[str, list[Take]]


def find_speakers(folder: Path, manifest: Path | None = None, leave_out: Path | None = None) -> Speakers:
    """From a manifest, a speakers.tsv, recordings with RTTM files, or a subfolder or file a speaker."""
    speakers: Speakers = defaultdict(list)
    if manifest is not None:
        speakers = _from_manifest(manifest, folder)
    elif (folder / "speakers.tsv").exists():
        speakers = _from_table(folder / "speakers.tsv")
    elif has_references(folder, manifest, leave_out):
        speakers = _from_references(folder, leave_out)
    else:
        for file in files_below(folder, leave_out=leave_out):
            speakers[file.relative_to(folder).with_suffix("").parts[0]].append(Take(file))
    if not speakers:
        raise EigenturnError(f"{manifest or folder}: names no audio files")
    return dict(speakers)


def has_references(folder: Path, manifest: Path | None, leave_out: Path | None) -> bool:
    """Whether the data is conversations with RTTM files."""
    if manifest is not None or (folder / "speakers.tsv").exists():
        return False
    return bool(files_below(folder, frozenset({".rttm"}), leave_out))


def _from_manifest(manifest: Path, folder: Path) -> Speakers:
    """`start` and `stop` are in samples, as in SpeechBrain's VoxCeleb manifests."""
    parts: dict[tuple[str, Path], list[Region]] = defaultdict(list)
    rates: dict[Path, int] = {}
    for place, _, file, row in manifest_rows(manifest, folder):
        if row.get("spk_id") in (None, ""):
            raise EigenturnError(f"{place}: needs a `spk_id` field")
        regions = parts[str(row["spk_id"]), file]
        if row.get("stop"):
            if file not in rates:
                with open_audio(file) as audio:
                    rates[file] = audio.rate
            with blaming(f"{place}: start and stop must be sample numbers", ValueError, TypeError):
                regions.append((int(row.get("start", 0)) / rates[file], int(row["stop"]) / rates[file]))
    speakers: Speakers = defaultdict(list)
    for (name, file), regions in parts.items():
        speakers[name].append(Take(file, tuple(regions) or None))
    return speakers


def _from_table(table: Path) -> Speakers:
    speakers: Speakers = defaultdict(list)
    for line, cells in table_rows(table, "\t", ["file", "speaker"]):
        if not (file := table.parent / cells["file"]).is_file():
            raise EigenturnError(f"{table}, line {line}: {file} does not exist")
        speakers[cells["speaker"]].append(Take(file))
    return speakers


def _from_references(folder: Path, leave_out: Path | None) -> Speakers:
    """Labels such as `agent` recur, so each recording's speakers are its own."""
    return {
        f"{item.name}/{quote(label, safe='')}": [Take(item.path, tuple(regions))]
        for item in referenced_items(folder, leave_out)
        for label, regions in alone(item.reference or []).items()
    }


def recording_and_label(speaker: str) -> tuple[str, str]:
    """Of a speaker who was found in references."""
    recording, _, label = speaker.rpartition("/")
    return recording, unquote(label)


def alone(turns: Sequence[Turn]) -> dict[str, list[Region]]:
    """For each speaker, where nobody else speaks."""
    names = list(dict.fromkeys(turn.speaker for turn in turns))
    labels = CLOCK.labels(turns, CLOCK.frames(max((turn.end for turn in turns), default=0)))
    regions: dict[str, list[Region]] = defaultdict(list)
    for first, stop in zip(*runs(labels), strict=True):
        start, end = CLOCK.seconds(first) + EDGE, CLOCK.seconds(stop) - EDGE
        if labels[first] != NOBODY and start < end:
            regions[names[labels[first]]].append((start, end))
    return dict(regions)
